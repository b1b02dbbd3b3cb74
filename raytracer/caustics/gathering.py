"""Answer a receiver's query: choose among the candidates of its leaf, and solve each for a point of its light."""

from typing import Annotated

from brdf.lanes import emitted
from rayjit.language import Pointer, Struct, Vec, inline, local, maximum, noinline, splat, store, view
from rayjit.vectors import dot, frame_around, lane_max, lane_sum, length, normalize, to_world, vec
from raytracer.caustics.chains import determinant, is_unblocked
from raytracer.caustics.guide import Guide
from raytracer.caustics.newton import Root, are_same, no_root
from raytracer.caustics.roots import (
    Search,
    choose_light,
    next_uniform,
    owner_of,
    predicted_root,
    random_root,
    seed_of,
    start_search,
    starts_to_find_again,
)
from raytracer.caustics.seeds import predicted, predicted_view
from raytracer.caustics.sources import fading, source_from, source_point, sources_from
from raytracer.geometry.records import NOTHING
from raytracer.lights.records import BY_AREA, ENDLESS
from raytracer.sampling.sequences import Numbers, mixed, numbers, open_stream, point_of
from raytracer.sampling.warps import square_to_disk
from raytracer.shading.caustic_light import MOST_SOLVED, Query
from raytracer.shading.caustics import SOLVER, class_of, finder_of

SURE_WORTH = 0.5  # a chain that is expected to be worth this much is always solved
LEAST_CHANCE = 1 / 32  # shared among a leaf's candidates, however dim they are
# The chances of also trying a random start: beside a trusted prediction, a doubted one, and none.
TRUSTED, DOUBTED, UNGUIDED = 1 / 32, 1 / 4, 1 / 128
BEHIND = 1 / 8  # the chance of solving one that seems to come from well behind the receiver
TRIED_SOURCES = 16
_CHOICE, _SOURCE = range(2)  # dimensions


class _Draw(Struct):
    """A source of the light at hand."""

    numbers: Annotated[Pointer[Vec], 3]
    factor: float


class _Tried(Struct):
    u: Annotated[Pointer[float], TRIED_SOURCES]
    v: Annotated[Pointer[float], TRIED_SOURCES]
    w: Annotated[Pointer[float], TRIED_SOURCES]
    weights: Annotated[Pointer[float], TRIED_SOURCES]


@inline
def _numbers_of(draw: _Draw) -> Numbers:
    return Numbers(draw.numbers[0], draw.numbers[1], draw.numbers[2])


@inline
def _resample(query: Query, search: Search, draw: _Draw, viewpoint: Vec, u: float) -> None:
    """Of several sources, choose one by what it sends to `viewpoint`: half of a tube sends nothing."""
    light = search.ends.light
    tried = local(_Tried)
    stream = open_stream(query.sampler, query.dimension + _SOURCE, TRIED_SOURCES * query.samples)
    total = 0.0
    for quad in range(TRIED_SOURCES >> 2):
        drawn = numbers(query.sampler, stream, TRIED_SOURCES * query.sample + 4 * quad, light.dimensions)
        weights = maximum(sources_from(query.setup, light, viewpoint, BY_AREA, drawn).weight, 0.0)
        store(tried.u + 4 * quad, drawn.u)
        store(tried.v + 4 * quad, drawn.v)
        store(tried.w + 4 * quad, drawn.w)
        store(tried.weights + 4 * quad, weights)
        total += lane_sum(weights)
    # The chain may leave the light another way than the seed did, so every source keeps a chance.
    floor = 0.1 * total / float(TRIED_SOURCES) if 0.0 < total < 1e37 else 1.0
    total += floor * float(TRIED_SOURCES)
    left = u * total
    chosen = 0
    while chosen < TRIED_SOURCES - 1 and left >= tried.weights[chosen] + floor:
        left -= tried.weights[chosen] + floor
        chosen += 1
    draw.numbers[0], draw.numbers[1] = splat(tried.u[chosen]), splat(tried.v[chosen])
    draw.numbers[2] = splat(tried.w[chosen])
    draw.factor = total / (float(TRIED_SOURCES) * (tried.weights[chosen] + floor))


@noinline
def _draw_source(query: Query, search: Search, draw: _Draw, viewpoint: Vec, u: float) -> None:
    light = search.ends.light
    draw.factor = 1.0
    draw.numbers[0] = draw.numbers[1] = draw.numbers[2] = splat(0.5)
    shines_alike = light.is_flat or light.is_globe or light.is_distant or light.dimensions != 2 or light.grid[0] > 0
    if not shines_alike:
        _resample(query, search, draw, viewpoint, u)
    elif light.dimensions:
        stream = open_stream(query.sampler, query.dimension + _SOURCE, query.samples)
        drawn = numbers(query.sampler, stream, query.sample, light.dimensions)
        draw.numbers[0], draw.numbers[1], draw.numbers[2] = drawn.u, drawn.v, drawn.w
    ends = search.ends
    ends.is_globe = light.is_globe and not (light.grid[0] or light.is_tinted)
    if not ends.is_globe:
        ends.source = source_point(query.setup, light, _numbers_of(draw))
        return
    x, y = square_to_disk(draw.numbers[0], draw.numbers[1])
    ends.on_disk = vec(x.x, y.x, 0.0) * light.half.x
    ends.disk_axis = normalize(light.centre - viewpoint)
    ends.source = light.centre + to_world(frame_around(ends.disk_axis), ends.on_disk)


