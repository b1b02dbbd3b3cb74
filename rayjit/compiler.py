"""Turn some kernels, and all that they call, into one object file.

Numba types and lowers each kernel once, by its annotations. Left alone it would also optimise and emit every callee
again at each level of the call tree; here LLVM runs once, on the whole program.
"""

import builtins
import gc
import operator
from collections.abc import Iterable, Sequence
from functools import cache, partial
from types import ModuleType, SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import compiler, ir, lowering, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target

import rayjit.operators  # noqa: F401  (registers them with numba)
from rayjit import language
from rayjit.calls import call_function, call_switch
from rayjit.checks import I64, pass_on_failure, pointer_to
from rayjit.errors import KernelError
from rayjit.explaining import STRAY_DOUBLE, explained, refuse_f_strings
from rayjit.fingerprints import fingerprint
from rayjit.intrinsics import FAST, INTRINSICS
from rayjit.language import Kernel, Kind, Switch, method_of
from rayjit.memory import fields_of
from rayjit.numba_types import BYTES, DOUBLES, Builtin, numba_type, signature_of
from rayjit.objects import emit_object
from rayjit.runtime import DEBUG
from rayjit.targets import Target


class _Lowered(JITCodeLibrary):
    """Collects one kernel's LLVM text, and numba's own helpers for it, without running a pass."""

    def __init__(self, name: str, is_arm: bool) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.is_arm = is_arm
        self.description: Any = None
        self.modules: list[Any] = []
        self.helpers: list[Any] = []
        self.callees: list[Kernel] = []

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.helpers.append(library)

    def call(self, builder: Any, kernel: Kernel, values: Any, passes_on_failure: bool = True) -> Any:
        context = cpu_target.target_context
        signature = signature_of(kernel)
        if isinstance(kernel, Switch):
            return call_switch(context, builder, kernel, values)
        self.callees.append(kernel)
        callee = context.declare_function(builder.module, _lowered(kernel, self.is_arm).description)
        status, result = call_function(context, builder, callee, signature.args, signature.return_type, values)
        if passes_on_failure:
            pass_on_failure(builder, status)
        return result


class _Lower(lowering.Lower):
    """Tells the intrinsics, through the builder, what numba does not pass to them."""

    def lower_inst(self, instruction: Any) -> None:
        self.builder.place = f"{instruction.loc.filename}:{instruction.loc.line}"
        self.builder.is_arm = self.library.is_arm
        self.builder.call_kernel = partial(self.library.call, self.builder)
        super().lower_inst(instruction)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "lower_kernel"
    lowering_class = _Lower


@cache
def _builtin(thing: Any) -> Builtin | None:
    """What a global name or a text means inside a kernel, where that is not numba's own business."""

    def call(context: Any, builder: Any, *values: Any) -> Any:
        return builder.call_kernel(thing, values)

    def construct(context: Any, builder: Any, *values: Any) -> Any:
        return context.make_tuple(builder, numba_type(thing), values)

    if isinstance(thing, str):
        return Builtin(repr(thing), lambda *_: None, meaning=thing)
    name = f"{thing.__module__}.{thing.__qualname__}@{id(thing)}"
    if isinstance(thing, Kernel):
        made = Builtin(name, lambda *_: (signature_of(thing), call))
    elif isinstance(thing, type) and issubclass(thing, tuple):
        made = Builtin(name, lambda *_: (numba_type(thing)(*numba_type(thing)), construct))
    elif isinstance(thing, type) and issubclass(thing, language.Struct):
        made = Builtin(name, lambda *_: None, meaning=thing)
    elif thing.__module__ in (language.__name__, builtins.__name__) and thing.__name__ in INTRINSICS:
        made = Builtin(name, INTRINSICS[thing.__name__])
    else:
        return None
    cpu_target.target_context.insert_func_defn([(made.lower, made, (types.VarArg(types.Any),))])
    return made


