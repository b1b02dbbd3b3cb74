"""The interface that every BRDF shares."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brdf.colour import Spectrum
from brdf.errors import BrdfError
from brdf.quadrature import light_cells
from rayjit.memory import Memory


def direction(theta: ArrayLike, phi: ArrayLike) -> np.ndarray:
    """Unit vectors (on a last axis) from zenith angles and azimuths in degrees."""
    theta, phi = np.broadcast_arrays(np.radians(theta), np.radians(phi))
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], axis=-1)


class Brdf(ABC):
    """f(θv, φv, θl, φl, λ) in 1/sr, without the cosine, and zero below the horizon.

    Arguments broadcast. Directions point away from the surface; x is north and z the normal. Every method runs the
    kernels that the renderer runs.
    """

    notices: tuple[str, ...] = ()  # questions and warnings about its data, which a user should see

    @abstractmethod
    def pack(self, memory: Memory) -> dict[str, Any]:
        """The fields of `brdf.reflectance.Parameters`; `memory` keeps whatever they point at."""

    @property
    @abstractmethod
    def is_spectral(self) -> bool:
        """Whether it holds more about colour than RGB can."""

    @property
    def is_isotropic(self) -> bool:
        return True

    def evaluate(
        self,
        theta_v: ArrayLike,
        phi_v: ArrayLike,
        theta_l: ArrayLike,
        phi_l: ArrayLike,
        wavelength: ArrayLike | None = None,
    ) -> np.ndarray:
        """f at angles in degrees and a wavelength in nm. Without one: linear sRGB under D65, on a last axis."""
        # Just off the pole, a direction keeps the azimuth that a table may depend on.
        theta_v, theta_l = (np.where(np.equal(theta, 0), 1e-9, theta) for theta in (theta_v, theta_l))
        return self.evaluate_directions(direction(theta_v, phi_v), direction(theta_l, phi_l), wavelength)

    def evaluate_directions(
        self, to_viewer: ArrayLike, to_light: ArrayLike, wavelength: ArrayLike | None = None
    ) -> np.ndarray:
        """`evaluate`, for unit vectors."""
        from brdf import queries

        values = queries.run(self, queries.EVALUATE, to_viewer, to_light, wavelength)
        return values if wavelength is None else values[..., 0]

    def albedo(self, theta_l: ArrayLike, phi_l: ArrayLike = 0, wavelength: ArrayLike | None = None) -> np.ndarray:
        """The share of the light from one direction that is reflected, ∫ f cos θv dω. Shaped as by `evaluate`."""
        cases = np.broadcast(theta_l, phi_l, 0 if wavelength is None else wavelength)
        albedos = []
        for theta, phi, band in cases:
            to_light = direction(theta, phi)
            to_viewer, weights = light_cells(to_light, 128, 96)
            values = self.evaluate_directions(to_viewer[weights != 0], to_light, None if wavelength is None else band)
            albedos.append(weights[weights != 0] @ values)
        return np.reshape(albedos, (*cases.shape, 3) if wavelength is None else cases.shape)

    def sample(self, to_viewer: ArrayLike, u: ArrayLike, v: ArrayLike) -> np.ndarray:
        """Map uniform numbers in [0, 1) to directions towards the light. One below the horizon carries nothing."""
        from brdf import queries

        return queries.run(self, queries.SAMPLE, to_viewer, np.stack(np.broadcast_arrays(u, v, 0), axis=-1))

    def pdf(self, to_viewer: ArrayLike, to_light: ArrayLike) -> np.ndarray:
        """The density of `sample`, per steradian."""
        from brdf import queries

        return queries.run(self, queries.PDF, to_viewer, to_light)[..., 0]


class Analytic(Brdf):
    """A formula whose colours are numbers (grey), RGB triples or spectra."""

    def _colours(self) -> dict[str, Any]:
        named = {name: getattr(self, name, None) for name in ("diffuse", "specular", "base_color")}
        return {name: colour for name, colour in named.items() if colour is not None}

    def __post_init__(self) -> None:
        for name, colour in self._colours().items():
            spectral = isinstance(colour, Spectrum)
            levels = np.asarray(colour.values if spectral else colour)
            if levels.dtype.kind not in "iuf" or not (spectral or levels.shape in ((), (3,))):
                raise BrdfError(f"{name} must be a number, three numbers or a Spectrum")
            if not ((levels >= 0) & (levels <= 1)).all():
                raise BrdfError(f"{name} is a reflectance, and must lie between 0 and 1")

    @property
    def is_spectral(self) -> bool:
        return any(isinstance(colour, Spectrum) for colour in self._colours().values())
