"""The LLVM instructions for each function that `language` declares. All code specific to a CPU is here."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rayjit.checks import I32, I64, address_in, check_lane, checked
from rayjit.language import Int32
from rayjit.memory import layout
from rayjit.numba_types import BYTES, DOUBLES, FLOAT_VECTORS, LANE_TYPES, MASK, VEC, WORDS, Address, Emit, numba_type
from rayjit.printing import resolve_print

I1 = ir.IntType(1)
FLOAT = types.float32
INT = types.int64
FAST = ("contract", "nsz", "arcp")  # never nnan or ninf, which would delete the tests for them
_SUFFIXES = {"float": "f32", "double": "f64", "i32": "i32", "i64": "i64"}
_SUFFIXES |= {f"<4 x {lane}>": f"v4{suffix}" for lane, suffix in _SUFFIXES.items()}

Resolved = tuple[Any, Emit] | None
INTRINSICS: dict[str, Callable[..., Resolved]] = {}


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    signature = ir.FunctionType(kind, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{_SUFFIXES[str(kind)]}")
    return builder.call(function, values)


def gather(builder: Any, *values: Any) -> Any:
    values = tuple(builder.trunc(each, I32) if each.type == I64 else each for each in values)
    vector = ir.VectorType(values[0].type, 4)(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, I32(lane))
    return vector


def spread(builder: Any, value: Any) -> Any:
    return value if isinstance(value.type, ir.VectorType) else gather(builder, *[value] * 4)


def _fixed(name: str, result: Any, *arguments: Any) -> Callable[[Emit], None]:
    return lambda emit: INTRINSICS.update({name: lambda *_: (result(*arguments), emit)})


def _generic(resolve: Callable[..., Resolved]) -> None:
    INTRINSICS[resolve.__name__.strip("_")] = resolve


def _widest(*kinds: Any) -> Any:
    return next(each for each in (DOUBLES, VEC, types.float64, FLOAT, INT) if each in kinds or each == INT)


def _beside(widest: Any, kind: Any) -> Any:
    """What an argument is cast to: a number beside a vector stays a number until it is spread."""
    return LANE_TYPES[widest] if widest in FLOAT_VECTORS and kind != widest else widest


def _real_function(llvm_name: str) -> Callable[..., Resolved]:
    def resolve(*kinds: Any) -> Resolved:
        widest = FLOAT if _widest(*kinds) == INT else _widest(*kinds)
        arguments = [_beside(widest, kind) for kind in kinds]

        def emit(_: Any, builder: Any, *values: Any) -> Any:
            widened = (spread(builder, each) if widest in FLOAT_VECTORS else each for each in values)
            return call_llvm(builder, llvm_name, *widened)

        return widest(*arguments), emit

    return resolve


def _extreme(llvm_name: str, comparison: str) -> Callable[..., Resolved]:
    def resolve(value: Any, bound: Any) -> Resolved:
        widest = _widest(value, bound)

        def emit(_: Any, builder: Any, a: Any, b: Any) -> Any:
            if widest == INT:
                return builder.select(builder.icmp_signed(comparison, a, b), a, b)
            b = spread(builder, b) if widest in FLOAT_VECTORS else b
            # Each is one instruction on its own kind of CPU, and both give `b` where `a` is NaN.
            if builder.is_arm:
                return call_llvm(builder, llvm_name, a, b)
            return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

        return widest(widest, _beside(widest, bound)), emit

    return resolve


for _name in ("sqrt", "floor", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan2", "copysign"):
    INTRINSICS[_name] = _real_function(_name)
INTRINSICS["print"] = resolve_print
INTRINSICS["power"] = _real_function("pow")
INTRINSICS["min"] = INTRINSICS["minimum"] = _extreme("minnum", "<")
INTRINSICS["max"] = INTRINSICS["maximum"] = _extreme("maxnum", ">")

_FLOATS = Address(float, is_array=True)
_fixed("float", FLOAT, FLOAT)(lambda _, builder, value: value)
_fixed("double", types.float64, types.float64)(lambda _, builder, value: value)
_fixed("vec4", VEC, *[FLOAT] * 4)(lambda _, builder, *values: gather(builder, *values))
_fixed("doubles", DOUBLES, *[types.float64] * 4)(lambda _, builder, *values: gather(builder, *values))
_fixed("widen", DOUBLES, VEC)(lambda _, builder, value: builder.fpext(value, DOUBLES.llvm))
_fixed("narrow", VEC, DOUBLES)(lambda _, builder, value: builder.fptrunc(value, VEC.llvm))
_fixed("words", WORDS, *[INT] * 4)(lambda _, builder, *values: gather(builder, *values))
_fixed("splat", VEC, FLOAT)(lambda _, builder, value: spread(builder, value))
_fixed("to_floats", VEC, WORDS)(lambda _, builder, value: builder.sitofp(value, VEC.llvm))
_fixed("truncate", WORDS, VEC)(lambda _, builder, value: builder.fptosi(value, WORDS.llvm))
_fixed("as_words", WORDS, VEC)(lambda _, builder, value: builder.bitcast(value, WORDS.llvm))
_fixed("as_floats", VEC, WORDS)(lambda _, builder, value: builder.bitcast(value, VEC.llvm))
_fixed("as_int", INT, FLOAT)(lambda _, builder, value: builder.sext(builder.bitcast(value, I32), I64))
_fixed("as_float", FLOAT, INT)(lambda _, builder, word: builder.bitcast(builder.trunc(word, I32), ir.FloatType()))
_fixed("bits", INT, MASK)(lambda _, builder, mask: builder.zext(builder.bitcast(mask, ir.IntType(4)), I64))
_fixed("lowest_bit", INT, INT)(lambda _, builder, value: call_llvm(builder, "cttz", value, I1(1)))
_fixed("count_bits", INT, INT)(lambda _, builder, value: call_llvm(builder, "ctpop", value))


def _four_at(builder: Any, pointer: Any, vector: Any) -> Any:
    return builder.bitcast(checked(builder, pointer, 4, count=4), vector.llvm.as_pointer())


@_fixed("with_lane", VEC, VEC, INT, FLOAT)
def _with_lane(_: Any, builder: Any, vector: Any, lane: Any, value: Any) -> Any:
    return builder.insert_element(vector, value, check_lane(builder, lane))


@_fixed("load", VEC, _FLOATS)
def _load(_: Any, builder: Any, at: Any) -> Any:
    return builder.load(_four_at(builder, at, VEC), align=4)


@_fixed("store", types.none, _FLOATS, VEC)
def _store(_: Any, builder: Any, at: Any, value: Any) -> None:
    builder.store(value, _four_at(builder, at, VEC), align=4)


@_fixed("load_words", WORDS, Address(Int32, is_array=True))
def _load_words(_: Any, builder: Any, at: Any) -> Any:
    return builder.load(_four_at(builder, at, WORDS), align=4)


@_fixed("store_mask", types.none, Address(Int32, is_array=True), MASK)
def _store_mask(_: Any, builder: Any, at: Any, mask: Any) -> None:
    builder.store(builder.sext(mask, WORDS.llvm), _four_at(builder, at, WORDS), align=4)


@_fixed("call", types.none, INT, INT, INT)
def _call(_: Any, builder: Any, function: Any, *arguments: Any) -> None:
    builder.call(builder.inttoptr(function, ir.FunctionType(ir.VoidType(), [I64, I64]).as_pointer()), arguments)


@_fixed("prefetch", types.none, INT)
def _prefetch(_: Any, builder: Any, at: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [BYTES, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(at, BYTES), I32(0), I32(3), I32(1)])  # for reading, to keep, as data


@_fixed("greatest_lane", FLOAT, VEC)
def _greatest_lane(_: Any, builder: Any, value: Any) -> Any:
    if builder.is_arm:
        signature = ir.FunctionType(ir.FloatType(), [VEC.llvm])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, "llvm.vector.reduce.fmax.v4f32"), [value]
        )
    for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
        other = builder.shuffle_vector(value, value, WORDS.llvm(order))
        value = builder.select(builder.fcmp_ordered(">", value, other), value, other)
    return builder.extract_element(value, I32(0))


@_fixed("least_word", INT, WORDS)
def _least_word(_: Any, builder: Any, value: Any) -> Any:
    signature = ir.FunctionType(I32, [WORDS.llvm])
    reduce = cgutils.get_or_insert_function(builder.module, signature, "llvm.vector.reduce.umin.v4i32")
    return builder.zext(builder.call(reduce, [value]), I64)


@_fixed("either", INT, types.boolean, INT, INT)
def _either(_: Any, builder: Any, condition: Any, yes: Any, no: Any) -> Any:
    choice = builder.select(condition, yes, no)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@_fixed("unfused_determinant", VEC, *[VEC] * 4)
def _determinant(_: Any, builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    # Numba adds its fast-math flags to every instruction that has none.
    return builder.fsub(builder.fmul(a, b, flags=["nsz"]), builder.fmul(c, d, flags=["nsz"]), flags=["nsz"])


@_generic
def _abs(kind: Any) -> Resolved:
    if kind == INT:
        return INT(INT), lambda _, builder, value: call_llvm(builder, "abs", value, I1(0))
    return _real_function("fabs")(kind)


@_generic
def _select(mask: Any, yes: Any, no: Any) -> Resolved:
    signature = VEC(MASK, *(each if each == VEC else FLOAT for each in (yes, no)))
    return signature, lambda _, builder, mask, a, b: builder.select(mask, spread(builder, a), spread(builder, b))


@_generic
def _reverse_bits(kind: Any) -> Resolved:
    if kind == WORDS:
        return WORDS(WORDS), lambda _, builder, value: call_llvm(builder, "bitreverse", value)
    return INT(INT), lambda _, builder, v: builder.zext(call_llvm(builder, "bitreverse", builder.trunc(v, I32)), I64)


@_generic
def _local(struct: Any) -> Resolved:
    def emit(_: Any, builder: Any, __: Any) -> Any:
        with builder.goto_entry_block():
            space = builder.alloca(ir.ArrayType(ir.IntType(8), layout(struct.meaning).itemsize))
        space.align = 16
        return builder.bitcast(space, BYTES)

    return numba_type(struct.meaning)(struct), emit


@_generic
def _view(struct: Any, at: Any) -> Resolved:
    return numba_type(struct.meaning)(struct, INT), lambda _, builder, __, at: builder.inttoptr(at, BYTES)


@_generic
def _address(thing: Any) -> Resolved:
    return INT(thing), lambda _, builder, at: builder.ptrtoint(address_in(builder, at), I64)


@_generic
def _copy(source: Any, target: Any) -> Resolved:
    size = I64(layout(source.target).itemsize)
    return types.none(source, source), lambda _, builder, a, b: cgutils.raw_memcpy(builder, b, a, size, 1)
