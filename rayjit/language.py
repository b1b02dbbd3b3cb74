# mypy: disable-error-code="empty-body"
"""What a kernel may use. These are declarations: `intrinsics` gives each its LLVM instructions.

In a kernel `float` is 32 bits wide, literals too, and `int` is 64 (`*` and `-` wrap). Mix them only through `float(i)`
and `int(x)`. Arguments are positional, and a kernel neither allocates, raises nor recurses. `print` takes
texts, numbers and vectors.
"""

import inspect
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper, wraps
from types import FunctionType
from typing import Annotated, Any, ClassVar, Generic, NoReturn, Self, TypeVar, cast, get_origin

from rayjit.errors import KernelError

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

Double = Annotated[float, "f8"]
Int32 = Annotated[int, "i4"]
Byte = Annotated[int, "u1"]
Ref = Annotated[T, "ref"]  # a struct field that points at a struct instead of holding it; false when null


def _refuse_call(name: str) -> NoReturn:
    raise KernelError(f"`{name}` is for kernels, and Python cannot call it; call it from an @entry")


class Kernel:
    """A function that is compiled, and never run by Python."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Any, is_inline: bool, owner: type | None = None) -> None:
        update_wrapper(self, function, updated=())
        self.function = function
        self.is_inline = is_inline
        self.owner = owner  # the class of a method's `self`

    def __call__(self, *arguments: Any) -> NoReturn:
        _refuse_call(self.__qualname__)

    @property
    def is_precise(self) -> bool:
        return hasattr(self.function, "precise")

    @property
    def place(self) -> str:
        return f"{self.function.__code__.co_filename}:{self.function.__code__.co_firstlineno}"

    @cached_property
    def annotations(self) -> dict[str, Any]:
        """Of each argument in order, and last of the result."""
        code = self.function.__code__
        names = [*code.co_varnames[: code.co_argcount], "return"]
        given = inspect.get_annotations(self.function, eval_str=True) | ({names[0]: self.owner} if self.owner else {})
        if missing := [name for name in names if name not in given]:
            what = "its result" if missing[0] == "return" else f"`{missing[0]}`"
            raise KernelError(f"{self.place}: `{self.__qualname__}` needs a type annotation for {what}")
        return {name: given[name] for name in names}


class Switch(Kernel):
    """Calls the method of its own name in its first argument's kind. `kinds.Family.switch` makes one."""

    def __init__(self, prototype: Any, family: Any, slot: int) -> None:
        super().__init__(prototype, is_inline=True)
        self.family = family
        self.slot = slot  # in the table of a kind that is not built in

    def as_method(self) -> str:
        *arguments, result = (f"{name}: {getattr(kind, '__name__', kind)}" for name, kind in self.annotations.items())
        return f"(self, {', '.join(arguments)}) -> {result.removeprefix('return: ')}"


def inline(function: Function) -> Function:
    """A kernel that is merged into its callers."""
    return cast(Function, Kernel(function, is_inline=True))


def noinline(function: Function) -> Function:
    """A kernel that stays a function: for large ones with several callers, and for rare paths."""
    return cast(Function, Kernel(function, is_inline=False))


def precise(function: Function) -> Function:
    """Let a kernel compute in `Double`, and make its literals 64 bits wide."""
    vars(function.function if isinstance(function, Kernel) else function)["precise"] = True
    return function


class Struct:
    """A record in memory, declared by annotations and passed by reference.

    A field is a number, a `Vec`, a `Pointer`, a `Ref`, another struct, or an array written `Annotated[Pointer[T], n]`.
    """


class Kind(Struct):
    """A struct with kernels as methods, of which a `kinds.Family` chooses one at run time.

    It inherits fields and methods. In a method, `self` also has the class's constants and its other methods.
    """

    family: ClassVar[Any]

    @classmethod
    def kernel_fields(cls) -> dict[str, Any]:
        declared = (inspect.get_annotations(base, eval_str=True).items() for base in reversed(cls.__mro__))
        return {name: kind for items in declared for name, kind in items if get_origin(kind) is not ClassVar}


def method_of(kind: Any, name: str) -> Any:
    """A class's attribute. Each class gets its own copy of a method, so that `self` is of exactly that class."""
    found = getattr(kind, name)
    return _copy_for(kind, name, found) if isinstance(found, Kernel) else found


@cache
def _copy_for(kind: type, name: str, found: Kernel) -> Kernel:
    original = found.function
    function = FunctionType(original.__code__, original.__globals__, closure=original.__closure__)
    update_wrapper(function, original)
    del vars(function)["__wrapped__"]
    function.__qualname__ = f"{kind.__qualname__}.{name}"
    return Kernel(function, found.is_inline, kind)


class Pointer(Generic[T]):
    """The address of an array, unchecked; false when null."""

    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, value: T) -> None: ...
    def __add__(self, offset: int) -> "Pointer[T]": ...


class Mask:
    """Four truth values."""

    def __and__(self, other: "Mask") -> "Mask": ...
    def __or__(self, other: "Mask") -> "Mask": ...
    def __invert__(self) -> "Mask": ...


