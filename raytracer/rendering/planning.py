"""Decide each pixel's camera rays and light samples from the pilot, which the picture never uses: so no bias.

By `forecast`'s model, the least variance for the cost has n ∝ (edge / path_cost)^0.4 camera rays and n·m ∝ (shadow /
light_cost)^0.4 light samples. Counts are powers of two, which suit Sobol.
"""

import numpy as np

from raytracer.rendering.film import Film
from raytracer.rendering.forecast import RATE, forecast
from raytracer.rendering.tuning import Tuning
from raytracer.sampling.joint import GROUP_SIZE

EXPONENT = 1 / (1 + RATE)
CAREFUL_PAIRS = 4  # at least, where the noise or the clock decides when to stop: thin things must be found early
FEWEST, FEWEST_WITH_BOUNCES = 5, 2  # no pixel gets less than the mean over this
MOST = 64  # nor more than the mean times this
MOST_LIGHT_SAMPLES, LIGHT_SAMPLES_PER_SAMPLE = 64, 16  # the second keeps a render of two or three samples quick
_GOLDEN = np.uint32(0x9E3779B9)
_FINE = 256  # steps to an octave, in which the mean is matched


def evenly_chosen(film: Film, share: float) -> np.ndarray:
    """Whether each pixel is among a share of them, or of their groups."""
    places = np.arange(len(film.pilots), dtype=np.uint32) // np.uint32(GROUP_SIZE if film.has_groups else 1)
    return places * _GOLDEN < share * 2**32


def start_pilot(film: Film, has_bounces: bool, is_open_ended: bool, tuning: Tuning) -> None:
    samples_per_pair = tuning.samples_per_pilot_pair_with_bounces if has_bounces else tuning.samples_per_pilot_pair
    wanted = max(film.samples / samples_per_pair, CAREFUL_PAIRS if is_open_ended else 0)
    pairs = _power_of_two(wanted) * evenly_chosen(film, wanted)  # less than one pair goes to that share of the pixels
    film.pilots["goal"] = np.maximum(film.pilots["goal"], 1 + pairs)


def allocate(film: Film, light_samples: int | None, has_bounces: bool, thin_lamps: np.ndarray, tuning: Tuning) -> None:
    """Raise the goals to a mean of `film.samples`. Without `light_samples`, choose those too, once."""
    pixels = film.pixels
    (edge, shadow, path_cost, light_cost) = forecast(film, has_bounces, thin_lamps, tuning)
    lights_wanted = EXPONENT * np.log2(shadow / light_cost + np.float32(1e-30))
    choose = not light_samples and not pixels["light_samples"][0]
    most = _power_of_two(min(MOST_LIGHT_SAMPLES, LIGHT_SAMPLES_PER_SAMPLE * film.samples))
    if choose:
        per_ray = np.exp2(lights_wanted - EXPONENT * np.log2(edge / path_cost)).clip(1, most)
    else:
        per_ray = np.maximum(pixels["light_samples"], light_samples or 1).astype(np.float32)
    octaves = EXPONENT * np.log2((edge + shadow / (per_ray * np.sqrt(per_ray))) / (path_cost + per_ray * light_cost))
    dither_keys = np.arange(len(octaves), dtype=np.int32)
    if film.has_groups:
        usual = -np.log2(by_group(np.exp2(-octaves), np.add) / by_group(np.ones_like(octaves), np.add))
        octaves = np.where(octaves > usual + tuning.octaves_to_leave_group, octaves, usual)
        dither_keys = dither_keys // GROUP_SIZE
    levels, shift = _levels(octaves, dither_keys, film.samples, FEWEST_WITH_BOUNCES if has_bounces else FEWEST)
    if choose:
        per_ray = np.exp2((np.floor(lights_wanted + shift) - levels).clip(0, most.bit_length() - 1))
    pixels["goal"] = np.maximum(pixels["goal"], np.exp2(levels).astype(np.int32))
    pixels["light_samples"] = per_ray


def by_group(values: np.ndarray, combine: np.ufunc) -> np.ndarray:
    return combine.reduceat(values, np.arange(0, len(values), GROUP_SIZE)).repeat(GROUP_SIZE)[: len(values)]


def _power_of_two(value: float) -> int:
    return 1 << max(int(np.log2(max(value, 1))), 0)


def _levels(octaves: np.ndarray, dither_keys: np.ndarray, mean: float, least_share: int) -> tuple[np.ndarray, float]:
    """floor(octaves + shift) within the limits, with the shift that gives 2^levels this mean."""
    fewest = min(max(_power_of_two(mean / least_share), 2), _power_of_two(mean / 2))
    lowest = np.log2(fewest)
    highest = min(np.floor(np.log2(mean * MOST)), 30)
    # A little dither lets equal pixels fall on both sides of a step.
    fine = np.floor(octaves * _FINE).astype(np.int32) + (dither_keys * 11 & 15)
    base = int(fine.min())
    tally = np.bincount(fine - base)
    steps = np.arange(len(tally)) + base
    low, high = int(lowest * _FINE) - int(steps[-1]), int(highest * _FINE) - base
    while high - low > 1:
        middle = (low + high) // 2
        total = (tally * np.exp2(np.clip((steps + middle) // _FINE, lowest, highest))).sum()
        low, high = (middle, high) if total <= mean * len(octaves) else (low, middle)
    return np.clip((fine + low) // _FINE, lowest, highest).astype(np.float32), low / _FINE
