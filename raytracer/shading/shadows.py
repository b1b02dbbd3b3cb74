"""Shadow rays that wait until there are enough to trace together."""

from rayjit.language import Vec, as_float, as_int, either, inline, noinline
from rayjit.vectors import vec
from raytracer.geometry.traversal import BLOCKED, MOST_RAYS, any_hits, set_ray
from raytracer.lights.records import Light
from raytracer.shading.deposits import add_light_to_layer, add_to_layer
from raytracer.shading.records import SHADOW, Vertex


@inline
def queue_shadow_ray(
    vertex: Vertex, light: Light, ray: Vec, reach: float, radiance: Vec, irradiance: float, is_wanted: bool
) -> None:
    """Deposit `radiance` later, if nothing lies on the ray. `is_wanted` saves the caller a branch."""
    slot, path = vertex.queued, vertex.path
    set_ray(vertex.queue[slot], vertex.context.origin, ray, reach, light.instance)
    delivery = vertex.deliveries[slot]
    delivery.radiance = radiance * path.throughput
    delivery.path = path
    delivery.layer = light.layer
    delivery.irradiance = irradiance
    delivery.part = min(path.bounces, 1)
    vertex.queued = either(is_wanted, slot + 1, slot)
    if slot == MOST_RAYS - 1:
        deliver(vertex)


@noinline
def deliver(vertex: Vertex) -> None:
    count = vertex.queued
    vertex.queued = 0
    if count and vertex.settings.has_shadows:
        any_hits(vertex.stage.geometry.solids, vertex.queue, count, vertex.tracer)
        vertex.shadow_rays += count
    for slot in range(count):
        ray = vertex.queue[slot]
        delivery = vertex.deliveries[slot]
        path = delivery.path
        blocked = either(as_int(ray.distance) == as_int(BLOCKED), 1, 0)
        passes = as_float(either(blocked == 1, 0, as_int(1.0)))
        path.radiance[delivery.part] += delivery.radiance * passes
        path.light_work += 0 if delivery.part else ray.work + 4
        path.blocked += 0 if delivery.part else blocked
        if vertex.layer_count:
            add_light_to_layer(vertex, path, delivery.part, delivery.layer, delivery.radiance * passes)
            add_to_layer(vertex, path, SHADOW, vec(1.0, 1.0 - passes, 0.0) * delivery.irradiance)
