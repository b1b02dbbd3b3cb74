"""Find the chains that one of a leaf's candidates owns.

Of the candidates with a chain's class and turns, the one whose prediction is nearest owns it. So no chain is counted
twice. Its owner's prediction nearly always leads Newton's method to it. Any other chain is found from random starts,
and weighed by the number of starts that it takes to find it again (Zeltner, Georgiev and Jakob 2020). So the guide
decides the noise, and never the mean.
"""

from rayjit.language import Int32, Pointer, Ref, Struct, Vec, inline, noinline, power
from rayjit.vectors import frame_around, length, mix, normalize, polar, to_world, vec
from raytracer.caustics.chains import ANY_TURNS, Chain, Ends, follow
from raytracer.caustics.guide import Candidate, Guide, leaf_at
from raytracer.caustics.newton import Root, are_same, no_root, solve
from raytracer.caustics.photons import point_on
from raytracer.caustics.seeds import Seed, key_of, predicted
from raytracer.geometry.records import NOTHING
from raytracer.sampling.sequences import mixed, uniform
from raytracer.shading.caustics import class_of

MOST_STARTS = 8192  # a chain that takes more to find again counts for this many
_FLAT_RETREAT = 0.1


class Search(Struct):
    guide: Ref[Guide]
    candidates: Pointer[Candidate]
    count: Int32
    tame_count: Int32
    light: Int32
    key: int  # of its random numbers
    listed: int  # with no candidate: the place of its turns in the guide's `codes`, or NOTHING for any turns
    ends: Ends
    chain: Chain


@inline
def start_search(search: Search, guide: Guide, origin: Vec, is_tame_only: bool) -> None:
    leaf = leaf_at(guide, origin)
    search.guide = guide
    search.candidates = guide.candidates + leaf.first
    search.count = leaf.tame_count if is_tame_only else leaf.count
    search.tame_count = leaf.tame_count
    search.ends.origin = origin
    search.ends.rays = 0


@inline
def choose_light(search: Search, index: int) -> None:
    search.light = index
    search.ends.is_globe = False
    search.ends.light = search.ends.setup.scene.lights.items[index]


@inline
def seed_of(search: Search, candidate: int) -> Seed:
    return search.guide.seeds[search.candidates[candidate].seed]


@inline
def next_uniform(search: Search) -> float:
    search.key = mixed(search.key, 1)
    return uniform(search.key, 0)


@noinline
def owner_of(search: Search, key: int, direction: Vec, source: Vec) -> int:
    """A candidate, or NOTHING. A dim one is seldom chosen, so it must predict far better to own a chain.

    Each flat facet needs its own, though, however seldom its light gets here.
    """
    owner = NOTHING
    least = 0.0
    for i in range(search.count):
        candidate = search.candidates[i]
        if candidate.key == key:
            seed = seed_of(search, i)
            error = length(predicted(seed, search.ends.origin, source) - direction) + 1e-6
            error /= max(seed.irradiance if seed.is_flat else candidate.irradiance, 1e-30)
            if owner == NOTHING or error < least:
                least = error
                owner = i
    return owner


@inline
def key_of_chain(search: Search) -> int:
    return key_of(class_of(search.chain.hash, search.light), search.chain.code)


@noinline
def predicted_root(search: Search, candidate: int) -> Root:
    """Leaves its chain in the search."""
    seed = seed_of(search, candidate)
    ends = search.ends
    direction = predicted(seed, ends.origin, ends.source)
    if follow(ends, search.chain, direction, seed.code, 0) and search.chain.facets == seed.facets:
        return solve(ends, search.chain)
    # A prediction may just miss the rim of a facet or a ball, so try again nearer to where the seed itself met it.
    direction = mix(direction, normalize(seed.first_vertex - ends.origin), _FLAT_RETREAT if seed.is_flat else 1.0)
    if follow(ends, search.chain, normalize(direction), seed.code, 0):
        return solve(ends, search.chain)
    return no_root()


@inline
def _any_optic(search: Search) -> Vec:
    """The direction to a point of the box around one."""
    guide = search.guide
    optic = min(int(next_uniform(search) * float(guide.optic_count)), guide.optic_count - 1)
    first = guide.first_faces[optic]
    count = guide.first_faces[optic + 1] - first
    face = guide.faces[first + min(int(next_uniform(search) * float(count)), count - 1)]
    return normalize(point_on(face, next_uniform(search), next_uniform(search))[0] - search.ends.origin)


@inline
def _near_prediction(search: Search, seed: Seed) -> Vec:
    """At any scale from the whole object down to a thousandth of it."""
    ends = search.ends
    to_vertex = seed.first_vertex - ends.origin
    size = search.guide.balls[seed.first_instance].w if seed.first_instance != NOTHING else 1.0
    widest = min(2.0 * size / length(to_vertex), 2.0)
    centre = predicted(seed, ends.origin, ends.source) if next_uniform(search) < 0.5 else normalize(to_vertex)
    aside = polar(0.0, next_uniform(search)) * (widest * power(1e-3, next_uniform(search)))
    return normalize(to_world(frame_around(centre), aside + vec(0.0, 0.0, 1.0)))


@inline
def _any_example(search: Search) -> Seed:
    guide = search.guide
    first = guide.codes[search.listed].first
    count = guide.codes[search.listed + 1].first - first
    return guide.seeds[guide.examples[first + min(int(next_uniform(search) * float(count)), count - 1)]]


@noinline
def random_root(search: Search, candidate: int) -> Root:
    """From a random start with the candidate's turns, or the search's own. Leaves its chain in the search."""
    code = ANY_TURNS
    direction = _any_optic(search)
    if candidate != NOTHING or search.listed != NOTHING:
        seed = _any_example(search) if candidate == NOTHING else seed_of(search, candidate)
        code = seed.code
        if next_uniform(search) >= (0.3 if candidate == NOTHING else 0.1):
            direction = _near_prediction(search, seed)
    if not follow(search.ends, search.chain, direction, code, mixed(search.key, 2)):
        return no_root()
    root = solve(search.ends, search.chain)
    # What is nearly a chain, just off a facet's rim, would be seldom found again and so count for very much.
    facets = search.chain.facets
    is_real = root.doubt >= 0.0 and follow(search.ends, search.chain, root.direction, search.chain.code, 0)
    return root if is_real and search.chain.facets == facets else no_root()


@inline
def starts_to_find_again(search: Search, candidate: int, root: Root, code: int) -> int:
    """On average, the reciprocal of the chance that `random_root` gives it."""
    for starts in range(1, MOST_STARTS):
        if are_same(random_root(search, candidate), root) and search.chain.code == code:
            return starts
    return MOST_STARTS
