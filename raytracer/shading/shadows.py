"""Shadow rays that wait until there are enough to trace together."""

from typing import Annotated

from rayjit.language import (
    Byte,
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    as_float,
    as_int,
    either,
    inline,
    noinline,
    splat,
)
from rayjit.vectors import dot, vec
from raytracer.geometry.records import BLOCKED, NOTHING, Ray
from raytracer.geometry.traversal import MOST_RAYS, any_hits, set_ray
from raytracer.lights.records import (
    Light,
)
from raytracer.shading.deposits import SHADOW, add_light_to_layer, add_to_layer
from raytracer.shading.paths import Path
from raytracer.shading.point import ShadingPoint
from raytracer.shading.setup import Setup
from raytracer.shading.transmittance import transmittance


class Delivery(Struct):
    """What a shadow ray brings to its path, unless it is blocked."""

    radiance: Vec
    path: Ref[Path]
    part: Byte  # of its radiance
    layer: Int32
    irradiance: float  # for the shadow layer


class ShadowQueue(Struct):
    count: int
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    deliveries: Annotated[Pointer[Delivery], MOST_RAYS]


@inline
def queue_shadow_ray(
    queue: ShadowQueue,
    point: ShadingPoint,
    light: Light,
    ray: Vec,
    reach: float,
    radiance: Vec,
    irradiance: float,
    is_wanted: bool,
) -> None:
    """Deposit `radiance` later, if nothing lies on the ray. `is_wanted` saves the caller a branch."""
    slot = queue.count
    path = point.path
    set_ray(queue.rays[slot], point.origin, ray, reach, light.instance)
    delivery = queue.deliveries[slot]
    delivery.radiance = radiance * path.throughput
    delivery.path = path
    delivery.layer = light.layer
    delivery.irradiance = irradiance
    delivery.part = min(path.bounces, 1)
    queue.count = either(is_wanted, slot + 1, slot)
    if slot == MOST_RAYS - 1:
        deliver(queue, point.setup)


@noinline
def _dim(queue: ShadowQueue, setup: Setup, count: int) -> None:
    any_hits(setup.scene.geometry.non_opaque, queue.rays, count, setup.tracer)
    for slot in range(count):
        ray = queue.rays[slot]
        if ray.instance == NOTHING or ray.distance == BLOCKED:
            continue
        delivery = queue.deliveries[slot]
        path = delivery.path
        passed = transmittance(setup, path.bands.lanes, ray, False)
        delivery.radiance *= passed
        ray.work += 16
        if setup.layer_count:
            lost = 1.0 - dot(passed, splat(1.0 / 3.0))
            add_to_layer(setup, path, SHADOW, vec(0.0, lost * delivery.irradiance, 0.0))


@noinline
def deliver(queue: ShadowQueue, setup: Setup) -> None:
    count = queue.count
    queue.count = 0
    if count and setup.settings.has_shadows:
        any_hits(setup.scene.geometry.solids, queue.rays, count, setup.tracer)
        setup.tally.shadow_rays += count
        if setup.scene.geometry.has_non_opaque:
            _dim(queue, setup, count)
    for slot in range(count):
        ray = queue.rays[slot]
        delivery = queue.deliveries[slot]
        path = delivery.path
        blocked = either(as_int(ray.distance) == as_int(BLOCKED), 1, 0)
        passes = as_float(either(blocked == 1, 0, as_int(1.0)))
        path.radiance[delivery.part] += delivery.radiance * passes
        path.light_work += 0 if delivery.part else ray.work + 4
        path.blocked += 0 if delivery.part else blocked
        if setup.layer_count:
            add_light_to_layer(setup, path, delivery.part, delivery.layer, delivery.radiance * passes)
            add_to_layer(setup, path, SHADOW, vec(1.0, 1.0 - passes, 0.0) * delivery.irradiance)
