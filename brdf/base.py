"""The interface that every BRDF shares."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from brdf import histograms, queries
from brdf.albedos import albedos
from brdf.colour import Spectrum
from brdf.directions import direction
from brdf.dispatch import BRDFS
from brdf.errors import BrdfError
from brdf.lanes import ColourValue, pack_reflectivity
from brdf.quadrature import light_cells
from brdf.reflectance import ColourField, Reflectance
from rayjit.language import Kind, Struct, Vec, inline, splat
from rayjit.memory import Memory, layout, offset_of, records
from rayjit.runtime import muted
from rayjit.vectors import PI

_SLOT = layout(Vec).itemsize
_ALBEDO_CELLS = 144, 224  # rings and sectors
_BANDS_AT_ONCE = 32


class Brdf(Kind, ABC):
    """f(θv, φv, θl, φl, λ) in 1/sr, without the cosine, and zero below the horizon.

    Arguments broadcast. Directions point away from the surface; x is north and z the normal. Every method runs the
    kernels that the renderer runs.

    A subclass gives the kernel `f(self, surface: Reflectance, to_light: Vec) -> Vec`, which is called only for
    directions above the horizon. The other kernels are optional.
    """

    family = BRDFS
    is_matte: ClassVar[bool] = False  # see `PackedBrdf`
    has_matte_term: ClassVar[bool] = False
    is_always_isotropic: ClassVar[bool] = False  # whatever its parameters are; it spares `is_isotropic` a test

    def __init_subclass__(cls) -> None:
        """What a base says about its own f does not hold for another."""
        if "f" in vars(cls) and any(hasattr(base, "f") for base in cls.__bases__):
            for name in {"is_matte", "has_matte_term", "is_always_isotropic", "classic_terms"} - vars(cls).keys():
                setattr(cls, name, getattr(Brdf, name))

    # Kernels

    @inline
    def prepare(self, surface: Reflectance) -> None:
        """Work out what depends on `surface.to_viewer` alone. It may change `surface.lobe_share`."""

    @inline
    def sample_lobe(self, surface: Reflectance, u: float, v: float) -> Vec:
        """A direction to the light, from two uniform numbers. By default it follows histograms of f's own values."""
        return histograms.sample(surface, u, v)

    @inline
    def lobe_pdf(self, surface: Reflectance, to_light: Vec) -> float:
        """The density of `sample_lobe`, per steradian."""
        return histograms.pdf(surface, to_light)

    @inline
    def classic_terms(self, surface: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
        """Classic lighting's diffuse and specular terms for one white source. π·f·cos agrees on a matte surface."""
        if not to_light.z > 0.0:
            return splat(0.0), splat(0.0)
        return self.f(surface, to_light) * (PI * cosine), splat(0.0)  # type: ignore[attr-defined]

    # Packing

    @classmethod
    def kernel_fields(cls) -> dict[str, Any]:
        """`diffuse`, and then the fields of those of its bases that are bare structs."""
        structs = [base for base in reversed(cls.__mro__) if Struct in base.__bases__ and base is not Kind]
        return {"diffuse": Vec} | {
            name: kind for each in structs for name, kind in inspect.get_annotations(each).items()
        }

    @property
    def kind(self) -> type["Brdf"]:
        """The class whose kernels it runs."""
        return type(self)

    @abstractmethod
    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        """The values of its `kernel_fields`, other than its colours."""

    @abstractmethod
    def colour_parameters(self) -> dict[str, ColourValue]:
        """Its colours by name, each of which a texture may multiply."""

    def offset_of(self, parameter: str) -> int:
        """Where a parameter lies in `Reflectance.own`, in bytes."""
        return offset_of(self.kind, parameter)

    @property
    def samples_itself(self) -> bool:
        return self.is_matte or self.kind.sample_lobe is not Brdf.sample_lobe

    @property
    def has_diffuse(self) -> bool:
        """Whether `diffuse` is one of its colours, and not its albedo."""
        return any(not self.offset_of(name) for name in self.colour_parameters())

    def _pack_colour(self, colour: ColourValue) -> dict[str, Any]:
        return pack_reflectivity(colour)

    def _pack_values(self, memory: Memory) -> dict[str, Any]:
        """The fields of a `PackedBrdf` that can be evaluated, but not yet sampled."""
        kind = self.kind
        own = np.zeros((-(-layout(kind).itemsize // _SLOT), 4), np.float32)
        packed = memory.new(kind, **self._own_fields(memory))
        own.view(np.uint8).ravel()[: packed.nbytes] = packed.view(np.uint8)
        colours = {
            self.offset_of(name) // _SLOT: self._pack_colour(each) for name, each in self.colour_parameters().items()
        }
        for slot, colour in colours.items():
            own[slot, : len(colour["rgb"])] = colour["rgb"]
        diffuse = colours.pop(0, {})
        fields = records(ColourField, len(colours))
        for field, (slot, colour) in zip(fields, colours.items(), strict=True):
            memory.fill(ColourField, field, slot=slot, colour=colour)
        return {
            "tag": BRDFS.tag(kind),
            "is_matte": self.is_matte,
            "has_matte_term": self.has_matte_term,
            "has_classic_terms": kind.classic_terms is not Brdf.classic_terms,
            "own_count": len(own),
            "colour_count": len(fields),
            "diffuse": diffuse,
            "own": own,
            "colours": fields,
        }

    def pack(self, memory: Memory, like: Sequence["Brdf"] = ()) -> dict[str, Any]:
        """The fields of a `PackedBrdf`; `memory` keeps whatever they point at.

        Where textures vary it, `like` holds the BRDFs that it typically becomes, for its sampling to suit.
        """
        fields = self._pack_values(memory)
        if self.samples_itself and self.has_diffuse:
            return fields
        built, albedo = _histograms_of(like) if like else self._histograms
        if not self.samples_itself:
            fields["histograms"] = memory.address(memory.new(histograms.Histograms, **built))
        return fields if self.has_diffuse else fields | {"diffuse": {"rgb": np.clip(albedo, 0, 1)}}

    @cached_property
    def _histograms(self) -> tuple[dict[str, Any], np.ndarray]:
        return _histograms_of([self])

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, some of which holds addresses."""
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    # Python

    @property
    def notices(self) -> tuple[str, ...]:
        """Questions and warnings about it, which a user should see."""
        return ()

    @property
    def is_spectral(self) -> bool:
        """Whether it holds more about colour than RGB can."""
        return any(isinstance(colour, Spectrum) for colour in self.colour_parameters().values())

    @property
    def is_isotropic(self) -> bool:
        """Whether f stays the same when the surface turns about its normal."""
        return self.is_always_isotropic or self._turning_changes_nothing

    @cached_property
    @muted()
    def _turning_changes_nothing(self) -> bool:
        theta, phi = np.array([[10], [35], [60], [80]]), np.array([0, 25, 90, 134, 180, 290])
        to_light = light_cells(direction(theta, 0), 24, 16)[0].reshape(4, 1, -1, 3)
        turns = np.exp(1j * np.radians(phi))[:, None] * (to_light[..., 0] + 1j * to_light[..., 1])
        turned = np.stack(np.broadcast_arrays(turns.real, turns.imag, to_light[..., 2]), axis=-1)
        values = np.nan_to_num(self.evaluate_directions(direction(theta, phi)[:, :, None], turned))
        # Rounding moves a few values on the flank of a sharp highlight; anisotropy moves many.
        return bool(np.isclose(values, values[:, :1], rtol=1e-3, atol=1e-7).mean() > 0.999)

    def _ask(self, question: int, to_viewer: ArrayLike, row: ArrayLike, wavelength: Any = None) -> np.ndarray:
        memory = Memory()
        fields = self.pack(memory) if question in (queries.SAMPLE, queries.PDF) else self._pack_values(memory)
        return queries.run(fields, question, to_viewer, row, wavelength)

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
        values = self._ask(queries.EVALUATE, to_viewer, to_light, wavelength)
        return values if wavelength is None else values[..., 0]

    def evaluate_channels(
        self, to_viewer: np.ndarray, to_light: np.ndarray, bands: Iterable[float] | None
    ) -> np.ndarray:
        """For n pairs of directions: R, G and B, or f at each of these wavelengths (n × channels)."""
        if bands is None:
            return self.evaluate_directions(to_viewer, to_light)
        return np.column_stack([self.evaluate_directions(to_viewer, to_light, band) for band in bands])

    def albedo(self, theta_l: ArrayLike, phi_l: ArrayLike = 0, wavelength: ArrayLike | None = None) -> np.ndarray:
        """The share of the light from one direction that is reflected, ∫ f cos θv dω. Shaped as by `evaluate`."""
        theta, phi, band = np.broadcast_arrays(theta_l, phi_l, 0 if wavelength is None else wavelength)
        lights, light_of = np.unique(direction(theta, phi).reshape(-1, 3), axis=0, return_inverse=True)
        found = np.zeros((theta.size, 3 if wavelength is None else 1))
        for index, to_light in enumerate(lights):
            cases = np.flatnonzero(light_of == index)
            for some in np.array_split(cases, len(cases) // _BANDS_AT_ONCE + 1):
                values = partial(self.evaluate_channels, bands=None if wavelength is None else band.flat[some])
                found[some] = albedos(values, to_light[None], *_ALBEDO_CELLS).reshape(-1, found.shape[1])
        return found.reshape((*theta.shape, 3) if wavelength is None else theta.shape)

    def sample(self, to_viewer: ArrayLike, u: ArrayLike, v: ArrayLike) -> np.ndarray:
        """Map uniform numbers in [0, 1) to directions towards the light. One below the horizon carries nothing."""
        return self._ask(queries.SAMPLE, to_viewer, np.stack(np.broadcast_arrays(u, v, 0), axis=-1))

    def pdf(self, to_viewer: ArrayLike, to_light: ArrayLike) -> np.ndarray:
        """The density of `sample`, per steradian."""
        return self._ask(queries.PDF, to_viewer, to_light)[..., 0]


def require_brdf(model: Any) -> Brdf:
    """For what Python's callers pass."""
    if isinstance(model, Brdf):
        return model
    advice = (
        "open a file with `brdf.load`"
        if isinstance(model, str | PathLike)
        else "make one, as in `brdf.Phong(exponent=40)`"
    )
    raise BrdfError(
        f"a BRDF is needed, not {'the class itself' if isinstance(model, type) else type(model).__name__}; {advice}"
    )


@muted()
def _histograms_of(models: Sequence[Brdf]) -> tuple[dict[str, Any], np.ndarray]:
    return histograms.build(partial(_mean_value, models), all(model.is_isotropic for model in models))


def _mean_value(models: Sequence[Brdf], to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    total = sum(model.evaluate_directions(to_viewer, to_light) for model in models)
    return np.where(np.isfinite(total), total, 0) / len(models)
