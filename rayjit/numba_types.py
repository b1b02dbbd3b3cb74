"""The numba types behind the kernel language's annotations."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from rayjit import language
from rayjit.memory import fields_of
from rayjit.runtime import DEBUG

BYTES = ir.IntType(8).as_pointer()
BOUNDED = ir.LiteralStructType([BYTES, ir.IntType(64), ir.IntType(64)])  # a pointer in debug mode; see `checks`
Emit = Callable[..., Any]  # (context, builder, *values) -> value


class Register(types.Type):
    """A value that lives in one LLVM register."""

    def __init__(self, name: str, llvm: ir.Type) -> None:
        self.llvm = llvm
        super().__init__(name)


class Address(Register):
    """A reference to one struct, or a pointer to an array of anything."""

    def __init__(self, target: Any, is_array: bool) -> None:
        self.target = target
        self.is_array = is_array
        # Numba tells types apart by name, and a reloaded module makes a new struct with the old one's.
        identity = id(target) if isinstance(target, type) else 0
        llvm = BOUNDED if is_array and DEBUG else BYTES
        super().__init__(f"{'Pointer' if is_array else 'Ref'}[{target} at {identity:x}]", llvm)


class Builtin(types.Callable, types.Opaque):
    """Something callable whose `resolve` maps argument types to a signature and the code to emit."""

    def __init__(self, name: str, resolve: Callable[..., tuple[Any, Emit] | None], meaning: Any = None) -> None:
        self.resolve = resolve
        self.meaning = meaning
        super().__init__(name)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        found = None if kws else self.resolve(*map(types.unliteral, args))
        if found is None or len(args) != len(found[0].args):
            return None
        for given, wanted in zip(args, found[0].args, strict=True):
            if context.can_convert(given, wanted) is None or (wanted == types.int64 and given in types.real_domain):
                return None
        return found[0]

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], False

    def get_impl_key(self, signature: Any) -> "Builtin":
        return self

    def lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = self.resolve(*signature.args)
        assert found is not None
        result = found[1](context, builder, *values)
        return context.get_dummy_value() if result is None else result


@register_model(Register)
@register_model(Address)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Register) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


register_model(Builtin)(models.OpaqueModel)

VEC = Register("Vec", ir.VectorType(ir.FloatType(), 4))
DOUBLES = Register("Doubles", ir.VectorType(ir.DoubleType(), 4))
MASK = Register("Mask", ir.VectorType(ir.IntType(1), 4))
WORDS = Register("Words", ir.VectorType(ir.IntType(32), 4))
LANE_TYPES = {VEC: types.float32, DOUBLES: types.float64, WORDS: types.int64, MASK: types.boolean}
FLOAT_VECTORS = VEC, DOUBLES
_SCALARS_AND_VECTORS: dict[Any, Any] = {
    float: types.float32,
    int: types.int64,
    bool: types.boolean,
    None: types.none,
    language.Double: types.float64,
    language.Vec: VEC,
    language.Doubles: DOUBLES,
    language.Mask: MASK,
    language.Words: WORDS,
}


@cache
def numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS_AND_VECTORS:
        return _SCALARS_AND_VECTORS[annotation]
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        return numba_type(arguments[0])
    if origin is language.Pointer:
        return Address(arguments[0], is_array=True)
    if origin is tuple:
        return types.Tuple([numba_type(each) for each in arguments])
    if issubclass(annotation, tuple):
        return types.BaseTuple.from_types([numba_type(each) for each in fields_of(annotation).values()], annotation)
    return Address(annotation, is_array=False)


@cache
def signature_of(kernel: language.Kernel) -> Any:
    *arguments, result = map(numba_type, kernel.annotations.values())
    return result(*arguments)
