"""Find the fewest of the usual mistakes that explain how an image differs from its standard."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from raytracer.analysis.comparing.acne import ACNE, has_acne
from raytracer.analysis.comparing.agreement import agreement, differences, judged_pixels
from raytracer.analysis.comparing.images import Curve, Image, Reading, unchanged
from raytracer.analysis.comparing.lighting import NO_COSINE, NO_LIGHT_COSINE, ONE_COSINE, mistaken_pictures
from raytracer.analysis.comparing.mistakes import Mistake
from raytracer.analysis.comparing.placement import shift_mistake, shift_of, unflipped, unswapped, zoom_mistakes
from raytracer.analysis.comparing.standard import Standard, moved
from raytracer.assets.images import linear_to_srgb, srgb_to_linear

_SIDE = 4  # of the tiles whose means are fitted
_TILES = 300  # of those chosen at random, and as many again of those that are furthest off
_PRICE = 1.35  # a further mistake must lower the misfit by this factor
_EXPLAINED = 0.2  # the share of the misfit, above the noise, that an explanation may leave
_ROUNDED = 0.01  # a misfit that storing an image may leave
_BLURRED = 0.05  # and one that shifting it back may
_NEAR = 0.04  # a factor this near to a known one is taken for it
_FACTORS = {
    np.pi: Mistake("missing_pi", "It is π times too bright. A π is missing: a matte BRDF is diffuse/π."),
    1 / np.pi: Mistake("doubled_pi", "It is π times too dark. A π is doubled: divide by it once, in the BRDF."),
    np.pi**2: Mistake("missing_pi", "It is π² times too bright: it multiplies by π where it should divide."),
    np.pi**-2: Mistake("doubled_pi", "It is π² times too dark: it divides by π twice too often."),
    4 * np.pi: Mistake("missing_pi", "It is 4π times too bright: a light's power is taken for its intensity."),
    1 / (4 * np.pi): Mistake("doubled_pi", "It is 4π times too dark: a light's intensity is taken for its power."),
    2 * np.pi: Mistake("missing_pi", "It is 2π times too bright: a hemisphere's 2π is counted once too often."),
    1 / (2 * np.pi): Mistake("doubled_pi", "It is 2π times too dark: a hemisphere's 2π is left out."),
}


def gamma(exponent: float) -> Curve:
    return lambda values: np.sign(values) * np.abs(values) ** exponent


def _curves(image: Image) -> Iterator[tuple[list[Mistake], Curve | None]]:
    """How it may have been encoded."""
    yield [], None
    if image.holds_srgb:
        yield (
            [Mistake("gamma", "Gamma is missing: it holds linear values, where such a file must hold sRGB.")],
            unchanged,
        )
        yield [Mistake("gamma", "Gamma is applied twice.")], lambda values: srgb_to_linear(srgb_to_linear(values))
        yield [Mistake("gamma", "Its gamma is 2, a square root, where the sRGB curve belongs.")], gamma(2)
        yield [Mistake("gamma", "Gamma is applied backwards: the power should be 1/2.2, not 2.2.")], linear_to_srgb
        return
    why = "classic lighting's values are written as they are" if image.codes else "floats must be linear"
    for curve in srgb_to_linear, gamma(2.2), gamma(2):
        yield [Mistake("gamma", f"Gamma is applied, but {why}.")], curve
    for curve in linear_to_srgb, gamma(1 / 2.2):
        yield [Mistake("gamma", f"An inverse gamma is applied, but {why}.")], curve


def _places(reading: Reading, standard: Standard) -> np.ndarray:
    """Rows and columns of whole tiles, tile by tile."""
    height, width = standard.covered.shape
    side = min(_SIDE, height, width)
    grid = np.moveaxis(np.indices((height // side * side, width // side * side)), 0, -1)
    tiles = grid.reshape(height // side, side, width // side, side, 2).swapaxes(1, 2).reshape(-1, side * side, 2)
    tiles = tiles[judged_pixels(reading, standard)[tiles[..., 0], tiles[..., 1]].all(axis=1)]
    tiles = np.random.default_rng(0).permutation(tiles)
    off = np.abs(differences(reading, standard)[tiles[_TILES:, :, 0], tiles[_TILES:, :, 1]].sum(axis=(1, 2)))
    return np.concatenate([tiles[:_TILES], tiles[_TILES:][np.argsort(-off)[:_TILES]]])


class _Fit(NamedTuple):
    mistakes: list[Mistake]
    curve: Curve | None
    factor: float
    misfit: float
    noise: float  # the part of the misfit that the image's grain accounts for
    changes_lighting: bool

    @property
    def price(self) -> float:
        return (self.misfit + 1e-4) * _PRICE ** len(self.mistakes)


def _misfit(seen: np.ndarray, expected: np.ndarray, limits: tuple[float, float]) -> tuple[float, float]:
    """Of the tiles' means, as a share of how much those vary; and what noise alone would leave."""
    apart = seen - expected.clip(*limits)
    means = seen.mean(axis=1)
    # A lamp in view, which no mistake in lighting changes, must not outweigh all the rest.
    weights = 1 / (
        np.abs(means).mean(axis=1, keepdims=True) + 2 * np.median(np.abs(means)) + 1e-3 * np.abs(means).mean() + 1e-300
    )
    variation = np.linalg.norm((means - np.median(means)) * weights) + 0.1 * np.linalg.norm(means * weights) + 1e-300
    roughness = np.sqrt((np.diff(apart, axis=1) ** 2).mean(axis=1) / (2 * seen.shape[1])) if seen.shape[1] > 1 else 0
    return float(np.linalg.norm(apart.mean(axis=1) * weights) / variation), float(
        np.linalg.norm(roughness * weights) / variation
    )


