"""Bounced light, by connections to virtual lights; and what that leaves to a bounce."""

from typing import Annotated

from brdf import dispatch as brdfs
from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    floor,
    inline,
    local,
    maximum,
    noinline,
    prefetch,
    splat,
    store,
    vec4,
)
from rayjit.vectors import ALMOST_ONE, PI, Vecs, dot, dots, dots_with, lane_max, lane_sum, length, to_local, vec
from raytracer.sampling.regions import region_of
from raytracer.sampling.sequences import mixed, uniform
from raytracer.shading.point import ShadingPoint, local_frame
from raytracer.shading.shadows import ShadowQueue, queue_connection
from raytracer.shading.virtual_lights import (
    MOST_CANDIDATES,
    TICKETS,
    Links,
    VirtualLights,
    connection_share,
    keeps_its_lobe,
)

_GOLDEN = 0.618034
_WEAK = 0.1  # a connection that brings less than this share of what a white surface would get is often dropped


class _Drawn(Struct):
    """The candidates of one point."""

    sources: Annotated[Pointer[Int32], MOST_CANDIDATES]
    places: Annotated[Pointer[Int32], MOST_CANDIDATES]  # among all candidates
    worths: Annotated[Pointer[float], MOST_CANDIDATES]


@inline
def _draw(lights: VirtualLights, links: Links, drawn: _Drawn, count: int, u: float, v: float) -> None:
    """Evenly along the tickets."""
    step = float(TICKETS) / float(count)
    for index in range(count):
        source = links.tickets[min(int((float(index) + u) * step), TICKETS - 1)]
        region = lights.regions[source]
        v += _GOLDEN
        place = region.first + int(min(v - floor(v), ALMOST_ONE) * float(region.count))
        prefetch(address(lights.candidates[place]))
        drawn.sources[index] = source
        drawn.places[index] = place
        drawn.worths[index] = region.strength * links.to[source].urge


@inline
def _weigh(lights: VirtualLights, drawn: _Drawn, count: int, origin: Vec, normal: Vec) -> float:
    """Multiply each worth by the geometry between the two, and return their sum."""
    total = splat(0.0)
    for quad in range(count >> 2):
        places = drawn.places + 4 * quad
        worths = drawn.worths + 4 * quad
        a, b = lights.candidates[places[0]], lights.candidates[places[1]]
        c, d = lights.candidates[places[2]], lights.candidates[places[3]]
        offset = Vecs(
            vec4(a.x, b.x, c.x, d.x) - origin.x,
            vec4(a.y, b.y, c.y, d.y) - origin.y,
            vec4(a.z, b.z, c.z, d.z) - origin.z,
        )
        facing = Vecs(
            vec4(a.normal_x, b.normal_x, c.normal_x, d.normal_x),
            vec4(a.normal_y, b.normal_y, c.normal_y, d.normal_y),
            vec4(a.normal_z, b.normal_z, c.normal_z, d.normal_z),
        )
        square = dots(offset, offset) + 1e-12
        geometry = maximum(dots_with(offset, normal), 0.0) * maximum(-dots(offset, facing), 0.0) / (square * square)
        weighed = vec4(worths[0], worths[1], worths[2], worths[3]) * geometry
        store(worths, weighed)
        total += weighed
    return lane_sum(total)


