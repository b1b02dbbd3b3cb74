"""Why a kernel does not compile, in the words of the kernel language and not of numba."""

import dis
import re

from rayjit.errors import KernelError
from rayjit.language import Kernel

STRAY_DOUBLE = (
    "a Double outside a @precise kernel. An int beside a float makes one, so write 2.0 and not 2, or float(i); "
    "to compute in Double, add @precise"
)
_HINTS = {
    r"No conversion from float\d+ to Vec": "`splat(x)` makes a Vec of a number",
    r"Untyped global name": "a helper needs @inline, and `vec(x, y, z)` makes a Vec",
    r"bool\(Mask\)": "join masks with & and |, and choose by one with `select`",
}


def refuse_f_strings(kernel: Kernel) -> None:
    code = kernel.function.__code__
    for instruction in dis.get_instructions(code):
        if instruction.opname.startswith("FORMAT_") and instruction.positions:
            place = f"{code.co_filename}:{instruction.positions.lineno}"
            raise KernelError(f'{place}: a kernel has no f-strings; write print("x is", x)')


def explained(error: Exception, kernel: Kernel) -> str:
    """The gist of numba's message, without its colours and its names for our types and its own variables."""
    message = re.sub(r"\x1b\[[0-9;]*m|@\d+| at [0-9a-f]+(?=\])|^Failed in .*\n| for '\$.*None", "", str(error))
    message = re.sub(r"Ref\[<class '[\w.<>]*?(\w+)'>\]", r"\1", message)
    line = re.search(r'File ".*", line (\d+)', message)
    place = f"{kernel.function.__code__.co_filename}:{line[1]}" if line else kernel.place
    cause = " ".join(re.split(r"\n\s*(?:During|File|There are|No type info)", message)[0].split())
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, cause)]
    explanation = "; ".join([cause or "it uses something that numba alone provides", *hints])
    return f"{place}: `{kernel.__qualname__}` is not in the kernel language: {explanation}"
