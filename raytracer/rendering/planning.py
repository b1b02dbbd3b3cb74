"""Decide each pixel's camera rays and light samples from the pilot, which the picture never uses: so no bias.

A pixel's variance is taken to be A·n^−1.5 + B·(n·m)^−1.5 for n camera rays of m light samples, at a cost of n·(a +
m·b). The least total for the cost then has n ∝ (A/a)^0.4 and n·m ∝ (B/b)^0.4. Counts are powers of two, which suit
Sobol.
"""

import numpy as np

from raytracer.rendering.film import Film, reference_squares
from raytracer.rendering.sums import PILOT_LIGHT_SAMPLES
from raytracer.sampling.joint import TEAM

RATE = 1.5
EXPONENT = 1 / (1 + RATE)
PILOT_SHARE, PILOT_SHARE_WITH_BOUNCES = 24, 96  # the pilot has one pair for this many samples of the picture
CAREFUL_PAIRS = 4  # at least, where the noise or the clock decides when to stop: thin things must be found early
REACH = 0.05  # of an edge's variance, what is granted to pixels a few away, in case it goes on unseen
FEWEST, FEWEST_WITH_BOUNCES = 5, 2  # no pixel gets less than the mean over this
MOST = 64  # nor more than the mean times this
MOST_LIGHT_SAMPLES = 64
REFINED_SHARE = 32  # and then one for this many of the samples that a pixel seems to need
NOISE_SHARE = 0.6  # of the variance within a pair, what remains in its mean: 1 / (2^RATE − 1)
ROUGHNESS_WEIGHT = 2.0
BOUNCE_WEIGHT = 1.0
APART = 1.0
CN, CW, SOFT = 0.5, 1.0, 0.1
RMIN = 8
BLURS = 2
DOUBT = 3.0  # a pixel's own variance counts as much as its neighbours' once it has this many degrees of freedom
WIDE_BLURS = 8
PATH_COST, LIGHT_SAMPLE_COST = 160.0, 0.5  # besides the search, in steps of it; fitted, not counted
_FINE = 256  # steps to an octave, in which the mean is matched


def start_pilot(film: Film, has_bounces: bool, is_open_ended: bool) -> None:
    pairs = _power_of_two(film.samples / (PILOT_SHARE_WITH_BOUNCES if has_bounces else PILOT_SHARE))
    film.pilots["goal"] = np.maximum(film.pilots["goal"], max(pairs, CAREFUL_PAIRS if is_open_ended else 1))


def refine_pilot(film: Film, light_samples: int | None, has_bounces: bool) -> None:
    """Look again where many samples seem to be due: most such pixels only lie beside an edge."""
    if not has_bounces and film.samples >= RMIN:
        levels = _plan(film, light_samples, has_bounces)[0]
        film.pilots["goal"] = np.maximum(film.pilots["goal"], np.exp2(levels) / REFINED_SHARE)


def allocate(film: Film, light_samples: int | None, has_bounces: bool) -> None:
    """Raise the goals to a mean of `film.samples`. Without `light_samples`, choose those too, once."""
    levels, film.pixels["light_samples"] = _plan(film, light_samples, has_bounces)
    film.pixels["goal"] = np.maximum(film.pixels["goal"], np.exp2(levels))


def by_team(values: np.ndarray, combine: np.ufunc) -> np.ndarray:
    return combine.reduceat(values, np.arange(0, len(values), TEAM)).repeat(TEAM)[: len(values)]


def _power_of_two(value: float) -> int:
    return 1 << max(int(np.log2(max(value, 1))), 0)


def _blurred(image: np.ndarray) -> np.ndarray:
    """By a tent over 3 × 3 pixels."""
    padded = np.pad(image, 1, "edge")
    rows = padded[:-2] + padded[2:] + 2 * padded[1:-1]
    return (rows[:, :-2] + rows[:, 2:] + 2 * rows[:, 1:-1]) / 16


def _widely_blurred(image: np.ndarray) -> np.ndarray:
    for _ in range(WIDE_BLURS):
        image = _blurred(image)
    return image


def _roughness(image: np.ndarray) -> np.ndarray:
    """How far each pixel is from the mean of its neighbours: the trace of an edge that its own few samples missed."""
    return (image - _blurred(image)) ** 2


