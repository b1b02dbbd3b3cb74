"""Four wavelengths for each path, drawn where the eye and the scene's lights both have something."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from brdf.colour import SHORTEST, WAVELENGTHS, observer
from brdf.lanes import basis_table, use_rgb, use_wavelengths
from rayjit.language import Pointer, Struct, Vec, inline, noinline, splat, with_lane
from rayjit.vectors import ALMOST_ONE
from raytracer.sampling.distribution import interval_of
from raytracer.shading.paths import Bands
from raytracer.shading.records import Settings

COUNT = len(WAVELENGTHS)


class Spectrometer(Struct):
    running_chances: Pointer[float]
    weights: Pointer[Vec]  # each nanometre's RGB, over its chance and over four
    basis: Pointer[Vec]


def pack_spectrometer(emitted: Iterable[np.ndarray]) -> dict[str, Any]:
    """Every spectrum gets an equal say, so that a narrow line is found however dim its lamp."""
    sensitivity = np.abs(observer().rgb).sum(axis=1)
    seen = [spectrum * sensitivity for spectrum in (observer().d65, *emitted) if spectrum.any()]
    chances = np.mean([each / each.sum() for each in seen], axis=0) + 1e-6
    running = np.insert(np.cumsum(chances) / chances.sum(), 0, 0).astype(np.float32)
    weights = observer().rgb / (4 * np.diff(running.astype(float)))[:, None]
    return {"running_chances": running, "weights": np.pad(weights, ((0, 0), (0, 1))), "basis": basis_table()}


@noinline
def choose_wavelengths(spectrometer: Spectrometer, bands: Bands, u: float) -> None:
    nanometres = splat(0.0)
    for lane in range(4):
        index = interval_of(spectrometer.running_chances, COUNT, min((u + float(lane)) * 0.25, ALMOST_ONE))[0]
        weight = spectrometer.weights[index]
        nanometres = with_lane(nanometres, lane, float(SHORTEST + index))
        bands.to_red = with_lane(bands.to_red, lane, weight.x)
        bands.to_green = with_lane(bands.to_green, lane, weight.y)
        bands.to_blue = with_lane(bands.to_blue, lane, weight.z)
    use_wavelengths(bands.lanes, nanometres, spectrometer.basis)


@inline
def use_shared_bands(spectrometer: Spectrometer, settings: Settings, bands: Bands) -> None:
    """Those of virtual lights, and of every path that connects to them."""
    if settings.is_spectral:
        choose_wavelengths(spectrometer, bands, settings.wavelength_number)
    else:
        use_rgb(bands.lanes)
