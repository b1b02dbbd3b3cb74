"""f at the nodes of four uneven axes of angles and one of colour, linear in between."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from brdf import histograms
from brdf.directions import arctangent, heading_of, off_axis, relative_to
from brdf.errors import BrdfError
from brdf.models.lookup import (
    Axis,
    Channels,
    Place,
    choose_bands,
    choose_slices,
    colour_at,
    locate,
    notes_of,
    pack_axis,
    pack_channels,
    patch_at,
)
from brdf.models.measured import Measured, checked_axis, checked_values, checked_wavelengths
from brdf.reflectance import Reflectance
from rayjit.language import Struct, Vec, inline, noinline, vec4, view
from rayjit.memory import Memory
from rayjit.vectors import length

PLAIN, HALF_VECTOR = "plain", "half_vector"
AXIS_NAMES = {PLAIN: ("theta_v", "phi_v", "theta_l", "phi_l"), HALF_VECTOR: ("theta_h", "phi_h", "theta_d", "phi_d")}


class Table(Measured):
    """A five-axis table. Azimuths are periodic; every other axis holds its end values.

    `axes` are θv, φv, θl, φl in degrees or, in the half-vector layout, θh, φh, θd, φd (Rusinkiewicz 1998). `values`
    has their four lengths and then one grey value, R, G and B, or one value for each of `wavelengths` (nm).
    A table whose second axis has one node is isotropic: it turns with the viewer, or with the half vector.
    """

    def __init__(
        self,
        axes: Sequence[ArrayLike],
        values: ArrayLike,
        wavelengths: ArrayLike | None = None,
        layout: str = PLAIN,
    ) -> None:
        self.layout = layout
        self.facts = {}
        self.axes = checked_axes(axes, layout)
        self.wavelengths = None if wavelengths is None else checked_wavelengths(wavelengths)
        given = checked_values("the values", values)
        shape = tuple(map(len, self.axes))
        self.values = given[..., None] if given.shape == shape else given
        channels = (1, 3) if self.wavelengths is None else (len(self.wavelengths),)
        if self.values.shape not in [(*shape, count) for count in channels]:
            raise BrdfError(f"the values have the shape {given.shape}, but the axes need {(*shape, channels[-1])}")

    @property
    def is_isotropic(self) -> bool:
        return len(self.axes[1]) == 1

    def __repr__(self) -> str:
        return f"<Table, {self.layout}, {' × '.join(map(str, self.values.shape))}>"

    def _pack_data(self, memory: Memory) -> np.ndarray:
        turned = self.axes[1][0] if self.is_isotropic and self.layout == PLAIN else 0
        return memory.new(
            Grid,
            half_vector=self.layout == HALF_VECTOR,
            first_theta=pack_axis(self.axes[0]),
            first_phi=pack_axis(self.axes[1], circular=True),
            second_theta=pack_axis(self.axes[2]),
            second_phi=pack_axis(self.axes[3] - turned, circular=True),
            channels=pack_channels(self.values, self.wavelengths),
        )

    @inline
    def prepare(self, surface: Reflectance) -> None:
        grid = view(Grid, self.data)
        viewer = histograms.viewer_angles(surface, grid.first_phi.count == 1)
        choose_bands(surface, grid.channels)
        if not grid.half_vector:
            _choose_slices(surface, grid, viewer.x, viewer.y)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        grid = view(Grid, self.data)
        if grid.half_vector:
            both = to_light + surface.to_viewer
            apart = to_light - surface.to_viewer
            lean = off_axis(both)
            size = length(both)
            across = relative_to(apart, heading_of(both))
            rises = vec4(lean, both.y, length(apart), across.y * size)
            runs = vec4(both.z, both.x, size, across.x * both.z - across.z * lean)
        else:
            light = relative_to(to_light, surface.heading)
            rises, runs = vec4(0.0, 0.0, off_axis(light), light.y), vec4(0.0, 0.0, light.z, light.x)
        angles = arctangent(rises, runs)
        if grid.half_vector:
            _choose_slices(surface, grid, angles.x, angles.y)
        columns = grid.second_phi.count
        patch = patch_at(locate(grid.second_theta, angles.z), locate(grid.second_phi, angles.w), columns)
        return self.color * colour_at(surface, grid.channels, grid.second_theta.count * columns, patch)


def checked_axes(axes: Sequence[ArrayLike], layout: str) -> tuple[np.ndarray, ...]:
    if layout not in AXIS_NAMES:
        raise BrdfError(f"layout must be {PLAIN!r} or {HALF_VECTOR!r}, not {layout!r}")
    if len(axes) != 4:
        raise BrdfError(f"a table needs four axes: {', '.join(AXIS_NAMES[layout])}")
    return tuple(map(_checked_angles, AXIS_NAMES[layout], axes))


def _checked_angles(name: str, nodes: ArrayLike) -> np.ndarray:
    if name.startswith("theta"):
        return checked_axis(name, nodes, 0, 90)
    checked = checked_axis(name, nodes, -360, 360)
    if checked[-1] - checked[0] >= 360:
        raise BrdfError(f"{name} is periodic, so it must span less than 360°: leave out the repeated end")
    return checked


class Grid(Struct):
    half_vector: bool
    first_theta: Axis
    first_phi: Axis
    second_theta: Axis
    second_phi: Axis
    channels: Channels


@noinline
def _choose_slices(surface: Reflectance, grid: Grid, theta: float, phi: float) -> None:
    around = locate(grid.first_phi, phi) if grid.first_phi.count > 1 else Place(0, 0, 0.0)
    choose_slices(notes_of(surface), locate(grid.first_theta, theta), around, grid.first_phi.count, 1)