def _call_power(block: Any) -> None:
    """In place of each `**`."""
    for assignment in list(block.find_insts(ir.Assign)):
        source = assignment.value
        if isinstance(source, ir.Expr) and "binop" in source.op and source.fn in (operator.pow, operator.ipow):
            function = block.scope.make_temp(source.loc)
            block.prepend(ir.Assign(ir.Global("power", language.power, source.loc), function, source.loc))
            assignment.value = ir.Expr.call(function, [source.lhs, source.rhs], (), source.loc)


@register_pass(mutates_CFG=False, analysis_only=False)
class _BindNames(FunctionPass):
    """Bind globals and methods to their kernel meanings, and narrow float literals so that they promote nothing."""

    _name = "bind_kernel_names"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        kernel = state.locals.kernel
        real = float if kernel.is_precise else np.float32
        annotations = kernel.annotations.items()
        kinds = {name: kind for name, kind in annotations if Kind in getattr(kind, "__mro__", ())}
        modules: dict[str, ModuleType] = {}
        receivers: dict[str, Any] = {}  # for each method that is about to be called, its `self`
        for block in state.func_ir.blocks.values():
            _call_power(block)
            subscripts = {each.index.name for each in block.find_exprs("getitem")}
            for assignment in block.find_insts(ir.Assign):
                source = assignment.value
                target = assignment.target.name
                operation = source.op if isinstance(source, ir.Expr) else None
                owner = source.value.name if operation == "getattr" else None
                if isinstance(source, ir.Global | ir.FreeVar | ir.Const):
                    value = source.value
                elif owner in modules:
                    value = getattr(modules[owner], source.attr)
                elif (
                    owner in kinds and hasattr(kinds[owner], source.attr) and source.attr not in fields_of(kinds[owner])
                ):
                    value = method_of(kinds[owner], source.attr)
                    receivers[target] = source.value
                else:
                    if operation == "call" and source.func.name in receivers:
                        source.args = [receivers[source.func.name], *source.args]
                    continue
                if isinstance(value, ModuleType):
                    modules[target] = value
                elif isinstance(value, float):
                    assignment.value = ir.Const(real(value), source.loc)
                elif isinstance(value, int):
                    is_literal = target in subscripts  # as a tuple's must be; others only cost time
                    assignment.value = ir.Const(value, source.loc, is_literal)
                elif (callable(value) or isinstance(value, str)) and (meaning := _builtin(value)):
                    assignment.value = ir.Global(target, SimpleNamespace(_numba_type_=meaning), source.loc)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseStrayDoubles(FunctionPass):
    _name = "refuse_stray_doubles"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in () if state.locals.kernel.is_precise else state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if state.typemap[assignment.target.name] in (types.float64, DOUBLES):
                    place = f"{assignment.loc.filename}:{assignment.loc.line}"
                    raise KernelError(f"{place}: {STRAY_DOUBLE}")
        return False


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            _BindNames,
            untyped_passes.IRProcessing,
            typed_passes.NopythonTypeInference,
            _RefuseStrayDoubles,
            typed_passes.IRLegalization,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class _Locals(dict[str, Any]):
    """Numba's table of declared variables, always empty here, which carries the kernel to our passes."""

    kernel: Kernel


@cache
def _lowered(kernel: Kernel, is_arm: bool) -> _Lowered:
    refuse_f_strings(kernel)
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False
    flags.error_model = "numpy"
    flags.fastmath = FastMathOptions(set(FAST))
    library = _Lowered(kernel.__name__, is_arm)
    signature = signature_of(kernel)
    declared = _Locals()
    declared.kernel = kernel
    contexts = cpu_target.typing_context, cpu_target.target_context
    try:
        library.description = compiler.compile_extra(
            *contexts, kernel.function, signature.args, signature.return_type, flags, declared, library, _Pipeline
        ).fndesc
    except KernelError:
        raise
    except Exception as error:  # numba fails in many ways on what its own library would have to compile
        raise KernelError(explained(error, kernel)) from None
    if not DEBUG:
        attribute = "alwaysinline" if kernel.is_inline else "noinline"
        library.modules[0].get_global(library.description.mangled_name).attributes.add(attribute)
    return library