@inline
def _intensity(query: Query, search: Search, draw: _Draw) -> Vec:
    """Along the chain that the search holds."""
    light = search.ends.light
    origin = search.chain.last_origin
    if not search.ends.is_globe:
        return source_from(query.setup, light, origin, BY_AREA, _numbers_of(draw), query.lanes).intensity * draw.factor
    return emitted(light.colour, query.lanes) * (
        light.strength if length(origin - light.centre) > light.half.x else 0.0
    )


@noinline
def _irradiance(query: Query, search: Search, draw: _Draw, root: Root, owner: int) -> Vec:
    """Head-on, by the chain that the search holds; 0 unless it is the solver's to count, and this owner's."""
    ends = search.ends
    chain = search.chain
    if root.doubt < 0.0 or dot(root.direction, query.normal) <= 0.0:
        return splat(0.0)
    caustics = query.setup.settings.caustics
    if finder_of(caustics, ends.light, class_of(chain.hash, search.light), query.meets_light_paths) != SOLVER:
        return splat(0.0)
    if owner_of(search, chain.code, root.direction, chain.source) != owner:
        return splat(0.0)
    intensity = _intensity(query, search, draw)
    if not (lane_max(abs(intensity)) > 0.0 and is_unblocked(ends, chain)):
        return splat(0.0)
    return intensity * chain.weight * (fading(ends.light, chain.length) / abs(determinant(chain)))


@inline
def _add_arrival(query: Query, search: Search, root: Root, irradiance: Vec) -> None:
    arrival = query.arrivals[query.count]
    arrival.direction = root.direction
    arrival.irradiance = irradiance
    arrival.layer = search.ends.light.layer
    query.count += 1 if lane_max(abs(irradiance)) != 0.0 else 0


@noinline
def _try_random_start(
    query: Query, search: Search, draw: _Draw, candidate: int, known: Root, chance: float, worth: float
) -> None:
    """For a chain other than the `known` one. `chance` is that of getting here."""
    root = random_root(search, candidate)
    if are_same(root, known):
        return
    irradiance = _irradiance(query, search, draw, root, candidate) / chance
    # Finding it again is slow, so dim chains play roulette first.
    survival = min(lane_max(abs(irradiance)) * worth, 1.0)
    if next_uniform(search) < survival:
        starts = starts_to_find_again(search, candidate, root, search.chain.code)
        _add_arrival(query, search, root, irradiance * (float(starts) / survival))


@inline
def _add_candidate(query: Query, search: Search, candidate: int, chance: float, worth: float, u: float) -> None:
    seed = seed_of(search, candidate)
    if dot(predicted(seed, query.origin, seed.source), query.normal) < -0.5:
        if next_uniform(search) >= BEHIND:
            return
        chance *= BEHIND
    draw = local(_Draw)
    choose_light(search, seed.light)
    _draw_source(query, search, draw, predicted_view(seed, query.origin), u)
    root = predicted_root(search, candidate)
    _add_arrival(query, search, root, _irradiance(query, search, draw, root, candidate) / chance)
    is_trusted = seed.is_flat or (candidate < search.tame_count and root.doubt >= 0.0)
    again = TRUSTED if is_trusted else DOUBTED
    if next_uniform(search) < again:
        _try_random_start(query, search, draw, candidate, root, chance * again, worth)


@inline
def _add_unguided(query: Query, search: Search, worth: float, u: float) -> None:
    """For chains whose light and turns no candidate has."""
    lights = search.guide.light_count
    choose_light(search, min(int(next_uniform(search) * float(lights)), lights - 1))
    light = search.ends.light
    if light.is_sky or light.bound >= ENDLESS:
        return
    draw = local(_Draw)
    _draw_source(query, search, draw, query.origin, u)
    _try_random_start(query, search, draw, NOTHING, no_root(), UNGUIDED / float(lights), worth)


@inline
def _add_some(query: Query, search: Search, first: int, end: int, worth: float, u: float, v: float) -> float:
    """Systematic sampling: their chances lie end to end, and those are chosen that hold u plus a whole number.

    Returns the u for those that follow.
    """
    least = LEAST_CHANCE / float(max(search.count, 1))
    for i in range(first, end):
        candidate = search.candidates[i]
        all_chances = candidate.remaining * worth + least * float(end - i)
        if u >= all_chances:
            return u - all_chances
        chance = min(candidate.irradiance * worth + least, 1.0)
        u -= chance
        if u < 0.0:
            u += 1.0
            _add_candidate(query, search, i, chance, worth, v)
    return u


@noinline
def gather(query: Query) -> None:
    search = local(Search)
    guide = view(Guide, query.setup.settings.caustics.guide)
    start_search(search, guide, query.origin, query.meets_light_paths)
    search.ends.setup = query.setup
    search.ends.media = query.media
    search.ends.lanes = query.lanes
    search.key = mixed(mixed(query.sampler.seed, query.sampler.index), query.dimension + query.sample)
    query.count = 0
    total = search.candidates[0].remaining if search.tame_count else 0.0
    total += search.candidates[search.tame_count].remaining if search.count > search.tame_count else 0.0
    worth = min(query.worth / SURE_WORTH, (float(MOST_SOLVED) - 2.0 * LEAST_CHANCE) / max(total, 1e-30))
    if search.count:
        choices = open_stream(query.sampler, query.dimension + _CHOICE, query.samples)
        u, v = point_of(query.sampler, choices, query.sample)
        for part in range(2):
            first, end = (0, search.tame_count) if part == 0 else (search.tame_count, search.count)
            u = _add_some(query, search, first, end, worth, u, v)
    if next_uniform(search) < UNGUIDED:
        _add_unguided(query, search, worth, next_uniform(search))
    query.work += search.ends.rays
