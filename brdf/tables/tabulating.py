"""A table from any BRDF or Python function."""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brdf.albedos import Values, albedos
from brdf.base import Brdf
from brdf.directions import direction, spherical
from brdf.errors import BrdfError
from brdf.models.measured import MAX_VALUES, Measured, checked_values, checked_wavelengths
from brdf.models.table import HALF_VECTOR, PLAIN, Table, checked_axes
from brdf.tables import energy
from brdf.tables.layouts import half_vector_axes, held_above, nodes_of, to_directions
from brdf.tables.refining import CONFIDENCE, STEEPEST_COMPARED, TOLERANCE, Probes, fitting_axes

# Nodes on each axis, by layout and isotropy.
_COUNTS = {
    (HALF_VECTOR, True): (128, 1, 40, 72),
    (HALF_VECTOR, False): (48, 48, 12, 24),
    (PLAIN, True): (46, 1, 46, 120),
    (PLAIN, False): (19, 36, 19, 36),
}
_COARSE_COUNTS = 9, 8, 12, 16  # from which an anisotropic table starts again, since it has no nodes to spare
_MOST_NODES, _MOST_NUMBERS = 2**23, 2**25  # to which the axes are refined
_STEEPEST = 89.5  # many formulas have no value at the horizon itself
_LIGHTS = direction([20, 55, 78, 84, 87.5], [0, 135, 90, 0, 90])
_VISIBLE = np.arange(380, 781, 10.0)


