"""A shading point's share of the light that comes by mirrors and glass.

The solver is compiled on its own, so that scenes without them never wait for it.
"""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.lanes import Wavelengths
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, address, call, inline, local, noinline
from rayjit.vectors import frame_around, lane_max, to_local
from raytracer.lights.records import Light
from raytracer.sampling import dimensions
from raytracer.sampling.sequences import Sampler
from raytracer.shading.caustics import BOUNCES, class_of, finder_of, is_left_to_highlight
from raytracer.shading.deposits import deposit
from raytracer.shading.media import Media
from raytracer.shading.point import ShadingPoint, local_frame, set_frame
from raytracer.shading.setup import Setup

SOLVE = 0  # the first of the solver's orders
MOST_SOLVED = 4  # candidates for one query; each may bring three chains, and one more may come unguided
MOST_ARRIVALS = 3 * MOST_SOLVED + 2
_FACET_PEAK = 1e3  # about how much more of a lamp's light frosted glass may pass on than a white surface does
LIGHT_SAMPLES_PER_CHAIN = 4


class Arrival(Struct):
    direction: Vec  # towards it
    irradiance: Vec  # head-on
    light: Ref[Light]


class Query(Struct):
    """A receiver's question to the solver, and the answer."""

    setup: Ref[Setup]
    origin: Vec
    normal: Vec
    media: Ref[Media]
    lanes: Ref[Wavelengths]
    sampler: Ref[Sampler]
    dimension: int
    sample: int
    samples: int
    meets_light_paths: bool
    worth: float  # of a unit of irradiance, as a share of the picture's typical radiance
    work: Int32  # rays traced
    count: Int32
    arrivals: Annotated[Pointer[Arrival], MOST_ARRIVALS]


@noinline
def _ask_solver(point: ShadingPoint, is_facet: bool) -> None:
    path = point.path
    caustics = point.setup.settings.caustics
    query = local(Query)
    query.setup = point.setup
    query.origin = point.origin
    query.normal = point.surface.shading_normal
    query.media = path.media
    query.lanes = point.lanes
    query.sampler = path.sampler
    query.dimension = point.dimension + dimensions.CAUSTICS
    query.samples = 1 if path.bounces else (path.light_samples - 1) // LIGHT_SAMPLES_PER_CHAIN + 1
    query.meets_light_paths = path.meets_light_paths
    # Bounces blur what the solver finds, and are noisy themselves.
    attention = 0.1 if path.bounces else 1.0
    attention *= _FACET_PEAK if is_facet else 1.0
    has_highlights = not (is_facet or point.reflectance.is_matte)
    query.worth = attention * lane_max(path.throughput) / caustics.level if caustics.level > 0.0 else 1e30
    query.work = 0
    for sample in range(query.samples):
        query.sample = sample
        call(caustics.solver, SOLVE, address(query))
        for i in range(query.count):
            arrival = query.arrivals[i]
            if not point.has_frame:
                set_frame(point, frame_around(point.surface.shading_normal))
            to_light = to_local(local_frame(point), arrival.direction)
            if has_highlights and is_left_to_highlight(caustics, arrival.light, brdfs.pdf(point.reflectance, to_light)):
                continue
            response = brdfs.evaluate(point.reflectance, to_light) * (to_light.z / float(query.samples))
            deposit(point, arrival.light.layer, response * arrival.irradiance)
    path.light_work += 0 if path.bounces else 30 * query.work


@inline
def add_caustic_light(point: ShadingPoint, is_facet: bool) -> None:
    """A glossy point that is no facet of frosted glass must go on to bounce."""
    caustics = point.setup.settings.caustics
    if caustics and caustics.solver and (caustics.has_tame or not point.path.meets_light_paths):
        _ask_solver(point, is_facet)


@inline
def bounce_counts(point: ShadingPoint, light_index: int) -> bool:
    """Whether a light that the path has come upon is the path's to count, and no other method's."""
    path = point.path
    caustics = point.setup.settings.caustics
    if not path.has_scattered:
        return True
    if not caustics or light_index < 0:
        return False
    light = point.setup.scene.lights.items[light_index]
    if path.has_sampled_lamps:
        return light.is_all_around
    if is_left_to_highlight(caustics, light, path.lobe_density):
        return True
    return finder_of(caustics, light, class_of(path.chain, light_index), path.meets_light_paths) == BOUNCES