def _factor(seen: np.ndarray, expected: np.ndarray, ceiling: float) -> float:
    """The median ratio, of the brighter tiles that are not clipped."""
    got, wanted = seen.mean(axis=(1, 2)), expected.mean(axis=(1, 2))
    is_usable = (seen.max(axis=(1, 2)) < ceiling * (1 - 1e-6)) & (wanted > 0)
    if not is_usable.any():
        return 1.0
    ratios = (got / np.where(is_usable, wanted, 1))[is_usable]
    weights = np.minimum(wanted, np.quantile(wanted[is_usable], 0.7))[is_usable]
    return float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))


def _brightness(factor: float) -> Mistake:
    size = f"{max(factor, 1 / factor):.3g} times" if max(factor, 1 / factor) > 1.5 else f"{abs(factor - 1):.1%}"
    return Mistake("brightness", f"It is {size} too {'bright' if factor > 1 else 'dark'} all over.")


def _factors(factor: float) -> Iterator[tuple[list[Mistake], float]]:
    yield [], 1.0
    if known := [each for each in _FACTORS if abs(factor / each - 1) < _NEAR]:
        yield [_FACTORS[known[0]]], known[0]
    elif factor > 0 and abs(factor - 1) > _NEAR:
        yield [_brightness(factor)], factor


def _slight_factor(reading: Reading, standard: Standard, tolerance: float) -> list[Mistake]:
    """One that the noise of single tiles would hide."""
    judged = judged_pixels(reading, standard)
    factor = 1 + differences(reading, standard).sum() / (
        np.minimum(standard.radiance[judged], reading.ceiling).sum() or np.inf
    )
    if not 0 < abs(factor - 1) < 0.5:
        return []
    rescaled = Reading(reading.radiance / factor, reading.step, reading.ceiling / factor)
    return [_brightness(factor)] if agreement(rescaled, standard, tolerance).holds else []


