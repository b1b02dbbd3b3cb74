"""`print` in a kernel: the values go to a buffer, and `runtime` formats them."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rayjit.checks import I32, I64, address_in, literally, text
from rayjit.numba_types import BYTES, LANE_TYPES, Address, Builtin, Emit


def resolve_print(*kinds: Any) -> tuple[Any, Emit]:
    def emit(_: Any, builder: Any, *values: Any) -> None:
        slots: list[tuple[str, Any]] = []
        template = " ".join(_template(builder, kind, value, slots) for kind, value in zip(kinds, values, strict=True))
        buffer = cgutils.alloca_once(builder, I64, size=len(slots) + 1)
        for index, (_, value) in enumerate(slots):
            builder.store(builder.bitcast(value, I64), builder.gep(buffer, [I32(index)]))
        codes = "<" + "".join(code for code, _ in slots)
        show = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [BYTES] * 3), "rayjit_print"
        )
        builder.call(show, [text(builder, template), text(builder, codes), builder.bitcast(buffer, BYTES)])

    return types.none(*kinds), emit


def _template(builder: Any, kind: Any, value: Any, slots: list[tuple[str, Any]]) -> str:
    """Adds the value's numbers to `slots`, each with its code for `struct.unpack`."""
    if isinstance(kind, Builtin):
        return literally(str(kind.meaning))
    if kind in LANE_TYPES or isinstance(kind, types.BaseTuple):
        return "(" + ", ".join(_template(builder, *part, slots) for part in _parts(builder, kind, value)) + ")"
    if isinstance(kind, Address):
        slots.append(("Q", builder.ptrtoint(address_in(builder, value), I64)))
        return "{:#x}"
    if kind in types.real_domain:
        slots.append(("d", builder.fpext(value, ir.DoubleType())))
        return "{:.7g}" if kind == types.float32 else "{!r}"
    slots.append(("?7x" if kind == types.boolean else "q", builder.zext(value, I64)))
    return "{}"


def _parts(builder: Any, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    if kind in LANE_TYPES:
        return ((LANE_TYPES[kind], builder.extract_element(value, I32(lane))) for lane in range(4))
    return zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