class _FourFloats:
    x: float
    y: float
    z: float
    w: float

    def __getitem__(self, lane: int) -> float: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...
    def __add__(self, other: Self | float) -> Self: ...
    def __sub__(self, other: Self | float) -> Self: ...
    def __mul__(self, other: Self | float) -> Self: ...
    def __truediv__(self, other: Self | float) -> Self: ...
    def __radd__(self, other: float) -> Self: ...
    def __rsub__(self, other: float) -> Self: ...
    def __rmul__(self, other: float) -> Self: ...
    def __rtruediv__(self, other: float) -> Self: ...
    def __lt__(self, other: Self | float) -> Mask: ...
    def __le__(self, other: Self | float) -> Mask: ...
    def __gt__(self, other: Self | float) -> Mask: ...
    def __ge__(self, other: Self | float) -> Mask: ...


class Vec(_FourFloats):
    """Four floats in one register: a point, a direction, a colour, or one value for each of four things."""


class Doubles(_FourFloats):
    """As `Vec`, of 64-bit floats. Only a `@precise` kernel may use it."""


class Words:
    """Four unsigned 32-bit integers, which wrap."""

    def __getitem__(self, lane: int) -> int: ...
    def __add__(self, other: "Words | int") -> "Words": ...
    def __mul__(self, other: "Words | int") -> "Words": ...
    def __and__(self, other: "Words | int") -> "Words": ...
    def __or__(self, other: "Words | int") -> "Words": ...
    def __xor__(self, other: "Words | int") -> "Words": ...
    def __lshift__(self, other: int) -> "Words": ...
    def __rshift__(self, other: int) -> "Words": ...


Real = TypeVar("Real", float, Vec, Doubles)
Lanes = TypeVar("Lanes", Vec, Doubles)
Bits = TypeVar("Bits", int, Words)


# Memory
def local(struct: type[T]) -> T:
    """An uninitialised struct on the stack, which lasts until the kernel that asked for it returns."""


def view(struct: type[T], at: int) -> T: ...
def address(thing: object) -> int: ...
def copy(source: T, target: T) -> None: ...
def call(function: int, first: int, second: int) -> None:
    """Call machine code, as C's `void function(int64, int64)`."""


def prefetch(at: int) -> None: ...
def load_words(integers: Pointer[Int32]) -> Words: ...
def store_mask(integers: Pointer[Int32], mask: Mask) -> None:
    """As −1 for true and 0 for false."""


def load(floats: Pointer[float]) -> Vec: ...
def store(floats: Pointer[float], value: Vec) -> None: ...


# Lanes
def vec4(x: float, y: float, z: float, w: float) -> Vec: ...
def doubles(x: float, y: float, z: float, w: float) -> Doubles: ...
def widen(vector: Vec) -> Doubles: ...
def narrow(vector: Doubles) -> Vec: ...
def splat(value: float) -> Vec: ...
def with_lane(vector: Vec, lane: int, value: float) -> Vec: ...
def words(x: int, y: int, z: int, w: int) -> Words: ...
def to_floats(integers: Words) -> Vec: ...
def truncate(positive: Vec) -> Words: ...
def as_words(floats: Vec) -> Words:
    """The same bits, as are `as_floats`, `as_int` and `as_float`."""


def as_floats(integers: Words) -> Vec: ...
def as_int(value: float) -> int: ...
def as_float(word: int) -> float: ...
def greatest_lane(vector: Vec) -> float: ...
def least_word(integers: Words) -> int: ...
def select(mask: Mask, yes: Vec | float, no: Vec | float) -> Vec: ...
def bits(mask: Mask) -> int: ...
def minimum(value: Lanes, bound: Lanes | float) -> Lanes:
    """The lesser of each lane, and `bound` where `value` is NaN. So it is for `maximum`, and for `min` and `max`."""


def maximum(value: Lanes, bound: Lanes | float) -> Lanes: ...
def unfused_determinant(a: Vec, b: Vec, c: Vec, d: Vec) -> Vec:
    """a·b − c·d with both products rounded, so that swapping them changes exactly the sign."""


# Integers
def either(condition: bool, yes: int, no: int) -> int:
    """A choice that is never a branch, for conditions that cannot be predicted."""


def lowest_bit(nonzero: int) -> int: ...
def count_bits(value: int) -> int: ...
def reverse_bits(word: Bits) -> Bits:
    """Reverse the low 32 bits."""


# Functions of a float, a Double or each lane
def double(value: float) -> float: ...
def sqrt(value: Real) -> Real: ...
def floor(value: Real) -> Real: ...
def exp(value: Real) -> Real: ...
def log(value: Real) -> Real: ...
def sin(value: Real) -> Real: ...
def cos(value: Real) -> Real: ...
def tan(value: Real) -> Real: ...
def asin(value: Real) -> Real: ...
def acos(value: Real) -> Real: ...
def atan2(y: Real, x: Real) -> Real: ...
def power(base: Real, exponent: Real) -> Real: ...
def copysign(size: Real, sign: Real) -> Real: ...


def _for_kernels_only(declaration: Function) -> Function:
    return cast(Function, wraps(declaration)(lambda *_: _refuse_call(declaration.__name__)))


# From `local` on, every function is a declaration.
for _name in list(globals())[list(globals()).index("local") :]:
    if not _name.startswith("_"):
        globals()[_name] = _for_kernels_only(globals()[_name])
