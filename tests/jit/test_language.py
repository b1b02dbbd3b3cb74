"""The kernel language against numpy."""

from typing import Annotated

import numpy as np
import pytest
from support import blank_vecs

from rayjit import language as kernel
from rayjit import vectors
from rayjit.entry import entry
from rayjit.errors import KernelError
from rayjit.language import (
    Byte,
    Double,
    Doubles,
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    bits,
    doubles,
    maximum,
    narrow,
    precise,
    widen,
)
from rayjit.memory import Memory

POSITIVE, ANY, UNIT = (1e-6, 1e3), (-20, 20), (-1, 1)
FUNCTIONS = {
    "sqrt": (np.sqrt, POSITIVE),
    "floor": (np.floor, ANY),
    "exp": (np.exp, ANY),
    "log": (np.log, POSITIVE),
    "sin": (np.sin, ANY),
    "cos": (np.cos, ANY),
    "asin": (np.arcsin, UNIT),
    "acos": (np.arccos, UNIT),
    "sin_turns": (lambda x: np.sin(2 * np.pi * x), UNIT),
    "atan2": (np.arctan2, ANY),
    "power": (np.power, (0, 3)),
    "copysign": (np.copysign, ANY),
    "minimum": (np.minimum, ANY),
    "maximum": (np.maximum, ANY),
}


@entry
def apply_functions(a: Pointer[Vec], b: Pointer[Vec], results: Pointer[Vec], count: int) -> None:
    for i in range(count):
        x, y, out = a[i], b[i], results + 14 * i
        out[0], out[1], out[2], out[3] = kernel.sqrt(x), kernel.floor(x), kernel.exp(x), kernel.log(x)
        out[4], out[5], out[6], out[7] = kernel.sin(x), kernel.cos(x), kernel.asin(x), kernel.acos(x)
        out[8], out[9], out[10] = vectors.sin_turns(x), kernel.atan2(x, y), kernel.power(x, y)
        out[11], out[12], out[13] = kernel.copysign(x, y), kernel.minimum(x, y), kernel.maximum(x, y)


def as_vecs(values):
    made = blank_vecs(np.size(values) // 4)
    made[:] = np.reshape(values, (-1, 4))
    return made


def applied(name, a, b):
    a, b = as_vecs(a), as_vecs(b)
    results = blank_vecs(len(a) * len(FUNCTIONS))
    apply_functions(a, b, results, len(a))
    return results[list(FUNCTIONS).index(name) :: len(FUNCTIONS)].ravel()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_each_lane(name):
    function, span = FUNCTIONS[name]
    a, b = np.random.default_rng(1).uniform(*span, (2, 4000)).astype(np.float32).astype(float)
    exact = function(a, b) if getattr(function, "nin", 1) == 2 else function(a)
    assert applied(name, a, b) == pytest.approx(exact, rel=3e-6, abs=5e-7)


def test_powers_and_angles_at_their_edges():
    assert applied("power", [0, 0, 1, 0.5], [0, 2, 1e5, 1e5]) == pytest.approx([1, 0, 1, 0])
    assert applied("atan2", [0, 0, 1, -1], [0, -1, 0, 0]) == pytest.approx([0, np.pi, np.pi / 2, -np.pi / 2])


@entry
def judge(values: Pointer[float], results: Pointer[float]) -> int:
    value = kernel.load(values)
    kernel.store(results, kernel.minimum(value, 2.0))
    kernel.store(results + 4, kernel.maximum(value, 2.0))
    results[8], results[9] = min(value.x, 2.0), max(value.x, 2.0)
    return kernel.bits(abs(value) < 1e37) | kernel.bits(value >= 0.0) << 4 | kernel.bits(value - value <= 0.0) << 8


def test_fast_math_keeps_nan_and_infinity():
    results = np.zeros(10, np.float32)
    assert judge(np.array([np.nan, np.inf, -np.inf, 1], np.float32), results) == 0b1000_1010_1000
    assert results.tolist() == [2, 2, -np.inf, 1, 2, np.inf, 2, 2, 2, 2]


@entry
def determinants(values: Pointer[Vec], count: int) -> None:
    for i in range(count):
        a, b, c, d = values[4 * i], values[4 * i + 1], values[4 * i + 2], values[4 * i + 3]
        values[4 * i] = kernel.unfused_determinant(a, b, c, d)


def test_the_unfused_determinant_rounds_both_products():
    values = as_vecs(np.random.default_rng(2).normal(size=1600))
    exact = values[0::4] * values[1::4] - values[2::4] * values[3::4]
    determinants(values, 100)
    assert np.array_equal(values[::4], exact)


@entry
def frames(values: Pointer[Vec], count: int) -> None:
    for i in range(count):
        frame = vectors.frame_around(values[3 * i + 2])
        values[3 * i], values[3 * i + 1] = frame.x, frame.y


def test_frames_are_orthonormal_and_right_handed():
    axes = np.vstack([np.eye(3), -np.eye(3), [1e-4, 0, -1], np.random.default_rng(3).normal(size=(200, 3))])
    values = blank_vecs(3 * len(axes))
    values[2::3, :3] = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    frames(values, len(axes))
    matrices = values[:, :3].reshape(-1, 3, 3)
    assert np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max() < 1e-6
    assert np.linalg.det(matrices) == pytest.approx(1, abs=1e-5)


class Inner(Struct):
    flag: bool
    place: Vec


class Outer(Struct):
    byte: Byte
    wide: Double
    small: Int32
    inner: Inner
    row: Annotated[Pointer[Int32], 3]
    other: Ref[Inner]
    missing: Ref[Inner]
    values: Pointer[float]


@entry
@precise
def use_fields(outer: Outer) -> int:
    outer.wide += 1e-12
    outer.inner.place += outer.other.place * outer.values[1]
    outer.row[2] = outer.row[0] + outer.byte
    return outer.small if outer.inner.flag and not outer.missing else 0


def test_kernels_and_numpy_agree_on_a_structs_layout():
    memory = Memory()
    fields = {"byte": 200, "wide": 1, "small": -7, "row": [1, 2, 3], "values": np.array([5, 10]), "missing": None}
    other = memory.new(Inner, place=[1, 2, 3, 4])
    outer = memory.new(Outer, inner={"flag": True, "place": 0.5}, other=other, **fields)
    assert use_fields(outer) == -7
    assert outer["wide"][0] == 1 + 1e-12
    assert outer["row"].tolist() == [[1, 2, 201]]
    assert outer["inner"]["place"].tolist() == [[10.5, 20.5, 30.5, 40.5]]


def test_a_stray_double_is_refused():
    @entry
    def halve(values: Pointer[float], count: int) -> None:
        values[0] = values[0] / count

    with pytest.raises(KernelError, match="Double outside"):
        halve.load()


@entry
@precise
def wide_sums(values: Pointer[Doubles]) -> int:
    a = values[0]
    values[1] = (a + 1e-12) * 2.0 - a / doubles(1.0, 2.0, 4.0, 8.0)
    values[2] = widen(narrow(maximum(abs(-a), 2.0)))
    return bits(a > 1.5)


def test_doubles_keep_64_bits_until_they_are_narrowed():
    values = np.zeros((3, 4))
    a = values[0] = 1 + 1e-10, 2 + 1e-10, -3.0, 4.0
    assert wide_sums(values) == 0b1010
    assert values[1] == pytest.approx((np.array(a) + 1e-12) * 2 - np.divide(a, [1, 2, 4, 8]), rel=1e-15)
    assert values[2].tolist() == [2, 2, 3, 4]
