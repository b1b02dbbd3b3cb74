"""Keep output readable where it cannot be Unicode, as in a pipe on Windows."""

import codecs
import io
import sys

_HANDLER = "raytracer.spelled_out"
_SPELLINGS = {
    "°": " deg",
    "×": "x",
    "−": "-",
    "–": "-",
    "±": "+/-",
    "²": "^2",
    "…": "...",
    "★": "*",
    "\N{NO-BREAK SPACE}": " ",
    "δ": "delta",
    "θ": "theta",
    "λ": "lambda",
    "μ": "mu",
    "π": "pi",
    "ρ": "rho",
    "φ": "phi",
}


def allow_any_character() -> None:
    """Make standard output and error spell out, or else escape, what their encoding lacks."""
    codecs.register_error(_HANDLER, _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a notebook has its own kind, and `pythonw` has none
            stream.reconfigure(errors=_HANDLER)


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    spelled = lacking.translate(str.maketrans(_SPELLINGS))
    return spelled.encode("ascii", "backslashreplace").decode("ascii"), error.end