@inline
def _connect(
    point: ShadingPoint, shadows: ShadowQueue, source: int, place: int, draws: float, factor: float, luck: float
) -> None:
    """`draws` is its region's expected candidates, and `factor` the reciprocal of its chance among those drawn."""
    lights = point.setup.settings.virtual_lights
    candidate = lights.candidates[place]
    reflectance = point.reflectance
    ray = vec(candidate.x, candidate.y, candidate.z) - point.origin
    closeness = 1.0 / length(ray)
    direction = ray * closeness
    cosine = dot(direction, point.surface.shading_normal)
    per_area = -dot(direction, vec(candidate.normal_x, candidate.normal_y, candidate.normal_z)) * closeness * closeness
    response = brdfs.diffuse_of(reflectance) * (1.0 / PI)
    density = cosine * (1.0 / PI)
    if not reflectance.is_matte:
        to_light = to_local(local_frame(point), direction)
        response = brdfs.evaluate(reflectance, to_light)
        density = brdfs.pdf(reflectance, to_light)
    share = connection_share(lights, source, draws, density * per_area)
    chance = min(share * lane_max(abs(response)) * (PI / _WEAK), 1.0)
    weight = share * cosine * per_area * lights.regions[source].strength * factor / (draws * chance)
    queue_connection(shadows, point, candidate.light, ray, response * weight, luck < chance)


@noinline
def add_virtual_light(point: ShadingPoint, shadows: ShadowQueue) -> None:
    """For a path that is about to bounce. Draws candidates, and connects to some of the best (Talbot 2005)."""
    lights = point.setup.settings.virtual_lights
    path = point.path
    draws = point.draws
    effort = lights.efforts[min(path.bounces, 1)]
    count = effort.candidates
    drawn = local(_Drawn)
    path.receiver = region_of(lights.receivers, point.surface.position, point.surface.normal)
    path.candidates = count
    links = lights.links[path.receiver]
    _draw(lights, links, drawn, count, draws.bounce_u[point.slot], draws.bounce_v[point.slot])
    total = _weigh(lights, drawn, count, point.origin, point.surface.shading_normal)
    if not total > 0.0:
        return
    scale = effort.rays / total
    due = draws.roulette[point.slot]
    luck = uniform(mixed(path.sampler.seed, path.sampler.index), point.dimension)
    for index in range(count):
        chance = min(drawn.worths[index] * scale, 1.0)
        due += chance
        if due >= 1.0:
            due -= 1.0
            source = drawn.sources[index]
            expected = links.to[source].chance * float(count)
            luck += _GOLDEN
            _connect(point, shadows, source, drawn.places[index], expected, 1.0 / chance, luck - floor(luck))


@inline
def _connections_share(point: ShadingPoint, to_viewer: Vec) -> float:
    """Of the light that the point sends back to where its path last bounced."""
    lights = point.setup.settings.virtual_lights
    path = point.path
    surface = point.surface
    source = region_of(lights.sources, surface.position, surface.normal)
    offset = surface.position - path.bounce_origin
    density = path.lobe_density if path.lobe_density > 0.0 else -dot(to_viewer, path.bounce_normal) * (1.0 / PI)
    per_area = dot(to_viewer, surface.normal) / max(dot(offset, offset), 1e-20)
    draws = lights.links[path.receiver].to[source].chance * float(path.candidates)
    return connection_share(lights, source, draws, density * per_area)


@inline
def _survives(point: ShadingPoint, left: float) -> bool:
    """Russian roulette, for a path that keeps this share of its throughput."""
    path = point.path
    chance = min(lane_max(abs(path.throughput)) * left / point.setup.settings.virtual_lights.sure_survival, 1.0)
    path.throughput *= 1.0 / chance
    return uniform(mixed(path.sampler.seed, path.sampler.index), point.dimension + 1) < chance


@noinline
def leave_to_connections(point: ShadingPoint, to_viewer: Vec) -> bool:
    """At a surface that a bounce has found, and that faces it. Says whether the path goes on with the rest."""
    path = point.path
    reflectance = point.reflectance
    left = 1.0 - _connections_share(point, to_viewer)
    if not keeps_its_lobe(point.setup.settings.virtual_lights, reflectance):
        goes_on = _survives(point, left)
        path.throughput *= left
        return goes_on
    if reflectance.packed.has_matte_term:
        brdfs.set_diffuse(reflectance, brdfs.diffuse_of(reflectance) * left)
        reflectance.lobe_share /= reflectance.lobe_share + (1.0 - reflectance.lobe_share) * max(left, 0.05)
    return True
