"""Shadow rays."""

from rayjit.language import (
    Double,
    Doubles,
    inline,
    local,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    splat,
)
from raytracer.analysis.exact.lighting.receiver import takes_shadows
from raytracer.analysis.exact.lighting.source import CLEARANCE
from raytracer.analysis.exact.records import Probe, doubt
from raytracer.analysis.exact.visibility.rays import ANY, NEAREST, Ray, set_ray, trace
from raytracer.analysis.exact.visibility.views import ENDLESS


@inline
@precise
def casts_shadows(probe: Probe) -> bool:
    return probe.job.has_shadows and takes_shadows(probe.receiver)


@inline
@precise
def _first_blocker(probe: Probe, direction: Doubles, distance: Double, end: Double, purpose: int) -> Double:
    """Shadow rays start off the surface, but aim at the source that the point itself sees at this distance."""
    receiver = probe.receiver
    world = probe.job.world
    aside = (receiver.position - receiver.origin) / distance if distance > 0.0 else splat(0.0)
    ray = local(Ray)
    set_ray(ray, receiver.origin, direction + aside, 0.0, end)
    if not (casts_shadows(probe) and trace(world, ray, purpose)):
        return ENDLESS
    doubt(probe, world.bodies[world.primitives[ray.primitive].body].doubt_in_shadow)
    return ray.distance


@noinline
@precise
def is_blocked(probe: Probe, direction: Doubles, distance: Double, share: Double) -> bool:
    """Within this share of the distance to a source."""
    return _first_blocker(probe, direction, distance, distance * share, ANY) < ENDLESS


@noinline
@precise
def free_distance(probe: Probe, direction: Doubles, distance: Double) -> Double:
    return _first_blocker(probe, direction, distance, ENDLESS, NEAREST) * (1.0 + CLEARANCE)
