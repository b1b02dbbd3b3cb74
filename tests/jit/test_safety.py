"""Kernels can print, and their mistakes are errors that say where."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
import pytest

from rayjit.entry import entry
from rayjit.errors import KernelError
from rayjit.kinds import Family
from rayjit.language import Int32, Kind, Pointer, Ref, Struct, Vec, inline, load, noinline, splat, sqrt, vec4
from rayjit.memory import Memory, records
from rayjit.runtime import DEBUG
from rayjit.vectors import dot, frame_around

ROOT = Path(__file__).parents[2]
# These reach every entry, every kind of light, shape and material, reuse groups, the light tree and the layers.
LANGUAGE_TESTS = ["tests/jit/test_safety.py", "tests/jit/test_language.py", "tests/analysis/test_exact_parts.py"]
# These compile the large entries a second time.
RENDERER_TESTS = [
    "tests/test_examples.py",
    "tests/test_extending.py::test_the_example_renders",
    "tests/rendering/test_workspace.py",
    "tests/geometry/test_hits.py",
    "tests/analysis/test_exact_picture.py::test_pixel_centres_match_the_reference_for_single_rays",
    "tests/analysis/test_exact_picture.py::test_a_checker_is_averaged_right_up_to_the_horizon",
    "tests/analysis/test_exact_picture.py::test_the_bits_do_not_depend_on_the_threads",
]
only_in_debug_mode = pytest.mark.skipif(not DEBUG, reason="needs RAYTRACER_DEBUG=1")


@entry
def talker(number: int) -> None:
    print("{at}", number, -2.5, vec4(1.0, 0.1, 3.0, 4.0), number > 2, frame_around(vec4(0.0, 0.0, 1.0, 0.0)).z)


def test_print_shows_texts_numbers_and_vectors_from_any_thread(capsys):
    threads = [threading.Thread(target=talker, args=(number,)) for number in (-1, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(capsys.readouterr().out.splitlines()) == [
        "{at} -1 -2.5 (1, 0.1, 3, 4) False (0, 0, 1, 0)",
        "{at} 3 -2.5 (1, 0.1, 3, 4) True (0, 0, 1, 0)",
    ]


@pytest.mark.parametrize("call", [lambda: dot(1, 2), lambda: sqrt(4.0), lambda: splat(1.0)])
def test_python_cannot_call_a_kernel(call):
    with pytest.raises(KernelError, match="Python cannot call it"):
        call()


def test_what_is_not_in_the_language_is_refused_with_its_line():
    @entry
    def faulty(values: Pointer[float]) -> None:
        values[0] = splat(1.0).size

    line = faulty.kernel.function.__code__.co_firstlineno + 2
    with pytest.raises(KernelError, match=rf"test_safety.py:{line}: .*Unknown attribute 'size'"):
        faulty.load()


def test_a_power_may_be_written_with_stars():
    @entry
    def powers(values: Pointer[float]) -> None:
        values[1] = values[0] ** 2 + values[0] ** 3
        values[2] = (splat(-values[0]) ** 0.5).y
        values[0] **= -1

    values = np.array([-4, 0, 0], np.float32)
    powers(values)
    assert values.tolist() == [-0.25, -48, 2]


def test_an_f_string_is_refused():
    @entry
    def chatty(count: int) -> None:
        print(f"{count}")

    with pytest.raises(KernelError, match=r"test_safety.py:\d+: a kernel has no f-strings"):
        chatty.load()


def test_a_missing_annotation_is_named():
    with pytest.raises(KernelError, match="needs a type annotation for `count`"):
        entry(lambda count: count).load()


class Figure(Struct):
    tag: int
    own: Annotated[Pointer[Vec], 1]


FIGURES = Family(Figure, "rayjit")


@FIGURES.switch
def area(figure: Figure, scale: int) -> int: ...


class Oblong(Kind):
    family = FIGURES
    corners: ClassVar[int] = 4
    side: Int32

    @noinline
    def other_side(self) -> int:
        return 10

    @inline
    def area(self, figure: Figure, scale: int) -> int:
        return self.side * self.other_side() * scale + self.corners


class Square(Oblong):
    corners = 0

    @inline
    def other_side(self) -> int:
        return self.side


@entry
def area_of(figure: Figure) -> int:
    return area(figure, 2)


def test_a_switch_reaches_each_kinds_own_methods_fields_and_constants():
    memory = Memory()
    areas = [area_of(memory.new(Figure, **FIGURES.pack(kind, memory, side=3))) for kind in (Oblong, Square)]
    assert areas == [64, 18]


@pytest.mark.parametrize("tag", [0, 7, -1])
def test_an_unknown_tag_is_an_error(tag):
    with pytest.raises(KernelError, match=f"`area` was called for the tag {tag}, which is no kind"):
        area_of(Memory().new(Figure, tag=tag))


def test_a_kind_must_have_each_method_as_the_switch_declares_it():
    class Blank(Kind):
        family = FIGURES

    class Askew(Oblong):
        @inline
        def area(self, figure: Figure) -> float:
            return 1.0

    class Heavy(Oblong):
        load: Annotated[Pointer[Vec], 2]

    complaints = {Blank: "needs a method `area`", Askew: r"must take \(self, figure: Figure, scale: int\) -> int"}
    for kind, complaint in (complaints | {Heavy: "limit of 16 bytes"}).items():
        with pytest.raises(KernelError, match=complaint):
            FIGURES.tag(kind)


class Holder(Struct):
    held: Annotated[Pointer[float], 6]
    outside: Pointer[float]
    other: Ref[Figure]


HELD, OUTSIDE, FOUR, LANE, NULL = range(5)


@noinline
def _touch(holder: Holder, what: int, index: int) -> float:
    if what == HELD:
        return holder.held[index]
    if what == OUTSIDE:
        return (holder.outside + 1)[index - 1]
    if what == FOUR:
        return load(holder.outside + index).x
    return splat(1.0)[index] if what == LANE else float(holder.other.tag)


@entry
def toucher(holder: Holder, what: int, index: int) -> None:
    holder.held[0] = _touch(holder, what, index) + 1.0


@only_in_debug_mode
@pytest.mark.parametrize(
    ("what", "last_good", "bad", "complaint"),
    [
        (HELD, 5, 6, "index 6 is outside an array of length 6"),
        (HELD, 0, -1, "index -1 is outside"),
        (OUTSIDE, 9, 10, "index 10 is outside an array of length 10"),
        (FOUR, 6, 7, "index 10 is outside an array of length 10"),
        (LANE, 3, 4, "lane 4 is outside"),
        (NULL, None, 0, "`tag` is a field of a struct that is null"),
    ],
)
def test_debug_mode_stops_at_a_stray_access(what, last_good, bad, complaint):
    memory = Memory()
    holder = memory.new(Holder, outside=records(float, 10))
    with pytest.raises(KernelError, match=rf"test_safety.py:\d+: {complaint}"):
        toucher(holder, what, bad)
    assert not np.any(holder["held"])
    if last_good is not None:
        toucher(holder, what, last_good)
        assert holder["held"][0, 0] >= 1


@pytest.mark.skipif(DEBUG, reason="this is that run")
@pytest.mark.parametrize(
    "tests", [LANGUAGE_TESTS, pytest.param(LANGUAGE_TESTS + RENDERER_TESTS, marks=pytest.mark.thorough)]
)
def test_part_of_the_tests_pass_in_debug_mode(tests):
    command = [sys.executable, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", *tests]
    environment = os.environ | {"RAYTRACER_DEBUG": "1", "PYTEST_ADDOPTS": ""}
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-4000:]
    assert "needs RAYTRACER_DEBUG" not in run.stdout