@np.errstate(all="ignore")
def _plan(film: Film, light_samples: int | None, has_bounces: bool) -> tuple[np.ndarray, np.ndarray]:
    """log₂ of each pixel's camera rays, and its light samples."""
    pilots, pixels = film.pilots, film.pixels
    pairs = pilots["count"].astype(np.float32)
    colours = pilots["mean"][:, :3]
    brightness = film.shaped(np.sqrt(np.einsum("ij,ij->i", colours, colours)))
    within = film.shaped(pilots["light_spread"] / pairs)
    between = film.shaped(pilots["spread"] / np.maximum(pairs - 1, 1))
    c = np.pad(film.shaped(pilots["corner"][:, :3]), ((0, 1), (0, 1), (0, 0)), "edge")
    four = np.stack([c[:-1, :-1], c[1:, :-1], c[:-1, 1:], c[1:, 1:]])
    corners = four.var(axis=0).sum(axis=-1)
    w = np.pad(within, ((0, 1), (0, 1)), "edge")
    w = (w[:-1, :-1] + w[1:, :-1] + w[:-1, 1:] + w[1:, 1:]) / 4
    corners = np.maximum(corners - CN * w, 0)
    corners = CW * (corners + SOFT * _blurred(corners))
    if has_bounces:
        colours = colours + pilots["bounced"][:, :3]
    reference = film.shaped(reference_squares(colours))
    own, near = between - NOISE_SHARE * within, corners
    trust = film.shaped((pairs - 1) / (pairs - 1 + np.float32(DOUBT)))
    if has_bounces:
        reference = _blurred(reference)
    edge = (trust * np.maximum(own, 0) + (1 - trust) * np.maximum(near, 0)) / reference
    if pairs.min() >= CAREFUL_PAIRS:
        edge += REACH * _widely_blurred(edge)
    for _ in range(BLURS):
        within = _blurred(within)
    shadow = within / reference * (PILOT_LIGHT_SAMPLES**RATE / (1 - 2**-RATE))
    if has_bounces:
        # Bounced light varies slowly and its few samples wildly, so they are pooled widely.
        bounced = _widely_blurred(np.sqrt(film.shaped(pilots["bounce_spread"] / pairs) / reference)) ** 2
        edge += bounced * (BOUNCE_WEIGHT * film.samples**EXPONENT)
    edge, shadow = film.listed(edge.astype(np.float32)), film.listed(shadow.astype(np.float32))
    edge, shadow = np.fmin(np.fmax(edge, 1e-9), 1e12), np.fmin(np.fmax(shadow, 0), 1e12)
    path_cost = PATH_COST + film.listed(_blurred(film.shaped(pilots["path_work"] / (2 * pairs))))
    light_cost = LIGHT_SAMPLE_COST + film.listed(
        _blurred(film.shaped(pilots["light_work"] / (2 * pairs * PILOT_LIGHT_SAMPLES)))
    )

    choose = not light_samples and not pixels["light_samples"][0]
    if choose:
        per_ray = np.clip((shadow * path_cost / (edge * light_cost)) ** np.float32(EXPONENT), 1, MOST_LIGHT_SAMPLES)
    else:
        per_ray = np.maximum(pixels["light_samples"], light_samples or 1).astype(np.float32)
    octaves = np.float32(EXPONENT) * np.log2(
        (edge + shadow / (per_ray * np.sqrt(per_ray))) / (path_cost + per_ray * light_cost)
    )
    turns = np.arange(len(octaves), dtype=np.int32)
    if film.has_teams:
        usual = np.log2(by_team(np.exp2(-octaves), np.add) / by_team(np.ones_like(octaves), np.add)) * -1
        octaves, turns = np.where(octaves > usual + APART, octaves, usual), turns // TEAM
    levels, shift = _levels(octaves, turns, film.samples, FEWEST_WITH_BOUNCES if has_bounces else FEWEST)
    if choose:
        wanted = np.float32(EXPONENT) * np.log2(shadow / light_cost + np.float32(1e-30)) + np.float32(shift)
        per_ray = np.exp2(np.clip(np.floor(wanted) - levels, 0, np.log2(MOST_LIGHT_SAMPLES)))
    return levels, per_ray


def _levels(octaves: np.ndarray, turns: np.ndarray, mean: float, least_share: int) -> tuple[np.ndarray, float]:
    """floor(octaves + shift) within the limits, with the shift that gives 2^levels this mean."""
    fewest = min(max(_power_of_two(mean / least_share), 2), _power_of_two(mean / 2))
    lowest, highest = np.log2(fewest), min(np.floor(np.log2(mean * MOST)), 30)
    # A little dither lets equal pixels fall on both sides of a step.
    fine = np.floor(octaves * _FINE).astype(np.int32) + (turns * 11 & 15)
    base = int(fine.min())
    tally = np.bincount(fine - base)
    steps = np.arange(len(tally)) + base
    low, high = int(lowest * _FINE) - int(steps[-1]), int(highest * _FINE) - base
    while high - low > 1:
        middle = (low + high) // 2
        total = (tally * np.exp2(np.clip((steps + middle) // _FINE, lowest, highest))).sum()
        low, high = (middle, high) if total <= mean * len(octaves) else (low, middle)
    return np.clip((fine + low) // _FINE, lowest, highest).astype(np.float32), low / _FINE
