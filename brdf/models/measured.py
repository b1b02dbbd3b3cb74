"""What every BRDF that is made of data shares."""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brdf.base import Brdf
from brdf.errors import BrdfError
from brdf.models import lobes
from rayjit.memory import Memory

MAX_VALUES = 2**27  # numbers in one table: half a gigabyte
MAX_BANDS = 4096
LARGEST_VALUE = 1e12


class Measured(Brdf):
    """Data, which must not change once it has been used. `facts` describes its origin, for people to read."""

    wavelengths: np.ndarray | None
    facts: dict[str, str]
    measured: np.ndarray | None = None  # θv, φv, θl and φl of each sample, where those are not the nodes

    @abstractmethod
    def _pack_data(self, memory: Memory) -> dict[str, Any]:
        """`kind` and `table` of `Parameters`."""

    @property
    def is_spectral(self) -> bool:
        return self.wavelengths is not None

    def pack(self, memory: Memory) -> dict[str, Any]:
        own, fields = self._packed
        memory.keep(own)
        return dict(fields)

    @cached_property
    def _packed(self) -> tuple[Memory, dict[str, Any]]:
        from brdf import queries

        memory = Memory()
        fields = self._pack_data(memory)
        histograms, albedo = lobes.survey(partial(queries.run_packed, fields, queries.EVALUATE), self.is_isotropic)
        fields["lobes"] = memory.address(memory.new(lobes.Lobes, **histograms))
        fields["diffuse"] = {"rgb": np.clip(albedo, 0, 1)}
        return memory, fields

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}


def checked_values(name: str, values: ArrayLike) -> np.ndarray:
    """A read-only copy in single precision."""
    given = np.asarray(values)
    if given.dtype.kind not in "iuf":
        raise BrdfError(f"{name} must be numbers")
    if not 0 < given.size <= MAX_VALUES:
        raise BrdfError(f"{name} must hold from 1 to {MAX_VALUES:,} numbers, not {given.size:,}")
    if not -LARGEST_VALUE <= float(given.min()) <= float(given.max()) <= LARGEST_VALUE:
        raise BrdfError(f"{name} must be finite (no NaN) and smaller than {LARGEST_VALUE:g}")
    copy = np.array(given, np.float32, order="C")
    copy.flags.writeable = False
    return copy


def checked_axis(name: str, nodes: ArrayLike, low: float, high: float) -> np.ndarray:
    single = checked_values(name, nodes)
    if single.ndim != 1 or (np.diff(single) <= 0).any():
        raise BrdfError(f"{name} must be a list of ascending numbers")
    if single[0] < low or single[-1] > high:
        raise BrdfError(f"{name} must lie between {low:g} and {high:g}, but runs from {single[0]:g} to {single[-1]:g}")
    return np.array(nodes, float)


def checked_wavelengths(wavelengths: ArrayLike) -> np.ndarray:
    checked = checked_axis("the wavelengths in nm", wavelengths, 1, 1e6)
    if len(checked) > MAX_BANDS:
        raise BrdfError(f"{len(checked):,} wavelengths are more than the limit of {MAX_BANDS:,}")
    return checked
