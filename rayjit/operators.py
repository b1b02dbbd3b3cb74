"""Teach numba the operators, fields and subscripts of vectors, structs and pointers."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin, lower_cast, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global

from rayjit.checks import I32, I64, address_in, check_lane, check_not_null, checked, moved, pointer_to, pointer_to_held
from rayjit.errors import KernelError
from rayjit.intrinsics import FAST, INT, Resolved, spread
from rayjit.language import Struct
from rayjit.memory import fields_of, layout, offset_of
from rayjit.numba_types import BYTES, FLOAT_VECTORS, LANE_TYPES, MASK, WORDS, Address, Register, numba_type

_STORED = {"f4": ir.FloatType(), "f8": ir.DoubleType(), "i8": I64, "i4": I32, "u1": ir.IntType(8), "b1": ir.IntType(8)}
_LANES = "xyzw"


def _is_held_in_place(annotation: Any) -> bool:
    if get_origin(annotation) is Annotated:
        return isinstance(get_args(annotation)[1], int)
    return isinstance(annotation, type) and issubclass(annotation, Struct)


def _is_pointer(annotation: Any) -> bool:
    kind = numba_type(annotation)
    return isinstance(kind, Address) and kind.is_array


def _slot(builder: Any, at: Any, annotation: Any) -> Any:
    kind = numba_type(annotation)
    if isinstance(kind, Address):
        return builder.bitcast(at, BYTES.as_pointer())
    stored = kind.llvm if isinstance(kind, Register) else _STORED[layout(annotation).str[1:]]
    return builder.bitcast(at, stored.as_pointer())


def _read(builder: Any, at: Any, annotation: Any) -> Any:
    if _is_held_in_place(annotation):
        return pointer_to_held(builder, at, layout(annotation).itemsize) if _is_pointer(annotation) else at
    stored = layout(annotation).base
    value = builder.load(_slot(builder, at, annotation), align=stored.itemsize)
    if stored.kind == "b":
        return builder.icmp_unsigned("!=", value, value.type(0))
    if numba_type(annotation) == INT:
        return builder.zext(value, I64) if stored.kind == "u" else builder.sext(value, I64)
    return pointer_to(builder, value) if _is_pointer(annotation) else value


def _write(builder: Any, at: Any, annotation: Any, value: Any) -> None:
    if _is_held_in_place(annotation):
        raise KernelError(f"{builder.place}: {annotation} is held in place: use copy()")
    slot = _slot(builder, at, annotation)
    if isinstance(value.type, ir.IntType):
        value = (builder.zext if annotation is bool else builder.trunc)(value, slot.type.pointee)
    builder.store(address_in(builder, value), slot, align=layout(annotation).base.itemsize)


def _advanced(builder: Any, kind: Address, pointer: Any, index: Any) -> Any:
    return moved(builder, pointer, builder.mul(index, I64(layout(kind.target).itemsize)))


def _element(builder: Any, kind: Address, pointer: Any, index: Any) -> Any:
    return checked(builder, _advanced(builder, kind, pointer, index), layout(kind.target).itemsize)


def _lane(builder: Any, vector: Any, lane: Any) -> Any:
    return builder.extract_element(vector, check_lane(builder, lane))


def _define(operations: list[Any], resolve: Callable[..., Resolved], *patterns: tuple[Any, ...]) -> None:
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            found = resolve(*map(types.unliteral, args))
            return found and found[0]

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = resolve(*signature.args)
        assert found is not None
        return found[1](context, builder, *values)

    for operation in operations:
        infer_global(operation)(Template)
        for pattern in patterns:
            lower_builtin(operation, *pattern)(lower)


def _binary(name: str, on_floats: str = "", on_words: str = "", comparison: str = "") -> None:
    def resolve(left: Any, right: Any) -> Resolved:
        if isinstance(left, Address) and left.is_array and name == "add":
            return left(left, INT), lambda _, builder, at, index: _advanced(builder, left, at, index)
        kind = left if isinstance(left, Register) else right
        is_real = kind in FLOAT_VECTORS
        if kind not in LANE_TYPES or not (on_floats or comparison if is_real else on_words):
            return None

        def emit(_: Any, builder: Any, a: Any, b: Any) -> Any:
            a, b = spread(builder, a), spread(builder, b)
            if not is_real:
                return getattr(builder, on_words)(a, b)
            if comparison:
                return builder.fcmp_ordered(comparison, a, b)
            return getattr(builder, on_floats)(a, b, flags=FAST)

        scalar = LANE_TYPES[kind] if is_real else INT
        return (MASK if comparison else kind)(*(each if each == kind else scalar for each in (left, right))), emit

    spellings = [name] if comparison else [name, "i" + name.strip("_")]
    patterns = (Register, Register), (Register, types.Number), (types.Number, Register)
    _define([getattr(operator, each) for each in spellings], resolve, *patterns)


def _get_item(container: Any, index: Any) -> Resolved:
    if container in FLOAT_VECTORS:
        return LANE_TYPES[container](container, INT), lambda _, builder, vector, lane: _lane(builder, vector, lane)
    if container == WORDS:
        return INT(WORDS, INT), lambda _, builder, vector, lane: builder.zext(_lane(builder, vector, lane), I64)
    if not (isinstance(container, Address) and container.is_array and isinstance(index, types.Integer)):
        return None
    signature = numba_type(container.target)(container, INT)
    return signature, lambda _, builder, at, i: _read(builder, _element(builder, container, at, i), container.target)


def _set_item(container: Any, index: Any, value: Any) -> Resolved:
    if not (isinstance(container, Address) and container.is_array and isinstance(index, types.Integer)):
        return None
    signature = types.none(container, INT, numba_type(container.target))
    return signature, lambda _, b, at, i, new: _write(b, _element(b, container, at, i), container.target, new)


def _negate(kind: Any) -> Resolved:
    return (kind(kind), lambda _, builder, value: builder.fneg(value)) if kind in FLOAT_VECTORS else None


def _invert(kind: Any) -> Resolved:
    return (MASK(MASK), lambda _, builder, value: builder.not_(value)) if kind == MASK else None


def _against_null(comparison: str, kind: Any) -> Resolved:
    if not isinstance(kind, Address):
        return None
    return types.boolean(kind), lambda _, builder, at: builder.icmp_unsigned(
        comparison, address_in(builder, at), BYTES(None)
    )


_binary("add", "fadd", "add")
_binary("sub", "fsub")
_binary("mul", "fmul", "mul")
_binary("truediv", "fdiv")
for _name, _instruction in {"and_": "and_", "or_": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr"}.items():
    _binary(_name, on_words=_instruction)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _binary(_name, comparison=_symbol)
_define([operator.getitem], _get_item, (Register, types.Integer))
_define([operator.setitem], _set_item, (Address, types.Integer, types.Any))
_define([operator.neg], _negate, (Register,))
_define([operator.invert], _invert, (Register,))
_define([bool], partial(_against_null, "!="), (Address,))
_define([operator.not_], partial(_against_null, "=="), (Address,))


@lower_cast(Address, types.Boolean)
def _truth(context: Any, builder: Any, source: Any, target: Any, at: Any) -> Any:
    return builder.icmp_unsigned("!=", address_in(builder, at), BYTES(None))


@infer_getattr
class _Fields(AttributeTemplate):
    key = Register

    def generic_resolve(self, kind: Register, name: str) -> Any:
        if isinstance(kind, Address) and not kind.is_array and name in fields_of(kind.target):
            return numba_type(fields_of(kind.target)[name])
        if isinstance(kind, Address) and not kind.is_array:
            raise TypingError(f"{kind.target.__name__} has no `{name}`, only {', '.join(fields_of(kind.target))}")
        return LANE_TYPES[kind] if kind in FLOAT_VECTORS and name in _LANES else None


def _field(builder: Any, struct: Address, at: Any, name: str) -> tuple[Any, Any]:
    check_not_null(builder, at, name)
    return builder.gep(at, [I64(offset_of(struct.target, name))], inbounds=True), fields_of(struct.target)[name]


@lower_getattr_generic(Register)
def _get_field(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    if kind in FLOAT_VECTORS:
        return builder.extract_element(value, I32(_LANES.index(name)))
    return _read(builder, *_field(builder, kind, value, name))


@lower_setattr_generic(Address)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    at, annotation = _field(builder, signature.args[0], values[0], name)
    _write(builder, at, annotation, context.cast(builder, values[1], signature.args[1], numba_type(annotation)))
