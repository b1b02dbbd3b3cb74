"""Surfaces that shadow themselves at random."""

import numpy as np
from scipy import ndimage

from raytracer.analysis.comparing.agreement import differences, grain, judged_pixels
from raytracer.analysis.comparing.images import Reading
from raytracer.analysis.comparing.mistakes import Mistake
from raytracer.analysis.comparing.standard import Standard

ACNE = Mistake("acne", "Lit surfaces shadow themselves (acne): start each shadow ray a little off the surface.")
_FEWEST_PIXELS = 30


def _is_as_grainy_as_penumbrae(reading: Reading, standard: Standard, lit: np.ndarray) -> bool:
    """Honest noise is far stronger in a penumbra than just beside it. Acne makes a penumbra of all that is lit."""
    penumbrae = standard.regions.get("penumbrae", np.zeros_like(lit))
    beside = lit & ndimage.binary_dilation(penumbrae, iterations=4)
    if min(penumbrae.sum(), beside.sum()) < _FEWEST_PIXELS:
        return True
    noise = grain(differences(reading, standard), judged_pixels(reading, standard))
    return bool(noise[beside].std() > 0.8 * noise[penumbrae].std())


def has_acne(reading: Reading, standard: Standard, expected: np.ndarray) -> bool:
    """Fully lit pixels are often much too dark, here and there, and seldom as much too bright."""
    grey = np.minimum(expected, reading.ceiling).mean(axis=2)
    lit = standard.regions.get("lit parts", ~standard.edges) & judged_pixels(reading, standard)
    lit &= grey > 0.1 * np.nanmean(grey)
    if lit.sum() < _FEWEST_PIXELS:
        return False
    ratios = np.where(lit, reading.radiance.mean(axis=2) / np.where(lit, grey, 1), 1)
    is_rough = np.abs(grain((ratios - 1)[..., None], lit)[..., 0]) > 0.03

    def is_speckled(depth: float) -> bool:
        """A wrong shadow is rough at its rim too, but not within."""
        is_dark = ratios < 1 - depth
        speckles = (is_dark & is_rough).sum()
        # Acne covers an area. A lost row, or an edge that is out of place, is only a line.
        area = ndimage.binary_erosion(ndimage.binary_dilation(is_dark & is_rough, iterations=2), iterations=5)
        if area.sum() < 0.1 * speckles:
            return False
        return bool(speckles > max(0.25 * is_dark.sum(), 0.003 * lit.sum(), 10, 10 * (ratios > 1 + depth).sum()))

    # Where no pixel escapes it, it could as well be a noisy picture that is too dark.
    has_right_pixels = np.quantile(ratios[lit], 0.8) > 0.9
    return (is_speckled(0.2) or is_speckled(0.9)) and (
        has_right_pixels or _is_as_grainy_as_penumbrae(reading, standard, lit)
    )
