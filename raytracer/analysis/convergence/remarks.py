"""Why a slope differs from theory, in a sentence."""

from raytracer.analysis import sampling
from raytracer.analysis.convergence.distances import Distances
from raytracer.analysis.convergence.limit import Limit
from raytracer.analysis.convergence.pictures import PictureRate, Shrinking
from raytracer.analysis.convergence.probing import PENUMBRA, UNSHADOWED
from raytracer.analysis.convergence.rates import Rate
from raytracer.analysis.reference.materials import is_spectral
from raytracer.analysis.statistics import Slope
from raytracer.analysis.wording import percent
from raytracer.scene.loading import Scene

_NOTABLE = 0.05  # beyond a slope's own margin
_WHERE = {UNSHADOWED: "unshadowed", PENUMBRA: "in a penumbra"}


def _differs(slope: Slope | None, theory: float) -> bool:
    return slope is not None and abs(slope.value - theory) > slope.margin + _NOTABLE


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0:+.2f}".replace("-", "−")


def _why_steeper(scene: Scene, rate: Rate) -> str:
    if sampling.has_indirect_light(scene):
        return "theory promises only −1/2 for whole paths, but evenly spread points still help with the first bounce"
    if rate.method.sampler == "random":
        return "independent points allow no other slope, so this is chance; more `--replicates` will settle it"
    if rate.group == PENUMBRA:
        return (
            "the shadow's edge probably runs along the rows of points, or the smooth part's error still leads at "
            "these counts"
        )
    if rate.method.sampler == "grid":
        return "the leading error of the midpoint rule nearly cancels at these probes"
    return "the first counts are too few to resolve the light, and the error drops quickly once they do"


def _why_shallower(scene: Scene, rate: Rate) -> str:
    assert rate.slope is not None
    if sampling.has_indirect_light(scene):
        return "rare, bright paths are found only at the larger counts"
    if rate.method.sampler == "random":
        return "rare, bright samples, as from a highlight or a very near light, are found only at the larger counts"
    if is_spectral(scene):
        return "each sample also picks wavelengths, which adds a dimension"
    if len(scene.description.lights) > 8:
        return "each sample also picks one of the lights, and that choice acts as an edge"
    if rate.method.sampler == "grid":
        return "a grid's error is no average over chance: it jumps as whole rows cross an edge, or the light's own rim"
    if rate.group == PENUMBRA:
        return "the shadow's outline is intricate, or hides so thin a part that few cells resolve it yet"
    if rate.method.sampler == "sobol" and rate.slope.value < -1.15:
        return "theory leaves out a factor of log N, which flattens the curve at these counts"
    return (
        "something acts as an edge: the horizon, a spot's rim, a sharp highlight, or a seam where a square is mapped "
        "onto the light"
    )


def on_rates(scene: Scene, rates: list[Rate]) -> list[str]:
    """Curves that differ for one reason share a sentence."""
    by_reason: dict[str, list[str]] = {}
    for rate in rates:
        if rate.slope and _differs(rate.slope, rate.theory):
            is_steeper = rate.slope.value < rate.theory
            reason = (
                f"Steeper than theory%s: {_why_steeper(scene, rate)}."
                if is_steeper
                else f"Shallower than theory%s: {_why_shallower(scene, rate)}."
            )
            by_reason.setdefault(reason, []).append(f"{rate.method}, {_WHERE[rate.group]}")
    return [reason % f" ({'; '.join(curves)})" for reason, curves in by_reason.items()]


def on_limit(limit: Limit) -> list[str]:
    if limit.slope is None or not _differs(limit.slope, limit.theory):
        return []
    if limit.slope.value > limit.theory:
        return [
            "That is steeper than theory because the leading term nearly cancels at these probes, and the next "
            "one shows."
        ]
    return [
        "That is shallower than theory because a kink lies across the light, such as the horizon, a spot's rim "
        "or a table's node, or because a highlight is narrower than the light."
    ]


def on_picture(rate: PictureRate) -> list[str]:
    first, last = rate.rms[[0, -1]]
    fall = (
        f"The whole picture's error falls from {percent(first)} to {percent(last)} over {rate.counts[0]} to "
        f"{rate.counts[-1]} samples"
    )
    if rate.slope is None:
        return [f"{fall}, too near the exact picture's own error to fit a slope."]
    why = (
        "between −1/2 for chance and −3/4 for an edge, since each sample picks a place in its pixel as well as on "
        "the light"
    )
    if rate.slope.value < -0.75 - rate.slope.margin:
        why = "steeper than an edge's −3/4, since few pixels hold an edge or a penumbra"
    elif rate.slope.value > -0.5 + rate.slope.margin:
        why = "shallower than the −1/2 of chance, since rare, bright samples are found only at the larger counts"
    return [f"{fall}. Its slope is {rate.slope}: {why}.", *rate.exact.notes()]


def on_shrinking(shrinking: Shrinking) -> list[str]:
    first, last = shrinking.rms[[0, -1]]
    fall = (
        f"`{shrinking.light}` differs from its point source's picture by {percent(first)}, and at "
        f"1/{1 / shrinking.scales[-1]:g} of its size by {percent(last)}"
    )
    if shrinking.slope is None:
        return [f"{fall}."]
    why = "near the +2 of a single meter"
    if shrinking.slope.value < 1.7 and shrinking.has_penumbra:
        why = (
            "not +2, because a penumbra narrows without growing fainter. That alone gives +1/2, until it is thinner "
            "than a pixel"
        )
    elif shrinking.slope.value < 1.7:
        why = "not +2, because the light is large beside its distance or a highlight's width, or is lopsided"
    return [f"{fall}. The slope is {shrinking.slope}, {why}."]


def on_distances(curve: Distances) -> list[str]:
    name = f"`{curve.light}`"
    if not curve.is_inverse_square:
        return [f"{name} has a `falloff` of its own, so it leaves the 1/r² line at every distance."]
    if curve.obeys_law_throughout:
        return [f"{name} follows 1/r² right up to its surface, as any round light does."]
    near, far = curve.slopes[[0, -1]]
    why = "a long light falls off as 1/r, since each step back brings more of its length into view"
    if near > -0.5:
        why = "a wide light fills the meter's view, and stepping back changes little"
    elif near < -1.5:
        why = "the light's near side counts for more than its centre"
    verdict = "as 1/r² says" if abs(far + 2) < _NOTABLE else "where 1/r² says −2"
    return [f"{name}: the slope is {_signed(far)} far off, {verdict}. Close up it is {_signed(near)}: there {why}."]
