"""Run the command line as a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import raytracer

STARTER = Path(raytracer.__file__).with_name("scene") / "starter.yaml"
PATIENCE = 120


def start(*words, before="", **environment):
    """`before` is Python that runs first."""
    code = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job inherits it ignored
        f"{before}\nfrom raytracer.cli import main\nsys.exit(main())"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, words)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """The exit status, standard output and standard error."""
    try:
        output, errors = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert "Traceback" not in errors, errors
    return process.returncode, output, errors


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise AssertionError(f"it never happened: {process.communicate()}")
        time.sleep(0.01)
