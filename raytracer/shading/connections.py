"""Bounced light, by connections to virtual lights."""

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
    maximum,
    minimum,
    noinline,
    prefetch,
    select,
    splat,
    sqrt,
    vec4,
)
from rayjit.vectors import (
    ALMOST_ONE,
    PI,
    Vecs,
    clamp,
    dot,
    dots,
    dots_with,
    lane_max,
    lane_sum,
    length,
    pick,
    scaled,
    to_local,
)
from raytracer.geometry.records import vectors_at
from raytracer.sampling.regions import region_of
from raytracer.sampling.sequences import GOLDEN, mixed, uniform
from raytracer.shading.glints import odds_against, odds_of_place
from raytracer.shading.point import ShadingPoint, local_frame
from raytracer.shading.shadows import ShadowQueue, queue_connection
from raytracer.shading.virtual_lights import (
    MOST_CANDIDATES,
    TICKETS,
    Candidate4,
    Links,
    Odds,
    VirtualLights,
    describe_connection,
    lobe_of,
    odds_at,
    per_draw_of,
    sketch_of_lobe,
    sketched_intensities,
    total_of,
)

_HOPE = 4.0  # a connection may turn out to be such a glint
_WEAK = 0.1  # a connection that brings less than this share of what a white surface would get is often dropped


