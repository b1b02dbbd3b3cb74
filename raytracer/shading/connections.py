"""Bounced light, by connections to virtual lights; and what that leaves to a bounce."""

from typing import Annotated

from brdf import dispatch as brdfs
from rayjit.language import (
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    address,
    bits,
    floor,
    inline,
    local,
    maximum,
    minimum,
    noinline,
    prefetch,
    splat,
    sqrt,
    vec4,
)
from rayjit.vectors import (
    ALMOST_ONE,
    PI,
    Vecs,
    dot,
    dots,
    dots_with,
    lane_max,
    lane_sum,
    length,
    normalize,
    pick,
    scaled,
    to_local,
)
from raytracer.geometry.records import vectors_at
from raytracer.sampling.regions import region_of
from raytracer.sampling.sequences import mixed, uniform
from raytracer.shading.point import ShadingPoint, local_frame
from raytracer.shading.shadows import ShadowQueue, queue_connection
from raytracer.shading.virtual_lights import (
    MOST_CANDIDATES,
    TICKETS,
    Candidate4,
    Links,
    VirtualLights,
    connection_share,
    keeps_its_lobe,
    sketched_intensities,
)

_GOLDEN = 0.618034
_WEAK = 0.1  # a connection that brings less than this share of what a white surface would get is often dropped


class _Drawn(Struct):
    """The candidates of one point, which come four at a time."""

    sources: Annotated[Pointer[Int32], MOST_CANDIDATES // 4]
    fours: Annotated[Pointer[Ref[Candidate4]], MOST_CANDIDATES // 4]
    worths: Annotated[Pointer[Vec], MOST_CANDIDATES // 4]
    # Those that it connects to:
    numbers: Annotated[Pointer[Int32], MOST_CANDIDATES + 1]


@inline
def _draw(lights: VirtualLights, links: Links, drawn: _Drawn, count: int, u: float, v: float) -> None:
    """Evenly along the tickets."""
    step = float(TICKETS) / float(count)
    for index in range(count):
        source = links.tickets[min(int((float(index) + u) * step), TICKETS - 1)]
        region = lights.regions[source]
        v += _GOLDEN
        four = lights.candidates[region.first + int(min(v - floor(v), ALMOST_ONE) * float(region.count))]
        prefetch(address(four))
        prefetch(address(four) + 64)
        prefetch(address(four) + 128)
        drawn.sources[index] = source
        drawn.fours[index] = four
        drawn.worths[index] = splat(region.strength * links.to[source].urge)


@inline
def _weigh(drawn: _Drawn, count: int, origin: Vec, normal: Vec) -> float:
    """Multiply each worth by about the irradiance that it would give, and return their sum."""
    total = splat(0.0)
    for index in range(count):
        four = drawn.fours[index]
        offset = Vecs(origin.x - four.position[0], origin.y - four.position[1], origin.z - four.position[2])
        closeness = 1.0 / sqrt(dots(offset, offset) + 1e-12)
        directions = scaled(offset, closeness)
        received = maximum(-dots_with(directions, normal), 0.0) * closeness * closeness
        drawn.worths[index] *= received * sketched_intensities(four, directions)
        total += drawn.worths[index]
    return lane_sum(total)


@inline
def _choose(drawn: _Drawn, count: int, scale: float, due: float) -> int:
    """By systematic resampling. The worths become chances. Returns how many it has listed."""
    chosen = 0
    for index in range(count):
        chances = minimum(drawn.worths[index] * scale, 1.0)
        drawn.worths[index] = chances
        pairs = chances + vec4(0.0, chances.x, chances.y, chances.z)
        running = pairs + vec4(0.0, 0.0, pairs.x, pairs.y) + due
        steps = floor(running)
        crossed = bits(steps > vec4(0.0, steps.x, steps.y, steps.z)) & bits(chances > 0.0)
        due = running.w - steps.w
        for lane in range(4):
            drawn.numbers[chosen] = 4 * index + lane
            chosen += crossed >> lane & 1
    return chosen


@inline
def _connect(
    point: ShadingPoint,
    shadows: ShadowQueue,
    source: int,
    four: Candidate4,
    lane: int,
    draws: float,
    factor: float,
    luck: float,
) -> None:
    """`draws` is its region's expected candidates, and `factor` the reciprocal of its chance among those drawn."""
    lights = point.setup.settings.virtual_lights
    reflectance = point.reflectance
    ray = pick(vectors_at(four.position), lane) - point.origin
    closeness = 1.0 / length(ray)
    direction = ray * closeness
    cosine = dot(direction, point.surface.shading_normal)
    per_area = -dot(direction, normalize(pick(vectors_at(four.normal), lane))) * closeness * closeness
    response = brdfs.diffuse_of(reflectance) * (1.0 / PI)
    density = cosine * (1.0 / PI)
    if not reflectance.is_matte:
        to_light = to_local(local_frame(point), direction)
        response = brdfs.evaluate(reflectance, to_light)
        density = brdfs.pdf(reflectance, to_light)
    share = connection_share(lights, source, draws, density * per_area)
    chance = min(share * lane_max(abs(response)) * (PI / _WEAK), 1.0)
    weight = share * cosine * per_area * lights.regions[source].strength * factor / (draws * chance)
    queue_connection(shadows, point, four.lights[lane], ray, response * weight, luck < chance)


@noinline
def add_virtual_light(point: ShadingPoint, shadows: ShadowQueue) -> None:
    """For a path that is about to bounce. Draws candidates, and connects to some of the best (Talbot 2005)."""
    lights = point.setup.settings.virtual_lights
    path = point.path
    draws = point.draws
    effort = lights.efforts[min(path.bounces, 1)]
    count = effort.candidates
    drawn = local(_Drawn)
    share = point.reflectance.lobe_share
    point.reflectance.lobe_share = share / (share + (1.0 - share) * lights.matte_bounces)
    path.receiver = region_of(lights.receivers, point.surface.position, point.surface.normal)
    path.candidates = count
    links = lights.links[path.receiver]
    _draw(lights, links, drawn, count >> 2, draws.bounce_u[point.slot], draws.bounce_v[point.slot])
    total = _weigh(drawn, count >> 2, point.origin, point.surface.shading_normal)
    if not total > 0.0:
        return
    luck = uniform(mixed(path.sampler.seed, path.sampler.index), point.dimension)
    for turn in range(_choose(drawn, count >> 2, effort.rays / total, draws.roulette[point.slot])):
        index, lane = drawn.numbers[turn] >> 2, drawn.numbers[turn] & 3
        source = drawn.sources[index]
        expected = links.to[source].chance * float(count)
        factor = 1.0 / drawn.worths[index][lane]
        luck += _GOLDEN
        _connect(point, shadows, source, drawn.fours[index], lane, expected, factor, luck - floor(luck))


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
