"""Answer a receiver's query: choose among the candidates of its leaf, and solve each for a point of its light."""

from rayjit.language import Vec, inline, local, noinline, splat, view
from rayjit.vectors import dot, lane_max
from raytracer.caustics.chains import determinant, is_unblocked, measure_miss, turn_by
from raytracer.caustics.draws import AIM, CHOICE, Draw, draw_source, drawn_source, met_source
from raytracer.caustics.guide import Guide, choose_code, is_listed
from raytracer.caustics.newton import Root, are_same, no_root
from raytracer.caustics.roots import (
    Search,
    choose_light,
    key_of_chain,
    next_uniform,
    owner_of,
    predicted_root,
    random_root,
    seed_of,
    start_search,
    starts_to_find_again,
)
from raytracer.caustics.seeds import predicted, predicted_view
from raytracer.caustics.sources import Source, fading
from raytracer.geometry.records import NOTHING
from raytracer.lights.records import ENDLESS, is_met_by_rays
from raytracer.sampling.cones import Cone, cone_density, cone_to, sample_cone
from raytracer.sampling.sequences import mixed, open_stream, point_of
from raytracer.shading.caustic_light import MOST_ARRIVALS, MOST_SOLVED, Query
from raytracer.shading.caustics import SOLVER, class_of, finder_of

SURE_WORTH = 0.5  # a chain that is expected to be worth this much is always solved
LEAST_CHANCE, CAREFUL_LEAST_CHANCE = 1 / 32, 3 / 4  # shared among a leaf's candidates, however dim they are
# The chances of also trying a random start: beside a trusted prediction, a doubted one, and none.
TRUSTED, DOUBTED, UNGUIDED = 1 / 32, 1 / 4, 1 / 128
CAREFUL = 1 / 8  # the least of those where there is no picture to judge by, as at meters
USUAL_STARTS = 128.0  # to find an unguided chain again, and so about what it will be multiplied by
FREE_TURNS = 1 / 8  # the share of unguided searches that take turns at random
BEHIND = 1 / 8  # the chance of solving one that seems to come from well behind the receiver


@inline
def _chance_to_try(query: Query, usual: float) -> float:
    return usual if query.setup.settings.caustics.level > 0.0 else max(usual, CAREFUL)


@inline
def _least_chance(query: Query) -> float:
    return LEAST_CHANCE if query.setup.settings.caustics.level > 0.0 else CAREFUL_LEAST_CHANCE


@inline
def _cone_of(search: Search, candidate: int) -> Cone:
    """Around its first mirror or glass, if rays are aimed there too; else one of no depth.

    Near a focus, a small part of the light fills the whole optic. Few drawn sources lie in that part, but every ray
    ends on it. So the two methods share the light, by the power heuristic.
    """
    light = search.ends.light
    if candidate < search.tame_count or not is_met_by_rays(light) or seed_of(search, candidate).is_flat:
        return Cone(splat(0.0), 0.0)
    return cone_to(search.guide.balls[seed_of(search, candidate).first_instance], search.ends.origin)


@noinline
def _is_to_count(query: Query, search: Search, direction: Vec, owner: int) -> bool:
    """Whether the chain that the search holds is the solver's, and this candidate's."""
    chain = search.chain
    chain_class = class_of(chain.hash, search.light)
    if finder_of(query.setup.settings.caustics, search.ends.light, chain_class, query.meets_light_paths) != SOLVER:
        return False
    return (
        dot(direction, query.normal) > 0.0 and owner_of(search, key_of_chain(search), direction, chain.source) == owner
    )


@noinline
def _irradiance_from(search: Search, source: Source, owner: int, is_aimed: bool) -> Vec:
    """Head-on, by the chain that the search holds, over the density of the method that found it."""
    chain = search.chain
    chain.source = source.point
    if not (lane_max(abs(source.intensity)) > 0.0 and is_unblocked(search.ends, chain)):
        return splat(0.0)
    area = abs(determinant(chain))
    cone = _cone_of(search, owner)
    ratio = cone_density(cone, chain.direction) * source.area / area if cone.depth > 0.0 else 0.0
    share = (ratio if is_aimed else 1.0) / (1.0 + ratio * ratio)
    return source.intensity * chain.weight * (share * fading(search.ends.light, chain.length) / area)


@inline
def _irradiance(query: Query, search: Search, draw: Draw, root: Root, owner: int) -> Vec:
    if root.doubt < 0.0 or not _is_to_count(query, search, root.direction, owner):
        return splat(0.0)
    return _irradiance_from(search, drawn_source(search.ends, search.chain, draw), owner, False)


@inline
def _add_arrival(query: Query, search: Search, direction: Vec, irradiance: Vec) -> None:
    if lane_max(abs(irradiance)) != 0.0 and query.count < MOST_ARRIVALS:
        arrival = query.arrivals[query.count]
        arrival.direction = direction
        arrival.irradiance = irradiance
        arrival.light = search.ends.light
        query.count += 1


