"""Object files: making one from LLVM's IR, and loading one into this process."""

import threading
from typing import Any

from rayjit.runtime import DEBUG
from rayjit.symbols import address_of_symbol, check_symbols
from rayjit.targets import Target, host

llvm_lock = threading.RLock()  # LLVM's global context serves one thread at a time


def emit_object(program: Any, target: Target, name: str) -> bytes:
    """Optimise a parsed LLVM module, and turn it into machine code."""
    import llvmlite.binding as llvm

    machine = target.machine()
    program.triple = target.triple
    program.data_layout = str(machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=1 if DEBUG else 3)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(program, passes)
    code = bytes(machine.emit_object(program))
    check_symbols(code, target.system, name)
    return code


class Loaded:
    """Machine code in this process. Its functions last as long as this does."""

    def __init__(self, code: bytes, name: str) -> None:
        import llvmlite.binding as llvm

        with llvm_lock:
            for symbol in check_symbols(code, host().system, name):
                llvm.add_symbol(symbol, address_of_symbol(symbol, host().system))
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()

    def address(self, function: str) -> int:
        return self._engine.get_function_address(function)
