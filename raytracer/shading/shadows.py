"""Shadow rays that wait until there are enough to trace together."""

from typing import Annotated

from brdf.lanes import from_rgb
from rayjit.language import (
    Byte,
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    address,
    as_float,
    as_int,
    either,
    inline,
    noinline,
    prefetch,
    splat,
    view,
)
from rayjit.vectors import dot, vec
from raytracer.geometry.records import BLOCKED, FAR, NOTHING, Ray
from raytracer.geometry.traversal import MOST_RAYS, any_hits, set_ray
from raytracer.lights.records import (
    Light,
)
from raytracer.sampling.textures import Texture, filtered, prefetch_texels
from raytracer.shading.deposits import SHADOW, add_light_to_layer, add_to_layer
from raytracer.shading.paths import Path
from raytracer.shading.point import ShadingPoint
from raytracer.shading.setup import Setup
from raytracer.shading.transmittance import transmittance
from raytracer.shading.virtual_lights import (
    Connection,
    VirtualLight,
    shared_intensity,
)

CONNECTION_REACH = 1 - 2e-6  # any shorter, and light would leak under a thin wall


class Delivery(Struct):
    """What a shadow ray brings to its path, unless it is blocked."""

    radiance: Vec
    path: Ref[Path]
    source: Ref[VirtualLight]  # if there is one, `radiance` is for a unit of its strength
    picture: Ref[Texture]  # of a sky, which multiplies `radiance`; at `u` and `v`
    part: Byte  # of its radiance
    layer: Int32
    irradiance: float  # for the shadow layer
    u: float
    v: float


class ShadowQueue(Struct):
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    deliveries: Annotated[Pointer[Delivery], MOST_RAYS]
    connections: Annotated[Pointer[Connection], MOST_RAYS]  # of those that have a source
    count: int


@inline
def _advance(queue: ShadowQueue, setup: Setup, is_wanted: bool) -> None:
    slot = queue.count
    queue.count = either(is_wanted, slot + 1, slot)
    if slot == MOST_RAYS - 1:
        deliver(queue, setup)


@inline
def _next_delivery(
    queue: ShadowQueue, point: ShadingPoint, ray: Vec, reach: float, ignored: int, radiance: Vec
) -> Delivery:
    set_ray(queue.rays[queue.count], point.origin, ray, reach, ignored)
    delivery = queue.deliveries[queue.count]
    delivery.radiance = radiance * point.path.throughput
    delivery.path = point.path
    delivery.source = view(VirtualLight, 0)
    delivery.picture = view(Texture, 0)
    return delivery


@inline
def _direct_delivery(
    queue: ShadowQueue, point: ShadingPoint, light: Light, ray: Vec, reach: float, radiance: Vec, irradiance: float
) -> Delivery:
    delivery = _next_delivery(queue, point, ray, reach, light.instance, radiance)
    delivery.layer = light.layer
    delivery.irradiance = irradiance
    delivery.part = min(point.path.bounces, 1)
    return delivery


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
    _direct_delivery(queue, point, light, ray, reach, radiance, irradiance)
    _advance(queue, point.setup, is_wanted)


@inline
def queue_sky_ray(
    queue: ShadowQueue, point: ShadingPoint, sky: Light, ray: Vec, radiance: Vec, irradiance: float, u: float, v: float
) -> None:
    """Its picture is read only if the ray gets through."""
    delivery = _direct_delivery(queue, point, sky, ray, FAR, radiance, irradiance)
    delivery.picture = sky.texture
    delivery.u, delivery.v = u, v
    _advance(queue, point.setup, True)


@noinline
def _colour_sky_rays(queue: ShadowQueue, count: int) -> None:
    for slot in range(count):
        delivery = queue.deliveries[slot]
        if bool(delivery.picture) and queue.rays[slot].distance != BLOCKED:
            prefetch_texels(delivery.picture, delivery.u, delivery.v)
    for slot in range(count):
        delivery = queue.deliveries[slot]
        if bool(delivery.picture) and queue.rays[slot].distance != BLOCKED:
            delivery.radiance *= from_rgb(filtered(delivery.picture, delivery.u, delivery.v), delivery.path.bands.lanes)


@inline
def queue_connection(
    queue: ShadowQueue, point: ShadingPoint, source: VirtualLight, ray: Vec, radiance: Vec, is_wanted: bool
) -> None:
    """Whose `Connection` has been filled. Its colour waits too: that is far off in memory, and often not needed."""
    delivery = _next_delivery(queue, point, ray, CONNECTION_REACH, NOTHING, radiance)
    delivery.irradiance = 0.0
    delivery.part = 1
    delivery.source = source
    prefetch(address(source))
    prefetch(address(source) + 32)
    _advance(queue, point.setup, is_wanted)


@noinline
def _colour_connections(queue: ShadowQueue, setup: Setup, count: int) -> None:
    lights = setup.settings.virtual_lights
    for slot in range(count):
        source = queue.deliveries[slot].source
        if source:
            prefetch(address(source.gloss))
            prefetch(address(source.gloss) + 64)
    for slot in range(count):
        delivery = queue.deliveries[slot]
        source = delivery.source
        ray = queue.rays[slot]
        if not source:
            continue
        delivery.layer = source.layer
        delivery.path.path_work += ray.work
        if ray.distance == BLOCKED:
            continue
        delivery.radiance *= shared_intensity(
            lights, source, queue.connections[slot], delivery.path.bands.lanes, -ray.direction
        )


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
    if setup.settings.openings:
        _colour_sky_rays(queue, count)
    if setup.settings.virtual_lights:
        _colour_connections(queue, setup, count)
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
            add_light_to_layer(setup, path, delivery.layer, delivery.radiance * passes)
            add_to_layer(setup, path, SHADOW, vec(1.0, 1.0 - passes, 0.0) * delivery.irradiance)
