"""Decide each pixel's camera rays and light samples from the pilot, which the picture never uses: so no bias.

By `forecast`'s model, the least variance for the cost has n ∝ (edge / path_cost)^0.4 camera rays and n·m ∝ (shadow /
light_cost)^0.4 light samples. Counts are powers of two, which suit Sobol.
"""

import numpy as np

from raytracer.rendering.bands import in_runs
from raytracer.rendering.film import Film
from raytracer.rendering.forecast import RATE, Piloting, forecast
from raytracer.rendering.tuning import Tuning
from raytracer.sampling.joint import GROUP_SIZE

EXPONENT = 1 / (1 + RATE)
CAREFUL_PAIRS = 4  # at least, where the noise or the clock decides when to stop: thin things must be found early
FEWEST, FEWEST_WITH_BOUNCES = 5, 2  # no pixel gets less than the mean over this
MOST = 64  # nor more than the mean times this
MOST_LIGHT_SAMPLES, LIGHT_SAMPLES_PER_SAMPLE = 64, 16  # the second keeps a render of two or three samples quick
_GOLDEN = np.uint32(0x9E3779B9)
_FINE = 256  # steps to an octave, in which the mean is matched


def evenly_chosen(film: Film, share: float, run: slice | None = None) -> np.ndarray:
    """Whether each pixel is among a share of them, or of their groups."""
    places = np.arange(*(run or slice(None)).indices(len(film.pilots)), dtype=np.uint32)
    return places // np.uint32(GROUP_SIZE if film.has_groups else 1) * _GOLDEN < share * 2**32


def _raise_goals(records: np.ndarray, goals: np.ndarray, is_blank: bool) -> None:
    """Reading a page of blank records before writing it would cost the system twice the work."""
    records["goal"] = goals if is_blank else np.maximum(records["goal"], goals)


def start_pilot(film: Film, has_bounces: bool, is_open_ended: bool, tuning: Tuning, threads: int) -> None:
    samples_per_pair = tuning.samples_per_pilot_pair_with_bounces if has_bounces else tuning.samples_per_pilot_pair
    wanted = max(film.samples / samples_per_pair, CAREFUL_PAIRS if is_open_ended else 0)
    is_blank = not film.pilots["goal"][0]

    def start(run: slice) -> None:
        # Less than one pair goes to that share of the pixels.
        _raise_goals(film.pilots[run], 1 + _power_of_two(wanted) * evenly_chosen(film, wanted, run), is_blank)

    in_runs(start, len(film.pilots), threads)


def allocate(
    film: Film, light_samples: int | None, has_bounces: bool, piloting: Piloting, tuning: Tuning, threads: int
) -> None:
    """Raise the goals to a mean of `film.samples`. Without `light_samples`, choose those too, once."""
    pixels = film.pixels
    foreseen = forecast(film, has_bounces, piloting, tuning, threads)
    is_blank = not pixels["light_samples"][0]
    chooses = is_blank and not light_samples
    most = _power_of_two(min(MOST_LIGHT_SAMPLES, LIGHT_SAMPLES_PER_SAMPLE * film.samples))
    lights_wanted = np.empty(len(pixels), np.float32)
    steps = np.empty(len(pixels), np.int32)

    def kept_light_samples(run: slice) -> np.ndarray:
        return np.maximum(pixels["light_samples"][run], light_samples or 1).astype(np.float32)

    def weigh(run: slice) -> None:
        edge, shadow, path_cost, light_cost = (values[run] for values in foreseen)
        lights_wanted[run] = EXPONENT * np.log2(shadow / light_cost + np.float32(1e-30))
        if chooses:
            per_ray = np.exp2(lights_wanted[run] - EXPONENT * np.log2(edge / path_cost)).clip(1, most)
        else:
            per_ray = kept_light_samples(run)
        variance = edge + shadow / (per_ray * np.sqrt(per_ray))
        steps[run] = _fine_steps(EXPONENT * np.log2(variance / (path_cost + per_ray * light_cost)), film, run, tuning)

    in_runs(weigh, len(pixels), threads)
    limits = _limits(film.samples, FEWEST_WITH_BOUNCES if has_bounces else FEWEST)
    shift = _shift_for(steps, film.samples, *limits)

    def set_goals(run: slice) -> None:
        levels = np.clip((steps[run] + shift) // _FINE, *limits)
        _raise_goals(pixels[run], 1 << levels, is_blank)
        if chooses:
            octaves = np.floor(lights_wanted[run] + shift / _FINE).astype(np.int32) - levels
            pixels["light_samples"][run] = 1 << octaves.clip(0, most.bit_length() - 1)
        else:
            pixels["light_samples"][run] = kept_light_samples(run)

    in_runs(set_goals, len(pixels), threads)


def _fine_steps(octaves: np.ndarray, film: Film, run: slice, tuning: Tuning) -> np.ndarray:
    keys = np.arange(run.start, run.stop, dtype=np.int32)
    if film.has_groups:
        usual = -np.log2(by_group(np.exp2(-octaves), np.add) / by_group(np.ones_like(octaves), np.add))
        octaves = np.where(octaves > usual + tuning.octaves_to_leave_group, octaves, usual)
        keys //= GROUP_SIZE
    # A little dither lets equal pixels fall on both sides of a step.
    return np.floor(octaves * _FINE).astype(np.int32) + (keys * 11 & 15)


def by_group(values: np.ndarray, combine: np.ufunc) -> np.ndarray:
    return combine.reduceat(values, np.arange(0, len(values), GROUP_SIZE)).repeat(GROUP_SIZE)[: len(values)]


def _power_of_two(value: float) -> int:
    return 1 << max(int(np.log2(max(value, 1))), 0)


def _limits(mean: float, least_share: int) -> tuple[int, int]:
    """Of a pixel's level, which is log₂ of its count."""
    fewest = min(max(_power_of_two(mean / least_share), 2), _power_of_two(mean / 2))
    return fewest.bit_length() - 1, min(int(np.log2(mean * MOST)), 30)


def _shift_for(steps: np.ndarray, mean: float, lowest: int, highest: int) -> int:
    """The steps to add to all, for the counts to have this mean."""
    base = int(steps.min())
    tally = np.bincount(steps - base)
    each = np.arange(len(tally)) + base
    low, high = lowest * _FINE - int(each[-1]), highest * _FINE - base
    while high - low > 1:
        middle = (low + high) // 2
        total = (tally * np.exp2(np.clip((each + middle) // _FINE, lowest, highest))).sum()
        low, high = (middle, high) if total <= mean * len(steps) else (low, middle)
    return low
