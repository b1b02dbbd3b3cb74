"""Failures in kernels, and the checks of debug mode.

In debug mode a `Pointer` carries the bounds of its array. An array held in a struct knows its own; for an address that
is read from memory they are looked up among the arrays that Python has handed out.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from rayjit.language import Struct, noinline, view
from rayjit.numba_types import BOUNDED, BYTES
from rayjit.runtime import DEBUG

I32 = ir.IntType(32)
I64 = ir.IntType(64)
FAILED = I32(1)  # as the status that numba's functions return


class _Extent(Struct):
    start: int
    end: int


@noinline
def _extent_of(table: int, at: int) -> tuple[int, int]:
    """Of the array that holds an address; all of memory if none does. `runtime.publish_extents` makes the table."""
    if not at:
        return 0, 0
    low, high = 0, view(_Extent, table).start
    while low < high:
        middle = (low + high + 1) >> 1
        if view(_Extent, table + 16 * middle).start <= at:
            low = middle
        else:
            high = middle - 1
    extent = view(_Extent, table + 16 * low)
    if low and at <= extent.end:
        return extent.start, extent.end
    return 0, 1 << 62


def text(builder: Any, words: str) -> Any:
    data = cgutils.make_bytearray(words.encode() + b"\0")
    return builder.bitcast(cgutils.global_constant(builder.module, builder.module.get_unique_name("text"), data), BYTES)


def literally(words: str) -> str:
    """For `str.format`."""
    return words.replace("{", "{{").replace("}", "}}")


def report(builder: Any, template: str, first: Any, second: Any) -> None:
    """Make the entry raise, once it has returned."""
    signature = ir.FunctionType(ir.VoidType(), [BYTES, I64, I64])
    message = text(builder, f"{literally(builder.place)}: {template}")
    builder.call(cgutils.get_or_insert_function(builder.module, signature, "rayjit_fail"), [message, first, second])


def _fail(builder: Any, template: str, first: Any, second: Any) -> None:
    report(builder, template, first, second)
    builder.ret(FAILED)


def pass_on_failure(builder: Any, status: Any) -> None:
    if DEBUG:
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", status, FAILED)):
            builder.ret(FAILED)


def address_in(builder: Any, pointer: Any) -> Any:
    return builder.extract_value(pointer, 0) if pointer.type == BOUNDED else pointer


def moved(builder: Any, pointer: Any, offset: Any) -> Any:
    at = builder.gep(address_in(builder, pointer), [offset], inbounds=not DEBUG)
    return builder.insert_value(pointer, at, 0) if DEBUG else at


def pointer_to_held(builder: Any, at: Any, size: int) -> Any:
    if not DEBUG:
        return at
    start = builder.ptrtoint(at, I64)
    return cgutils.make_anonymous_struct(builder, [at, start, builder.add(start, I64(size))])


def pointer_to(builder: Any, at: Any) -> Any:
    """For an address that comes from memory or from Python."""
    if not DEBUG:
        return at
    cell = builder.module.globals.get("rayjit_extents") or ir.GlobalVariable(builder.module, I64, "rayjit_extents")
    extent = builder.call_kernel(_extent_of, [builder.load(cell), builder.ptrtoint(at, I64)])
    return cgutils.make_anonymous_struct(builder, [at, *cgutils.unpack_tuple(builder, extent, 2)])


def checked(builder: Any, pointer: Any, element_size: int, count: int = 1) -> Any:
    """The address of `count` elements that are about to be used."""
    if not DEBUG:
        return pointer
    at, start, end = cgutils.unpack_tuple(builder, pointer, 3)
    offset = builder.sub(builder.ptrtoint(at, I64), start)
    length = builder.sub(end, start)
    last = builder.add(offset, I64(element_size * (count - 1)))
    is_before = builder.icmp_signed("<", offset, I64(0))
    is_after = builder.icmp_signed(">", builder.add(last, I64(element_size)), length)
    with cgutils.if_unlikely(builder, builder.or_(is_before, is_after)):
        index = builder.sdiv(builder.select(is_before, offset, last), I64(element_size))
        _fail(builder, "index {} is outside an array of length {}", index, builder.sdiv(length, I64(element_size)))
    return at


def check_lane(builder: Any, lane: Any) -> Any:
    if DEBUG:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", lane, I64(3))):
            _fail(builder, "lane {} is outside a vector of {}", lane, I64(4))
    return lane


def check_not_null(builder: Any, at: Any, field: str) -> None:
    if DEBUG:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("==", at, BYTES(None))):
            _fail(builder, f"`{field}` is a field of a struct that is null", I64(0), I64(0))
