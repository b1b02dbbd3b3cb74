"""Turn an entry and the kernels that it calls into one object file.

Numba types and lowers each kernel once, by its annotations. Left alone it would also optimise and emit every callee
again at each level of the call tree; here LLVM runs once, on the whole program.
"""

import builtins
import gc
from collections.abc import Callable
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import compiler, ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target

import rayjit.operators  # noqa: F401  (registers them with numba)
from rayjit import language
from rayjit.intrinsics import FAST, I64, INTRINSICS
from rayjit.numba_types import Builtin, numba_type


class _Unoptimised(JITCodeLibrary):
    """Collects one kernel's LLVM text, and numba's own helpers for it, without running a pass."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.modules: list[Any] = []
        self.helpers: list[Any] = []
        self.callees: list[Callable[..., Any]] = []

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.helpers.append(library)


def _signature(function: Callable[..., Any]) -> Any:
    kinds = {name: numba_type(annotation) for name, annotation in function.__annotations__.items()}
    return kinds.pop("return")(*kinds.values())


def _call(context: Any, builder: Any, function: Callable[..., Any], values: Any) -> Any:
    description = _lowered(function)[0]
    signature = _signature(function)
    callee = context.declare_function(builder.module, description)
    return context.call_conv.call_function(builder, callee, signature.return_type, signature.args, values)[1]


@cache
def _builtin(thing: Any) -> Builtin | None:
    """What a global name means inside a kernel, where that is not numba's own business."""

    def call(context: Any, builder: Any, *values: Any) -> Any:
        context.active_code_library.callees.append(thing)
        return _call(context, builder, thing, values)

    def construct(context: Any, builder: Any, *values: Any) -> Any:
        return context.make_tuple(builder, numba_type(thing), values)

    name = f"{thing.__module__}.{thing.__qualname__}@{id(thing)}"
    if hasattr(thing, "kernel"):
        made = Builtin(name, lambda *_: (_signature(thing), call))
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


@register_pass(mutates_CFG=False, analysis_only=False)
class _BindNames(FunctionPass):
    """Bind global names to their kernel meanings, and narrow float literals so that they promote nothing."""

    _name = "bind_kernel_names"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        real = float if hasattr(state.func_id.func, "precise") else np.float32
        modules: dict[str, ModuleType] = {}
        for block in state.func_ir.blocks.values():
            subscripts = {each.index.name for each in block.find_exprs("getitem")}
            for assignment in block.find_insts(ir.Assign):
                source = assignment.value
                if isinstance(source, ir.Global | ir.Const):
                    value = source.value
                elif isinstance(source, ir.Expr) and source.op == "getattr" and source.value.name in modules:
                    value = getattr(modules[source.value.name], source.attr)
                else:
                    continue
                if isinstance(value, ModuleType):
                    modules[assignment.target.name] = value
                elif isinstance(value, float):
                    assignment.value = ir.Const(real(value), source.loc)
                elif isinstance(value, int):
                    is_literal = assignment.target.name in subscripts  # as a tuple's must be; others only cost time
                    assignment.value = ir.Const(value, source.loc, is_literal)
                elif callable(value) and (meaning := _builtin(value)):
                    assignment.value = ir.Global(value.__name__, SimpleNamespace(_numba_type_=meaning), source.loc)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseStrayDoubles(FunctionPass):
    _name = "refuse_stray_doubles"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in () if hasattr(state.func_id.func, "precise") else state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if state.typemap[assignment.target.name] == types.float64:
                    raise TypeError(f"{assignment.loc}: a Double outside a @precise kernel; write float(i) for an int")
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
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


@cache
def _lowered(function: Callable[..., Any]) -> tuple[Any, _Unoptimised]:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False
    flags.error_model = "numpy"
    flags.fastmath = FastMathOptions(set(FAST))
    library = _Unoptimised(function.__name__)
    signature = _signature(function)
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = compiler.compile_extra(
        *contexts, function, signature.args, signature.return_type, flags, {}, library, _Pipeline
    )
    attribute = "noinline" if getattr(function, "kernel", "") == "noinline" else "alwaysinline"
    library.modules[0].get_global(result.fndesc.mangled_name).attributes.add(attribute)
    return result.fndesc, library


def _c_wrapper(function: Callable[..., Any]) -> Any:
    """`int64 entry(int64, ...)`"""
    context = cpu_target.target_context
    signature = _signature(function)
    module = context.create_module("entry")
    wrapper = llvm_ir.Function(module, llvm_ir.FunctionType(I64, [I64] * len(signature.args)), "entry")
    builder = llvm_ir.IRBuilder(wrapper.append_basic_block())
    values = [
        value if kind == types.int64 else builder.inttoptr(value, kind.llvm)
        for value, kind in zip(wrapper.args, signature.args, strict=True)
    ]
    result = _call(context, builder, function, values)
    builder.ret(result if signature.return_type == types.int64 else I64(0))
    return module


def link_entry(function: Callable[..., Any]) -> Any:
    """The whole program as one unoptimised LLVM module."""
    cpu_target.target_context.refresh()
    program = llvm.parse_assembly(str(_c_wrapper(function)))
    kernels = [function]
    helpers = {}
    for kernel in kernels:
        library = _lowered(kernel)[1]
        kernels += [each for each in dict.fromkeys(library.callees) if each not in kernels]
        helpers.update(dict.fromkeys(library.helpers))
        for module in library.modules:
            # Numba promises LLVM that integers never overflow. Hashes and masks need products and differences to wrap.
            text = str(module).replace("mul nsw ", "mul ").replace("sub nsw ", "sub ")
            program.link_in(llvm.parse_assembly(text))
    for helper in helpers:
        program.link_in(helper._get_module_for_linking(), preserve=True)
    for symbol in (*program.functions, *program.global_variables):
        if not symbol.is_declaration and symbol.name != "entry":
            symbol.linkage = "internal"
    return program


def compile_entry(function: Callable[..., Any], machine: Any) -> bytes:
    collecting = gc.isenabled()
    gc.disable()  # numba makes millions of small objects, and collecting them costs a third of the time
    try:
        program = link_entry(function)
    finally:
        if collecting:
            gc.enable()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(program, passes)
    return bytes(machine.emit_object(program))