class Drawn(Struct):
    """The candidates of one point, which come four at a time."""

    sources: Annotated[Pointer[Int32], MOST_CANDIDATES // 4]
    fours: Annotated[Pointer[Ref[Candidate4]], MOST_CANDIDATES // 4]
    worths: Annotated[Pointer[Vec], MOST_CANDIDATES // 4]
    spacings: Annotated[Pointer[float], MOST_CANDIDATES // 4]  # the area that each stands for
    per_draws: Annotated[Pointer[float], MOST_CANDIDATES // 4]  # see `odds_at`
    # Those that it connects to:
    numbers: Annotated[Pointer[Int32], MOST_CANDIDATES + 1]


@inline
def _draw(lights: VirtualLights, links: Links, drawn: Drawn, count: int, u: float, v: float) -> None:
    """Evenly along the tickets."""
    step = float(TICKETS) / float(count)
    for index in range(count):
        source = links.tickets[min(int((float(index) + u) * step), TICKETS - 1)]
        region = lights.regions[source]
        v += GOLDEN
        four = lights.candidates[region.first + int(min(v - floor(v), ALMOST_ONE) * float(region.count))]
        prefetch(address(four))
        prefetch(address(four) + 64)
        prefetch(address(four) + (128 if lights.has_lobes else 0))
        drawn.sources[index] = source
        drawn.fours[index] = four
        drawn.worths[index] = splat(region.strength * links.to[source].urge)
        extent = lights.extents[source]
        drawn.per_draws[index] = per_draw_of(links.to[source], 4 * count)
        drawn.spacings[index] = total_of(odds_at(extent.direct, drawn.per_draws[index], 1.0), 1.0)


@inline
def _weigh_matte(point: ShadingPoint, drawn: Drawn, count: int) -> float:
    """`_weigh`, where nothing has a lobe."""
    origin = point.origin
    total = splat(0.0)
    for index in range(count):
        four = drawn.fours[index]
        offset = Vecs(origin.x - four.position[0], origin.y - four.position[1], origin.z - four.position[2])
        square = dots(offset, offset) + 1e-12
        received = maximum(-dots_with(offset, point.surface.shading_normal), 0.0)
        geometry = received * maximum(dots(offset, vectors_at(four.normal)), 0.0) / (square * square)
        odds = minimum(geometry * (drawn.spacings[index] * (1.0 / PI)), 1e6)
        drawn.worths[index] *= geometry / (1.0 + odds * odds)
        total += drawn.worths[index]
    return lane_sum(total)


@inline
def _weigh(point: ShadingPoint, drawn: Drawn, count: int) -> float:
    """Multiply each worth by about what it would give, and return their sum."""
    origin = point.origin
    normal = point.surface.shading_normal
    is_glossy = point.reflectance.lobe_share > 0.0
    lobe = splat(0.0)
    if is_glossy:
        own = lobe_of(point.reflectance, local_frame(point))
        matte = max(lane_max(abs(brdfs.diffuse_of(point.reflectance))), 0.1 * own.albedo)
        lobe = sketch_of_lobe(own.axis, own.albedo / matte, own.width)
    total = splat(0.0)
    for index in range(count):
        four = drawn.fours[index]
        offset = Vecs(origin.x - four.position[0], origin.y - four.position[1], origin.z - four.position[2])
        closeness = 1.0 / sqrt(dots(offset, offset) + 1e-12)
        directions = scaled(offset, closeness)
        received = maximum(-dots_with(directions, normal), 0.0)
        if is_glossy:
            off_axis = lobe.w + dots_with(directions, lobe)
            received = select(received > 0.0, received + 1.0 / (off_axis * off_axis), 0.0)
        intensities = sketched_intensities(four, directions)
        received *= closeness * closeness
        odds = minimum(received * minimum(intensities, 1.0) * (drawn.spacings[index] * (1.0 / PI)), 1e6)
        glints = maximum(intensities * intensities, 1.0)
        drawn.worths[index] *= received * intensities * glints / (glints + odds * odds)
        total += drawn.worths[index]
    return lane_sum(total)


@inline
def _choose(drawn: Drawn, count: int, scale: float, due: float) -> int:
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
    per_draw: float,
    chance: float,
    luck: float,
) -> None:
    """`per_draw` is as `odds_at` takes it, and `chance` is the light's among those drawn."""
    lights = point.setup.settings.virtual_lights
    reflectance = point.reflectance
    ray = pick(vectors_at(four.position), lane) - point.origin
    normal = pick(vectors_at(four.normal), lane)
    closeness = 1.0 / length(ray)
    direction = ray * closeness
    cosine = dot(direction, point.surface.shading_normal)
    per_area = -dot(direction, normal) * closeness * (closeness / length(normal))
    response = brdfs.diffuse_of(reflectance) * (1.0 / PI)
    density = cosine * (1.0 / PI)
    if not reflectance.is_matte:
        to_light = to_local(local_frame(point), direction)
        response = brdfs.evaluate(reflectance, to_light)
        density = brdfs.pdf(reflectance, to_light)
    connection = shadows.connections[shadows.count]
    describe_connection(connection, lights.extents[source], per_draw, density * per_area)
    connection.bounces_left = point.path.most_bounces - point.path.bounces - 1
    likely_odds = min(total_of(Odds(connection.drawn, connection.scarce), _HOPE), connection.bounced)
    rarity = max(odds_against(likely_odds) * (_WEAK / PI) / lane_max(abs(response)), 1.0)
    weight = cosine * per_area * lights.regions[source].strength * per_draw * (rarity / chance)
    queue_connection(shadows, point, four.lights[lane], ray, response * weight, luck * rarity < 1.0)


@noinline
def draw_candidates(point: ShadingPoint, drawn: Drawn) -> None:
    """For a path that will bounce. They lie all over memory, so other work should come before they are weighed."""
    lights = point.setup.settings.virtual_lights
    path = point.path
    path.receiver = region_of(lights.receivers, point.surface.position, point.surface.normal)
    path.candidates = lights.efforts[min(path.bounces, 1)].candidates
    path.level = path.level if path.bounces else lights.links[path.receiver].level
    takes_splats = path.is_from_camera and not point.surface.instance.opacity
    path.glint_odds = odds_of_place(lights.glints, point.origin) if takes_splats else 0.0
    u, v = point.draws.bounce_u[point.slot], point.draws.bounce_v[point.slot]
    _draw(lights, lights.links[path.receiver], drawn, path.candidates >> 2, u, v)


@noinline
def add_virtual_light(point: ShadingPoint, drawn: Drawn, shadows: ShadowQueue) -> None:
    """Connect to some of the best candidates (Talbot 2005)."""
    lights = point.setup.settings.virtual_lights
    path = point.path
    draws = point.draws
    effort = lights.efforts[min(path.bounces, 1)]
    count = path.candidates
    has_lobes = lights.has_lobes or point.reflectance.lobe_share > 0.0
    total = _weigh(point, drawn, count >> 2) if has_lobes else _weigh_matte(point, drawn, count >> 2)
    if not total > 0.0:
        return
    rays = effort.rays * (clamp(lane_max(abs(path.throughput)) * path.worth * 4.0, 0.5, 2.0) if path.bounces else 1.0)
    luck = uniform(mixed(path.sampler.seed, path.sampler.index), point.dimension)
    for turn in range(_choose(drawn, count >> 2, rays / total, draws.roulette[point.slot])):
        index, lane = drawn.numbers[turn] >> 2, drawn.numbers[turn] & 3
        source = drawn.sources[index]
        per_draw = drawn.per_draws[index]
        luck += GOLDEN
        _connect(
            point, shadows, source, drawn.fours[index], lane, per_draw, drawn.worths[index][lane], luck - floor(luck)
        )