@noinline
def _try_random_start(
    query: Query, search: Search, draw: Draw, candidate: int, known: Root, chance: float, worth: float
) -> None:
    """For a chain other than the `known` one. `chance` is that of getting here."""
    root = random_root(search, candidate)
    if are_same(root, known):
        return
    if candidate == NOTHING and search.listed == NOTHING and is_listed(search.guide, search.chain.code):
        return  # the search with those very turns counts it
    irradiance = _irradiance(query, search, draw, root, candidate) / chance
    # Finding it again is slow, so dim chains play roulette first.
    survival = min(lane_max(abs(irradiance)) * worth * (USUAL_STARTS if candidate == NOTHING else 1.0), 1.0)
    if next_uniform(search) < survival:
        starts = starts_to_find_again(search, candidate, root, search.chain.code)
        _add_arrival(query, search, root.direction, irradiance * (float(starts) / survival))


@noinline
def _try_aimed_ray(query: Query, search: Search, candidate: int, cone: Cone, chance: float) -> None:
    ends = search.ends
    chain = search.chain
    u, v = point_of(query.sampler, open_stream(query.sampler, query.dimension + AIM, query.samples), query.sample)
    direction = sample_cone(cone, u, v)
    code = seed_of(search, candidate).code
    if not turn_by(ends, chain, direction, code, 0):
        return
    source = met_source(ends, chain, next_uniform(search))
    if not (lane_max(abs(source.intensity)) > 0.0 and measure_miss(ends, chain)):
        return
    if _is_to_count(query, search, direction, candidate):
        source = Source(chain.source, source.intensity, source.area)
        _add_arrival(query, search, direction, _irradiance_from(search, source, candidate, True) / chance)


@inline
def _add_candidate(query: Query, search: Search, candidate: int, chance: float, worth: float, u: float) -> None:
    seed = seed_of(search, candidate)
    if dot(predicted(seed, query.origin, seed.source), query.normal) < -0.5:
        if next_uniform(search) >= BEHIND:
            return
        chance *= BEHIND
    draw = local(Draw)
    choose_light(search, seed.light)
    draw_source(query, search.ends, draw, predicted_view(seed, query.origin), u)
    root = predicted_root(search, candidate)
    _add_arrival(query, search, root.direction, _irradiance(query, search, draw, root, candidate) / chance)
    is_trusted = seed.is_flat or (candidate < search.tame_count and root.doubt >= 0.0)
    again = _chance_to_try(query, TRUSTED if is_trusted else DOUBTED)
    if next_uniform(search) < again:
        _try_random_start(query, search, draw, candidate, root, chance * again, worth)
    cone = _cone_of(search, candidate)
    if cone.depth > 0.0:
        _try_aimed_ray(query, search, candidate, cone, chance)


@inline
def _add_unguided(query: Query, search: Search, worth: float, u: float) -> None:
    """For chains whose class and turns no candidate has, as among facing mirrors, which make thousands.

    Most searches are told their turns. By chance alone they would hardly ever take a long run of them twice.
    """
    lights = search.guide.light_count
    choose_light(search, min(int(next_uniform(search) * float(lights)), lights - 1))
    light = search.ends.light
    if light.is_sky or light.bound >= ENDLESS:
        return
    draw = local(Draw)
    draw_source(query, search.ends, draw, query.origin, u)
    search.listed = NOTHING
    chance = FREE_TURNS if search.guide.code_count else 1.0
    if next_uniform(search) >= chance:
        search.listed = choose_code(search.guide, next_uniform(search))
        chance = (1.0 - FREE_TURNS) * (
            search.guide.codes[search.listed + 1].bound - search.guide.codes[search.listed].bound
        )
    chance *= _chance_to_try(query, UNGUIDED) / float(lights)
    _try_random_start(query, search, draw, NOTHING, no_root(), chance, worth)


@inline
def _add_some(query: Query, search: Search, first: int, end: int, worth: float, u: float, v: float) -> float:
    """Systematic sampling: their chances lie end to end, and those are chosen that hold u plus a whole number.

    Returns the u for those that follow.
    """
    least = _least_chance(query) / float(max(search.count, 1))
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
    worth = min(query.worth / SURE_WORTH, (float(MOST_SOLVED) - 1.1 * _least_chance(query)) / max(total, 1e-30))
    if search.count:
        choices = open_stream(query.sampler, query.dimension + CHOICE, query.samples)
        u, v = point_of(query.sampler, choices, query.sample)
        for part in range(2):
            first, end = (0, search.tame_count) if part == 0 else (search.tame_count, search.count)
            u = _add_some(query, search, first, end, worth, u, v)
    if next_uniform(search) < _chance_to_try(query, UNGUIDED):
        _add_unguided(query, search, worth, next_uniform(search))
    query.work += search.ends.rays
