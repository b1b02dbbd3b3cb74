"""The machines that kernels are compiled for."""

from functools import cache
from typing import Any, NamedTuple

from rayjit.errors import KernelError


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str = ""

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def system(self) -> str:
        for word, system in {"linux": "Linux", "apple": "macOS", "windows": "Windows"}.items():
            if word in self.triple:
                return system
        raise KernelError(f"kernels run on Linux, macOS and Windows, and not on {self.triple}")

    def machine(self) -> Any:
        """A new one each time, since an execution engine takes its machine over."""
        import llvmlite.binding as llvm

        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        return llvm.Target.from_triple(self.triple).create_target_machine(
            cpu=self.cpu,
            features=self.features,
            opt=3,
            reloc="default" if self.is_arm else "static",
            codemodel="jitdefault",
            jit=True,
        )


@cache
def host() -> Target:
    import llvmlite.binding as llvm

    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
