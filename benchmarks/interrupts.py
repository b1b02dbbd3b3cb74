"""Stop real renders with two signals at seeded times, resume them, and compare every layer with an unbroken render.

    python benchmarks/interrupts.py [--trials 50] [CASE ...]

It exits with 1 if any trial loses work or ends with other bits. It needs POSIX signals.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENE = """
image: {width: 96, height: 72}
camera: {position: [0, 2, 4], look_at: [0, 0.4, 0]}
lights:
  - {name: key, type: rectangle, position: [-1, 3, 1], size: 1, intensity: 20}
  - {name: lamp, type: point, position: [2, 2, 0], intensity: 5}
objects:
  - {type: plane}
  - {type: sphere, position: [0, 0.6, 0], radius: 0.5, material: {type: lambertian}}
"""
GLASS = ["--set", "objects.1.material.type=glass"]
CASES = {
    "plain": ["--samples", "256", "--bounces", "1"],
    "twin": ["--samples", "128", "--noise", "0.001%", "--bounces", "1"],
    "caustics": ["--samples", "128", "--noise", "0.001%", *GLASS],
    "cluster": ["--samples", "64", *GLASS, "--cluster", "local"],
}
# The program as it is, except that it prints a line when sampling starts and another when it ends.
PROGRAM = """
import signal, sys
from raytracer.cli import main
from raytracer.rendering.schedule import Schedule
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
run = Schedule.run
Schedule.run = lambda self: (print(flush=True), run(self), print(flush=True))
sys.exit(main())
"""


def start(folder: Path, words: list[str]) -> subprocess.Popen[str]:
    """Returns when the render has started to sample."""
    folder.mkdir(exist_ok=True)
    (folder / "scene.yaml").write_text(SCENE)
    common = ["render", "scene.yaml", "--layers", "lights,depth,shadow,samples", "--threads", "2", "-o", "out.npy"]
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", PROGRAM, *common, *words]
    process = subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True, start_new_session=True)
    assert process.stdout
    process.stdout.readline()
    return process


def pictures(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("out*.npy")}


def render_unbroken(folder: Path, words: list[str]) -> tuple[dict[str, bytes], float]:
    """Its pictures, and the seconds that it sampled."""
    process = start(folder, words)
    started = time.monotonic()
    assert process.stdout
    process.stdout.readline()
    seconds = time.monotonic() - started
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(errors)
    return pictures(folder), seconds


def trial(folder: Path, words: list[str], seed: int, expected: dict[str, bytes], seconds: float) -> str:
    """What came of it."""
    chance = random.Random(seed)
    process = start(folder, [*words, "--checkpoint", "out.checkpoint"])
    for pause in (chance.uniform(0, seconds), 10 ** chance.uniform(-3.5, -0.5)):
        time.sleep(pause)
        if process.poll() is not None:
            break
        if chance.random() < 0.75:
            os.killpg(process.pid, signal.SIGINT)  # as a terminal sends it
        else:
            process.terminate()
    errors = process.communicate()[1]
    if not (folder / "out.checkpoint").exists() or pictures(folder).keys() != expected.keys():
        return f"FAILED: it lost work\n{errors}"
    if list(folder.glob(".*")):
        return "FAILED: it left a scratch file"
    if "That is the picture so far" not in errors:
        return "finished first" if pictures(folder) == expected else "FAILED: other bits"
    start(folder, [*words, "--resume"]).communicate()
    if pictures(folder) != expected:
        return "FAILED: other bits after resuming"
    return "same bits" if "Traceback" not in errors else f"FAILED: a traceback\n{errors}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--trials", type=int, default=50, help="for each case")
    arguments = parser.parse_args()
    failures = 0
    for case in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as root:
            expected, seconds = render_unbroken(Path(root, "unbroken"), CASES[case])
            seeds = range(arguments.trials)
            outcomes = [trial(Path(root, str(seed)), CASES[case], seed, expected, seconds) for seed in seeds]
        for outcome in dict.fromkeys(outcomes):
            print(f"{case}: {outcomes.count(outcome)} of {len(outcomes)}: {outcome}", flush=True)
        failures += sum(outcome.startswith("FAILED") for outcome in outcomes)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