def _fits(image: Image, standard: Standard, expected: np.ndarray, is_centred: bool, threads: int) -> list[_Fit]:
    """The first is that of no mistake."""
    tiles = _places(image.read(), standard)
    if not len(tiles):
        return []
    rows, columns = np.moveaxis(tiles, -1, 0)
    right = expected[rows, columns]
    lightings: list[tuple[list[Mistake], np.ndarray]] = [([], right)]
    if standard.exact:
        pictures = mistaken_pictures(
            standard.exact.scene, tiles.reshape(-1, 2), right.reshape(-1, 3), is_centred, threads
        )
        lightings += [(mistakes, picture.reshape(right.shape)) for mistakes, picture in pictures]
    sampled = image.with_pixels(lambda pixels: pixels[rows, columns])
    fits = []
    for (encoding, curve), (lighting, picture) in itertools.product(_curves(image), lightings):
        reading = sampled.read(curve)
        ceiling = min(reading.ceiling, standard.ceiling)
        seen = np.minimum(reading.radiance, ceiling)
        limits = -np.inf if seen.min() < 0 else 0, ceiling
        for scaling, factor in _factors(_factor(seen, picture, ceiling)):
            if encoding and any(each.name == "brightness" for each in scaling):
                continue  # a free curve and a free factor together fit nearly anything
            misfit, noise = _misfit(seen, picture * factor, limits)
            fits.append(_Fit([*encoding, *lighting, *scaling], curve, factor, misfit, noise, bool(lighting)))
    return fits


def _is_whole(best: _Fit, plain: _Fit, harmless: float) -> bool:
    left, before = (fit.misfit - 1.5 * best.noise for fit in (best, plain))
    return left < max(_EXPLAINED * before, harmless)


def explain(image: Image, standard: Standard, is_centred: bool, tolerance: float, threads: int) -> list[Mistake]:
    """Nothing, unless they account for nearly all of the difference: many a wrong picture fits better once moved.

    `is_centred` says that the image was sampled at its pixels' centres.
    """
    return (
        _plain_mistakes(image, standard)
        or _fitted_mistakes(image, standard, is_centred, tolerance, threads)
        or zoom_mistakes(image, standard)
    )


def _plain_mistakes(image: Image, standard: Standard) -> list[Mistake]:
    values = image.stored[np.isfinite(image.stored)]
    if not values.any():
        return [Mistake("blank", "It is all black.")]
    if image.codes and values.min() == 1:
        return [Mistake("blank", "It is all white.")]
    if values.max() <= 0:
        return [Mistake("negative", "It is negative all over: check the sign of N·L.")]
    is_far_too_bright = np.quantile(values, 0.9) > 100 * np.nanquantile(standard.radiance, 0.9)
    if not image.codes and is_far_too_bright and 30 < values.max() <= 255:
        return [Mistake("range", "Its floats run from 0 to 255: give radiance, or save them as whole numbers.")]
    return []


def _fitted_mistakes(
    image: Image, standard: Standard, is_centred: bool, tolerance: float, threads: int
) -> list[Mistake]:
    image, flips = unflipped(image, standard)
    image, swaps = unswapped(image, standard)
    placement = [*flips, *swaps]
    if placement and agreement(image.read(), standard, tolerance).holds:
        return placement
    expected = standard.at_centres if is_centred and standard.at_centres is not None else standard.radiance
    if not (fits := _fits(image, standard, expected, is_centred, threads)):
        return []
    best = min(fits, key=lambda fit: fit.price)
    # A shift is found against the right lighting, so it would be mistaken for part of a wrong one.
    is_settled = best.changes_lighting and _is_whole(best, fits[0], _ROUNDED)
    right, down = (0, 0) if is_settled else shift_of(image.read(best.curve).radiance / best.factor, standard)
    if right or down:
        placement.append(shift_mistake(right, down))
        image = image.with_pixels(lambda pixels: moved(pixels, -right, -down))
        fits = _fits(image, standard, expected, is_centred, threads)
        best = min(fits, key=lambda fit: fit.price)
    is_whole = _is_whole(best, fits[0], _BLURRED if right or down else _ROUNDED)
    found = best.mistakes if is_whole else []
    rivals = {mistake for fit in fits if fit.price < 1.1 * best.price for mistake in fit.mistakes}
    if rivals >= (cosines := {NO_COSINE, NO_LIGHT_COSINE}):  # under a level panel, a floor's two are equal
        found = [ONE_COSINE if mistake in cosines else mistake for mistake in found]
    if all(each.name == "brightness" for each in found) and has_acne(image.read(), standard, expected):
        return [*flips, *swaps, ACNE]
    if not (found or placement):
        return _slight_factor(image.read(), standard, tolerance)
    return placement + found if is_whole else []
