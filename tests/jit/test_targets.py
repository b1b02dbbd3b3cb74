"""Everything compiles for the other systems, and needs only the symbols that each has."""

import re
from importlib import import_module
from pathlib import Path

import llvmlite.binding as llvm
import pytest

from brdf.formulas.grammar import FUNCTIONS, parse
from brdf.formulas.machine_code import compile_formula
from rayjit import symbols
from rayjit.entry import entry
from rayjit.errors import KernelError
from rayjit.language import Pointer, sin
from rayjit.objects import emit_object
from rayjit.targets import Target, host

ROOT = Path(__file__).parents[2]
TARGETS = {
    # LLVM's loader reads ELF on Windows too, so llvmlite asks for that there.
    "Windows": Target("x86_64-pc-windows-msvc-elf", "haswell"),
    "macOS": Target("arm64-apple-darwin23.0.0", "apple-m1"),
    "x86-64": Target("x86_64-unknown-linux-gnu", "x86-64"),  # the oldest kind, which needs the most help
}
each_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


def entries():
    for path in [*ROOT.glob("raytracer/**/*.py"), *ROOT.glob("brdf/**/*.py")]:
        for name in re.findall(r"^@entry\n(?:@precise\n)?def (\w+)", path.read_text("utf-8"), re.MULTILINE):
            yield getattr(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), name)


@pytest.mark.thorough
@pytest.mark.parametrize("systems", [["Windows"], ["macOS", "x86-64"]], ids=str)
def test_every_entry_compiles_for(systems):
    found = list(entries())
    assert len(found) >= 4
    for target in map(TARGETS.get, systems):
        needed = {name for each in found for name in symbols.check_symbols(each.compile(target), target.system, "")}
        assert {"powf", "atan2"} <= needed


@each_target
def test_every_function_of_a_formula_compiles(target):
    calls = [f"{name}({', '.join([x] * least)})" for name, (least, _) in FUNCTIONS.items() for x in ("k", "phi_l")]
    text = " + ".join(call for call in calls if not call.startswith("dot")) + " + 2**k + 10**phi_l + k % 2"
    assert "tgamma" in symbols.check_symbols(compile_formula(parse(text, ["k"]), target), target.system, "")


@each_target
def test_a_symbol_outside_the_table_is_refused_by_name(target):
    program = llvm.parse_assembly("declare i32 @getpid()\ndefine i32 @f() {\n %a = call i32 @getpid()\n ret i32 %a\n}")
    with pytest.raises(KernelError, match=f"`f` calls getpid, which rayjit's table for {target.system}"):
        emit_object(program, target, "f")


def test_an_entry_is_held_to_the_table(monkeypatch):
    @entry
    def wave(values: Pointer[float]) -> None:
        values[0] = sin(values[0])

    monkeypatch.delitem(symbols.TABLES[host().system], "sinf")
    with pytest.raises(KernelError, match="calls sinf"):
        wave.load()


def test_this_system_has_all_of_its_table():
    assert all(symbols.address_of_symbol(name, host().system) for name in symbols.TABLES[host().system])