def tabulate(
    source: Brdf | Callable[..., ArrayLike],
    *,
    layout: str = HALF_VECTOR,
    axes: Sequence[int | ArrayLike] | None = None,
    wavelengths: ArrayLike | None = None,
) -> Table:
    """Sample a BRDF, or a function of θv, φv, θl, φl in degrees and perhaps a wavelength in nm.

    The function gets arrays, and returns f in 1/sr; without wavelengths it may add a last axis of R, G and B. Each of
    the four `axes` is a list of nodes or a number of them. By default they are refined until the table fits. Its
    `facts["error"]` says how well it does, and it has a notice if that is not well enough.
    Where interpolation would reflect more light than arrives, and the source does not, the peaks are lowered.
    """
    if layout not in (PLAIN, HALF_VECTOR):
        raise BrdfError(f"layout must be {PLAIN!r} or {HALF_VECTOR!r}, not {layout!r}")
    bands = _usual_wavelengths(source) if wavelengths is None else checked_wavelengths(wavelengths)
    function = source.evaluate if isinstance(source, Brdf) else source
    channels = 3 if bands is None else len(bands)
    sampled = partial(_at_angles, function, layout, bands)
    wanted = _albedos(lambda *pair: _call(function, _angles_of(*pair), bands))
    albedo = abs(float(np.median(wanted)))
    if axes is None:
        isotropic = source.is_isotropic if isinstance(source, Brdf) else _is_isotropic(function, bands)
        usual = _spaced(_COUNTS[layout, isotropic], layout, channels)
        coarse = usual if isotropic else _spaced(_COARSE_COUNTS, layout, channels)
        probes = Probes(partial(_at_angles, function, layout, _few_of(bands)), layout, albedo, seed=0)
        axes = fitting_axes(probes, usual, coarse, min(_MOST_NODES, _MOST_NUMBERS // channels))
    nodes = _spaced(axes, layout, channels)
    slices = [sampled(nodes_of([[first], *nodes[1:]])) for first in nodes[0]]
    table = Table(nodes, np.reshape(slices, (*map(len, nodes), -1)), bands, layout)
    found = _albedos(partial(energy.interpolated, table))
    if max(found.max(), energy.rough_albedos(table, _LIGHTS).max()) > energy.TOO_BRIGHT >= wanted.max():
        table, notices = energy.conserving(table)  # the nodes are too few for the peaks
        table.notices = tuple(notices)
        found = _albedos(partial(energy.interpolated, table))
    _report_error(table, Probes(sampled, layout, albedo, seed=1))  # other probes than those that chose the axes
    table.notices += _albedo_notices(found, wanted)
    if isinstance(source, Measured):
        table.measured = source.measured
        has_same_bands = np.array_equal(np.array(source.wavelengths), np.array(table.wavelengths))
        table.measured_values = source.measured_values if has_same_bands else None
    return table


def _report_error(table: Table, probes: Probes) -> None:
    found = energy.interpolated(table, *to_directions(probes.angles, table.layout))
    errors = probes.errors(found - probes.values)[probes.is_compared]
    usual = np.quantile(errors, CONFIDENCE)
    table.facts["error"] = (
        f"under {usual:.1%} at {CONFIDENCE:.0%} of the directions tried, and {errors.max():.1%} at most"
    )
    if usual > TOLERANCE:
        advice = "more nodes, or the half-vector layout" if table.layout == PLAIN else "more nodes"
        table.notices += (f"the table's error is {table.facts['error']}; it needs {advice}",)


def _few_of(bands: np.ndarray | None) -> np.ndarray | None:
    return None if bands is None else bands[:: len(bands) // 8 + 1]


def _usual_wavelengths(source: Any) -> np.ndarray | None:
    if isinstance(source, Measured):
        return source.wavelengths
    if isinstance(source, Brdf):
        return _VISIBLE if source.is_spectral else None
    parameters = inspect.signature(source).parameters.values()
    needed = [each for each in parameters if each.default is each.empty or each.name == "wavelength"]
    return _VISIBLE if len(needed) == 5 else None


def _spaced(axes: Sequence[Any], layout: str, channels: int) -> tuple[np.ndarray, ...]:
    counts = [int(axis) if np.ndim(axis) == 0 else len(axis) for axis in axes]
    if len(counts) != 4 or min(counts) < 1 or math.prod(counts) * channels > MAX_VALUES:
        raise BrdfError(f"a table needs four axes of one node or more, and at most {MAX_VALUES:,} numbers in all")
    usual = half_vector_axes(*counts)
    if layout == PLAIN:
        usual[::2] = np.linspace(0, 90, counts[0]), np.linspace(0, 90, counts[2])
    return checked_axes([even if np.ndim(axis) == 0 else axis for axis, even in zip(axes, usual, strict=True)], layout)


def _plain_angles(nodes: np.ndarray, layout: str) -> np.ndarray:
    """θv, φv, θl and φl, one row each."""
    flat = nodes.reshape(-1, 4)
    if layout == PLAIN:
        return np.minimum(flat, (_STEEPEST, np.inf, _STEEPEST, np.inf)).T
    return _angles_of(*to_directions(held_above(flat, _STEEPEST), layout))


def _angles_of(to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    return np.array([*spherical(to_viewer), *spherical(to_light)])


def _call(function: Callable[..., Any], angles: np.ndarray, bands: np.ndarray | None) -> np.ndarray:
    """One row for each column of `angles`."""
    arguments = list(angles) if bands is None else np.broadcast_arrays(*angles[..., None], bands)
    shape = arguments[0].shape
    try:
        values = np.asarray(function(*arguments), np.float32)
    except (TypeError, ValueError):  # written with `math` or `if`, for one number at a time
        values = np.array([function(*each) for each in zip(*map(np.ravel, arguments), strict=True)], np.float32)
        values = values.reshape(*shape, *values.shape[1:])
    if bands is None and values.shape in ((3,), (*shape, 3)):
        return np.broadcast_to(values, (*shape, 3))
    if values.shape not in ((), shape):
        raise BrdfError(f"given arrays of the shape {shape}, the function returned the shape {values.shape}")
    return np.broadcast_to(values, shape).reshape(shape[0], -1)


def _at_angles(function: Callable[..., Any], layout: str, bands: np.ndarray | None, angles: np.ndarray) -> np.ndarray:
    return checked_values("the values", _call(function, _plain_angles(angles, layout), bands))


def _albedos(values: Values) -> np.ndarray:
    """Of the brightest channel, for each of a few lights."""
    return albedos(values, _LIGHTS, 48, 64, slack=1e-4).max(axis=1)


def _albedo_notices(found: np.ndarray, wanted: np.ndarray) -> tuple[str, ...]:
    zeniths = spherical(_LIGHTS)[0]
    gaps = np.abs(found - wanted) / np.maximum(wanted, 0.01) * (zeniths < STEEPEST_COMPARED)
    worst = gaps.argmax()
    if not gaps[worst] > TOLERANCE:
        return ()
    both = f"the table's albedo is {found[worst]:.3g} and its source's {wanted[worst]:.3g}"
    return (f"lit from θl = {zeniths[worst]:.0f}°, {both}; it needs more nodes",)


def _is_isotropic(function: Callable[..., Any], bands: np.ndarray | None) -> bool:
    random = np.random.default_rng(0)
    nodes = random.random((400, 4)) ** (3, 1, 1, 1) * (60, 360, 80, 360)
    turned = nodes + random.random((400, 1)) * (0, 360, 0, 0)
    first, second = (_call(function, _plain_angles(each, HALF_VECTOR), bands) for each in (nodes, turned))
    return bool(np.allclose(first, second, rtol=1e-4, atol=1e-9))
