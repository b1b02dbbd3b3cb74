"""`--plugin`: modules that register BRDFs, lights and shapes. Only the command line names them, and never a scene."""

import argparse
import sys
import traceback
from importlib import import_module
from pathlib import Path

from raytracer.errors import InputError


def add_plugin_argument(parser: argparse.ArgumentParser) -> None:
    """To a command and to each of its own, so that it may stand anywhere."""
    parser.add_argument(
        "--plugin",
        action="append",
        default=argparse.SUPPRESS,
        dest=f"plugins of {parser.prog}",
        metavar="FILE",
        help="first run this Python file or module, which adds BRDFs, lights or shapes",
    )
    for action in parser._actions:
        for command in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            add_plugin_argument(command)


def load_plugins(arguments: argparse.Namespace) -> None:
    for key, names in vars(arguments).items():
        for name in names if key.startswith("plugins of ") else ():
            _load(name)


def _load(name: str) -> None:
    path = Path(name).absolute() if name.lower().endswith(".py") else None
    if path and not path.is_file():
        raise InputError(f"--plugin {name}: no such file")
    if path:  # by its name, so that a local cluster's workers can import it too
        sys.path.append(str(path.parent))
    try:
        module = import_module(path.stem if path else name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame.lineno for frame in frames if path and Path(frame.filename) == path]
        line = f":{own[-1]}" if own else ""
        raise InputError(f"--plugin {name}{line}: {type(error).__name__}: {error}") from None
    if path and not (module.__file__ and path.samefile(module.__file__)):
        raise InputError(f"--plugin {name}: Python has another module named `{path.stem}`; rename the file")
