"""Compiled code is kept between runs, and is never stale."""

import importlib
import logging
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest

from rayjit.cache import cache_key
from rayjit.entry import entry
from rayjit.fingerprints import fingerprint
from rayjit.targets import host
from raytracer.rendering.kernel import renderer

SOURCES = {
    "kernels_under_test/__init__.py": "",
    "kernels_under_test/constants.py": """
import numpy
NAMED = 2
DOTTED = 3
PAIR = (7, 11)
NARROW = numpy.float32(13)
""",
    "kernels_under_test/deep.py": "NESTED = 5",
    "kernels_under_test/helpers.py": """
from rayjit.language import Int32, Struct, inline, noinline
from kernels_under_test.constants import NAMED

class Record(Struct):
    first: Int32
    second: Int32

@noinline
def inner(x: int) -> int:
    return x * NAMED + 100

@inline
def outer(x: int) -> int:
    return inner(x)
""",
    "kernels_under_test/main.py": """
import kernels_under_test.deep
from kernels_under_test import constants
from kernels_under_test.constants import NARROW, PAIR
from kernels_under_test.helpers import Record, outer

def total(record: Record) -> int:
    return outer(record.first) + constants.DOTTED + kernels_under_test.deep.NESTED + PAIR[1] + int(NARROW)
""",
}
TOTAL = 1 * 2 + 100 + 3 + 5 + 11 + 13


def forget_package():
    importlib.invalidate_caches()
    for name in [name for name in sys.modules if name.startswith("kernels_under_test")]:
        del sys.modules[name]


class Program:
    """A package of kernels that is imported afresh for each run, as a new process would."""

    def __init__(self, folder, caplog):
        self.folder, self.caplog, self.cache = folder, caplog, folder / "cache"
        (folder / "kernels_under_test").mkdir()
        for name, text in SOURCES.items():
            (folder / name).write_text(text)

    def edit(self, old, new):
        (name,) = (name for name, text in SOURCES.items() if old in text)
        (self.folder / name).write_text(SOURCES[name].replace(old, new))

    def function(self):
        forget_package()
        return importlib.import_module("kernels_under_test.main").total

    def run(self):
        """The result, and whether it compiled."""
        self.caplog.clear()
        with self.caplog.at_level(logging.INFO, "rayjit"):
            return entry(self.function())(np.array([1, 50], np.int32)), "Compiling" in self.caplog.text


@pytest.fixture
def program(tmp_path, monkeypatch, caplog):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("RAYTRACER_CACHE", str(tmp_path / "cache"))
    yield Program(tmp_path, caplog)
    forget_package()


def test_the_second_run_compiles_nothing(program):
    assert program.run() == (TOTAL, True)
    assert program.run() == (TOTAL, False)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("+ 100", "+ 101", 1),
        ("+ 100", "- 100", -200),
        ("NAMED = 2", "NAMED = 3", 1),
        ("DOTTED = 3", "DOTTED = 4", 1),
        ("NESTED = 5", "NESTED = 6", 1),
        ("(7, 11)", "(7, 12)", 1),
        ("float32(13)", "float32(14)", 1),
        ("    first: Int32\n    second: Int32", "    second: Int32\n    first: Int32", 98),
    ],
    ids=["literal", "operator", "constant", "dotted", "nested", "tuple", "numpy scalar", "struct"],
)
def test_an_edit_in_another_module_changes_the_next_run(program, old, new, change):
    program.run()
    program.edit(old, new)
    assert program.run() == (TOTAL + change, True)


def test_a_comment_is_no_edit(program):
    before = fingerprint([entry(program.function()).kernel])
    program.edit("@noinline", "# A remark.\n@noinline")
    assert fingerprint([entry(program.function()).kernel]) == before


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:99] + bytes(len(data) - 99)],
    ids=["empty", "cut off", "zeroed"],
)
def test_a_corrupt_file_is_replaced(program, damage):
    program.run()
    (file,) = program.cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert program.run() == (TOTAL, True)
    assert program.run() == (TOTAL, False)


def test_it_runs_with_nowhere_to_keep_the_code(program):
    program.cache.write_text("A file stands where the folder would be.")
    assert program.run() == (TOTAL, True)
    assert "RAYTRACER_CACHE" in program.caplog.text


def test_the_renderers_fingerprint_is_the_same_in_another_process():
    code = "from rayjit.fingerprints import *; from raytracer.rendering.kernel import *"
    code += "; print(fingerprint([renderer.kernel]))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == fingerprint([renderer.kernel])


def test_one_folder_serves_other_systems_and_versions_of_numba(monkeypatch):
    here = cache_key([renderer.kernel], host())
    assert cache_key([renderer.kernel], host()._replace(triple="aarch64-apple-elsewhere")) != here
    monkeypatch.setattr("importlib.metadata.version", lambda name: "0.0" if name == "numba" else version(name))
    assert cache_key([renderer.kernel], host()) != here


def test_a_constant_that_is_rebound_in_a_running_program_is_not_stale(program):
    total = program.function()
    assert entry(total)(np.array([1, 50], np.int32)) == TOTAL
    sys.modules["kernels_under_test.helpers"].NAMED = 3
    assert entry(total)(np.array([1, 50], np.int32)) == TOTAL + 1