def _link(kernels: Sequence[Kernel], is_arm: bool) -> Any:
    """One unoptimised LLVM module."""
    program = llvm.parse_assembly("")
    kernels = list(kernels)
    helpers = {}
    for kernel in kernels:
        library = _lowered(kernel, is_arm)
        kernels += [each for each in dict.fromkeys(library.callees) if each not in kernels]
        helpers.update(dict.fromkeys(library.helpers))
        for module in library.modules:
            # Numba promises LLVM that integers never overflow. Hashes and masks need products and differences to wrap.
            text = str(module).replace("mul nsw ", "mul ").replace("sub nsw ", "sub ")
            program.link_in(llvm.parse_assembly(text))
    for helper in helpers:
        program.link_in(helper._get_module_for_linking(), preserve=True)
    return program


_compiled: dict[Kernel, str] = {}  # the fingerprint of each exported kernel, when it was lowered


def _forget_if_changed(kernels: Iterable[Kernel]) -> None:
    """A notebook may rebind a constant or a helper that kernels which are lowered already have built in."""
    if any(fingerprint([kernel]) != known for kernel, known in _compiled.items()):
        _lowered.cache_clear()
        _compiled.clear()
    _compiled.update({kernel: fingerprint([kernel]) for kernel in kernels})


def _compile(name: str, exports: dict[str, Kernel], export: Any, target: Target) -> bytes:
    """`export` adds to a module the function by which the outside calls a kernel."""
    _forget_if_changed(exports.values())
    collecting = gc.isenabled()
    gc.disable()  # numba makes millions of small objects, and collecting them costs a third of the time
    try:
        cpu_target.target_context.refresh()
        doors = _Lowered(name, target.is_arm)
        module = cpu_target.target_context.create_module(name)
        for symbol, kernel in exports.items():
            export(doors, module, symbol, kernel)
        program = _link(list(dict.fromkeys(doors.callees)), target.is_arm)
        program.link_in(llvm.parse_assembly(str(module)))
    finally:
        if collecting:
            gc.enable()
    for each in (*program.functions, *program.global_variables):
        if not each.is_declaration and each.name not in exports:
            each.linkage = "internal"
    return emit_object(program, target, name)


def _export_to_c(doors: _Lowered, module: Any, symbol: str, kernel: Kernel) -> None:
    """`int64 symbol(int64, ...)`"""
    signature = signature_of(kernel)
    function = llvm_ir.Function(module, llvm_ir.FunctionType(I64, [I64] * len(signature.args)), symbol)
    builder = llvm_ir.IRBuilder(function.append_basic_block())
    builder.call_kernel = partial(doors.call, builder, passes_on_failure=False)

    def argument(value: Any, kind: Any) -> Any:
        if kind == types.int64:
            return value
        at = builder.inttoptr(value, BYTES)
        return pointer_to(builder, at) if kind.is_array else at

    result = builder.call_kernel(kernel, list(map(argument, function.args, signature.args)))
    builder.ret(result if signature.return_type == types.int64 else I64(0))


def _export_to_kernels(doors: _Lowered, module: Any, symbol: str, kernel: Kernel) -> None:
    """With numba's own calling convention, which `calls` uses."""
    convention = cpu_target.target_context.call_conv
    signature = signature_of(kernel)
    function = llvm_ir.Function(module, convention.get_function_type(signature.return_type, signature.args), symbol)
    builder = llvm_ir.IRBuilder(function.append_basic_block())
    doors.callees.append(kernel)
    callee = cpu_target.target_context.declare_function(module, _lowered(kernel, doors.is_arm).description)
    builder.ret(builder.call(callee, function.args))


def compile_entry(kernel: Kernel, target: Target) -> bytes:
    return _compile(kernel.__name__, {"entry": kernel}, _export_to_c, target)


def compile_methods(name: str, methods: Sequence[Kernel], target: Target) -> bytes:
    return _compile(name, {f"method_{slot}": each for slot, each in enumerate(methods)}, _export_to_kernels, target)
