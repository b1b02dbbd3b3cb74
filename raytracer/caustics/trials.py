"""Ask the guide about known chains: whether it leads to those that photons have found, and where lamps appear."""

from brdf.lanes import Wavelengths, use_rgb
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, inline, local, noinline, with_lane
from rayjit.vectors import frame_around, length
from raytracer.caustics.chains import turn_for
from raytracer.caustics.guide import Guide
from raytracer.caustics.newton import Root, are_same
from raytracer.caustics.roots import Search, choose_light, owner_of, predicted_root, seed_of, start_search
from raytracer.caustics.seeds import Seed, closeness_of_image
from raytracer.geometry.records import NOTHING
from raytracer.shading.media import Media, find_media
from raytracer.shading.setup import Setup

_SEED_DOUBT = 2e-4


class Trial(Struct):
    setup: Ref[Setup]
    guide: Ref[Guide]
    seeds: Pointer[Seed]  # which are not the guide's own
    count: int
    found: Pointer[bool]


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


@noinline
def try_seeds(trial: Trial) -> None:
    room = local(_Room)
    search = room.search
    for i in range(trial.count):
        seed = trial.seeds[i]
        _stand_at(room, trial.setup, trial.guide, seed.position)
        choose_light(search, seed.light)
        search.ends.source = seed.source
        owner = owner_of(search, seed.code, seed.direction, seed.source)
        if owner != NOTHING:
            trial.found[i] = are_same(predicted_root(search, owner), Root(seed.direction, _SEED_DOUBT))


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
            if root.doubt < 0.0 or owner_of(search, chain.code, root.direction, chain.source) != candidate:
                continue
            frame = frame_around(chain.direction)
            image = job.images[job.image_count]
            image.direction = with_lane(root.direction, 3, closeness_of_image(chain))
            image.magnification = max(
                length(turn_for(chain, frame, 1.0, 0.0)), length(turn_for(chain, frame, 0.0, 1.0))
            )
            image.source = source
            job.image_count += 1
