"""Ask the guide about known chains: which of them its candidates lead to, and where lamps appear."""

from brdf.lanes import Wavelengths, use_rgb
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, copy, inline, local, noinline, with_lane
from rayjit.vectors import frame_around, length, vec
from raytracer.caustics.chains import turn_for
from raytracer.caustics.guide import LEAF, Candidate, Guide
from raytracer.caustics.newton import Root, are_same
from raytracer.caustics.roots import Search, choose_light, key_of_chain, owner_of, predicted_root, seed_of, start_search
from raytracer.caustics.seeds import Seed, closeness_of_image, key_of
from raytracer.geometry.records import NOTHING
from raytracer.shading.media import Media, find_media
from raytracer.shading.setup import Setup

_SEED_DOUBT = 2e-4
_WORTH_MERGING = 0.004  # a candidate's share of its leaf
_MOST_RIVALS = 4


class Trial(Struct):
    setup: Ref[Setup]
    guide: Ref[Guide]
    seeds: Pointer[Seed]  # which are not the guide's own
    count: int
    found: Pointer[bool]


class Merging(Struct):
    setup: Ref[Setup]
    guide: Ref[Guide]
    first: int  # of the nodes
    count: int


class LampImage(Struct):
    direction: Vec  # its fourth lane is the reciprocal of its apparent distance
    magnification: float  # the most radians that it spans for a unit of the source's size
    source: Int32


class Sighting(Struct):
    setup: Ref[Setup]
    guide: Ref[Guide]
    eye: Vec
    sources: Pointer[Vec]  # see `Source.point`
    lights: Pointer[Int32]  # of each
    count: int
    images: Pointer[LampImage]
    image_count: int
    capacity: int


class _Room(Struct):
    search: Search
    media: Media
    lanes: Wavelengths


@inline
def _stand_at(room: _Room, setup: Setup, guide: Guide, position: Vec) -> None:
    start_search(room.search, guide, position, False)
    use_rgb(room.lanes)
    find_media(setup.scene, room.media, position, setup.tracer)
    room.search.ends.setup = setup
    room.search.ends.media = room.media
    room.search.ends.lanes = room.lanes


@inline
def _stand_at_seed(room: _Room, setup: Setup, guide: Guide, seed: Seed) -> None:
    _stand_at(room, setup, guide, seed.position)
    choose_light(room.search, seed.light)
    room.search.ends.source = seed.source


@inline
def _leads_to(search: Search, candidate: int, seed: Seed) -> bool:
    return are_same(predicted_root(search, candidate), Root(seed.direction, _SEED_DOUBT))


@inline
def _stand_in_for(job: Merging, room: _Room, candidates: Pointer[Candidate], kept: int, seed: Seed) -> int:
    """One of the first candidates that leads to the seed's chain, or NOTHING."""
    rivals = 0
    for i in range(kept):
        if rivals < _MOST_RIVALS and job.guide.seeds[candidates[i].seed].branch == seed.branch:
            if not rivals:
                _stand_at_seed(room, job.setup, job.guide, seed)
                room.search.candidates = candidates
            if _leads_to(room.search, i, seed):
                return i
            rivals += 1
    return NOTHING


@noinline
def merge_candidates(job: Merging) -> None:
    """Near a focus, seeds of one chain predict each other badly and stay apart. Only one of them can own it."""
    room = local(_Room)
    for index in range(job.first, job.first + job.count):
        leaf = job.guide.nodes[index]
        if leaf.axis != LEAF:
            continue
        candidates = job.guide.candidates + leaf.first
        total = 0.0
        for i in range(leaf.count):
            total += candidates[i].irradiance
        kept = 0
        for i in range(leaf.count):
            seed = job.guide.seeds[candidates[i].seed]
            irradiance = candidates[i].irradiance
            other = NOTHING
            if not seed.is_flat and irradiance > _WORTH_MERGING * total:
                other = _stand_in_for(job, room, candidates, kept, seed)
            if other == NOTHING:
                copy(candidates[i], candidates[kept])
                kept += 1
            else:
                candidates[other].irradiance = length(vec(candidates[other].irradiance, irradiance, 0.0))
        leaf.count = kept


@noinline
def try_seeds(trial: Trial) -> None:
    room = local(_Room)
    search = room.search
    for i in range(trial.count):
        seed = trial.seeds[i]
        _stand_at_seed(room, trial.setup, trial.guide, seed)
        owner = owner_of(search, key_of(seed.chain_class, seed.code), seed.direction, seed.source)
        if owner != NOTHING:
            trial.found[i] = _leads_to(search, owner, seed)


@noinline
def find_images(job: Sighting) -> None:
    room = local(_Room)
    search = room.search
    chain = search.chain
    _stand_at(room, job.setup, job.guide, job.eye)
    for source in range(job.count):
        choose_light(search, job.lights[source])
        search.ends.source = job.sources[source]
        for candidate in range(search.count):
            if seed_of(search, candidate).light != search.light or job.image_count == job.capacity:
                continue
            root = predicted_root(search, candidate)
            if root.doubt < 0.0 or owner_of(search, key_of_chain(search), root.direction, chain.source) != candidate:
                continue
            frame = frame_around(chain.direction)
            image = job.images[job.image_count]
            image.direction = with_lane(root.direction, 3, closeness_of_image(chain))
            image.magnification = max(
                length(turn_for(chain, frame, 1.0, 0.0)), length(turn_for(chain, frame, 0.0, 1.0))
            )
            image.source = source
            job.image_count += 1
