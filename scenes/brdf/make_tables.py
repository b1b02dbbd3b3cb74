"""Write the tables that the scenes in this folder use: python scenes/brdf/make_tables.py

Each is an ordinary function of θv, φv, θl, φl and perhaps the wavelength, handed to `brdf.tabulate`.
"""

from pathlib import Path

import numpy as np

import brdf
from brdf.colour import WAVELENGTHS, reflectance_to_rgb


def microfacets(angles: tuple[np.ndarray, ...], along: float, across: float) -> tuple[np.ndarray, np.ndarray]:
    """A GGX lobe with these slopes along and across north, and the cosine of the incidence on its facets."""
    to_viewer, to_light = brdf.direction(*angles[:2]), brdf.direction(*angles[2:])
    half = (to_viewer + to_light) / np.linalg.norm(to_viewer + to_light, axis=-1, keepdims=True)
    stretch = np.array([along, across, 1])
    density = 1 / (np.pi * along * across * np.linalg.norm(half / stretch, axis=-1) ** 4)
    viewer, light = (np.linalg.norm(each * stretch, axis=-1) for each in (to_viewer, to_light))
    return density / (2 * (to_light[..., 2] * viewer + to_viewer[..., 2] * light)), np.vecdot(half, to_light)


def schlick(head_on: float | np.ndarray, cosine: np.ndarray) -> np.ndarray:
    return head_on + (1 - head_on) * (1 - cosine) ** 5


def brushed_steel(*angles: np.ndarray) -> np.ndarray:
    """Grooves run north, so the highlight spreads east and west."""
    lobe, cosine = microfacets(angles, 0.07, 0.36)
    return lobe * schlick(0.78, cosine)


def shifting_paint(
    theta_v: np.ndarray, phi_v: np.ndarray, theta_l: np.ndarray, phi_l: np.ndarray, wavelength: np.ndarray
) -> np.ndarray:
    """Flakes under a clear coat. Each is a cavity whose resonance moves to shorter wavelengths as it tilts."""
    angles = theta_v, phi_v, theta_l, phi_l
    flakes, cosine = microfacets(angles, 0.3, 0.3)
    coat = microfacets(angles, 0.04, 0.04)[0] * schlick(0.04, cosine)
    path = 2 * 395 * np.sqrt(1.38**2 - (1 - cosine**2))  # through 395 nm of magnesium fluoride, and back
    resonance = 0.85 / (1 + 14 * np.sin(np.pi * path / wavelength) ** 2)
    return coat + (1 - schlick(0.04, cosine)) * flakes * resonance


def metamers() -> tuple[brdf.Spectrum, brdf.Spectrum]:
    """A smooth reflectance, and a wavy one to which D65 gives exactly the same colour."""
    bands = np.arange(380, 781, 10.0)
    smooth = 0.2 + 0.16 / (1 + np.exp((540 - bands) / 45))
    seen = reflectance_to_rgb(np.array([np.interp(WAVELENGTHS, bands, one) for one in np.eye(len(bands))]))
    wave = np.cos(2 * np.pi * (bands - 612) / 135) * np.exp(-(((bands - 560) / 130) ** 4))
    unseen = wave - seen @ np.linalg.lstsq(seen, wave)[0]
    wavy = smooth + unseen * 0.95 * np.min(smooth / np.maximum(-unseen, 1e-9))
    return brdf.Spectrum.of(bands, smooth), brdf.Spectrum.of(bands, wavy)


def tables() -> dict[str, brdf.Table]:
    # These depend little on φd, so a few nodes do for it.
    made = {
        "brushed_steel": brdf.tabulate(brushed_steel, axes=(32, 64, 24, 8)),
        "shifting_paint": brdf.tabulate(shifting_paint, axes=(44, 1, 20, 4), wavelengths=np.arange(390, 731, 10)),
    }
    for name, spectrum in zip(("smooth_paint", "wavy_paint"), metamers(), strict=True):
        satin = brdf.Ggx(diffuse=spectrum, specular=0.04, roughness=0.35)
        made[name] = brdf.tabulate(satin, axes=(32, 1, 16, 4), wavelengths=spectrum.wavelengths)
    return made


if __name__ == "__main__":
    for name, table in tables().items():
        brdf.save(table, Path(__file__).with_name(f"{name}.npz"))
