"""Choose the point of a light that a chain is to end on, before the chain is known."""

from typing import Annotated

from brdf.lanes import emitted
from rayjit.language import Pointer, Struct, Vec, inline, local, maximum, noinline, splat, store
from rayjit.vectors import dot, frame_around, lane_sum, length, normalize, to_world, vec
from raytracer.caustics.chains import Chain, Ends, disk_frame
from raytracer.caustics.sources import Source, source_along, source_from, source_point, sources_from
from raytracer.lights.records import BY_AREA
from raytracer.sampling.sequences import Numbers, numbers, open_stream
from raytracer.sampling.warps import square_to_disk
from raytracer.shading.caustic_light import Query

CHOICE, SOURCE, AIM = range(3)  # a query's dimensions
TRIED_SOURCES = 16


class Draw(Struct):
    """A source of the light at hand."""

    numbers: Annotated[Pointer[Vec], 3]
    factor: float


class _Tried(Struct):
    u: Annotated[Pointer[float], TRIED_SOURCES]
    v: Annotated[Pointer[float], TRIED_SOURCES]
    w: Annotated[Pointer[float], TRIED_SOURCES]
    weights: Annotated[Pointer[float], TRIED_SOURCES]


@inline
def _numbers_of(draw: Draw) -> Numbers:
    return Numbers(draw.numbers[0], draw.numbers[1], draw.numbers[2])


@inline
def _resample(query: Query, ends: Ends, draw: Draw, viewpoint: Vec, u: float) -> None:
    """Of several sources, choose one by what it sends to `viewpoint`: half of a tube sends nothing."""
    light = ends.light
    tried = local(_Tried)
    stream = open_stream(query.sampler, query.dimension + SOURCE, TRIED_SOURCES * query.samples)
    total = 0.0
    for quad in range(TRIED_SOURCES >> 2):
        drawn = numbers(query.sampler, stream, TRIED_SOURCES * query.sample + 4 * quad, light.dimensions)
        weights = maximum(sources_from(query.setup, light, viewpoint, BY_AREA, drawn).weight, 0.0)
        store(tried.u + 4 * quad, drawn.u)
        store(tried.v + 4 * quad, drawn.v)
        store(tried.w + 4 * quad, drawn.w)
        store(tried.weights + 4 * quad, weights)
        total += lane_sum(weights)
    # The chain may leave the light another way than the seed did, so every source keeps a chance.
    floor = 0.1 * total / float(TRIED_SOURCES) if 0.0 < total < 1e37 else 1.0
    total += floor * float(TRIED_SOURCES)
    left = u * total
    chosen = 0
    while chosen < TRIED_SOURCES - 1 and left >= tried.weights[chosen] + floor:
        left -= tried.weights[chosen] + floor
        chosen += 1
    draw.numbers[0], draw.numbers[1] = splat(tried.u[chosen]), splat(tried.v[chosen])
    draw.numbers[2] = splat(tried.w[chosen])
    draw.factor = total / (float(TRIED_SOURCES) * (tried.weights[chosen] + floor))


@noinline
def draw_source(query: Query, ends: Ends, draw: Draw, viewpoint: Vec, u: float) -> None:
    light = ends.light
    draw.factor = 1.0
    draw.numbers[0] = draw.numbers[1] = draw.numbers[2] = splat(0.5)
    shines_alike = light.is_flat or light.is_globe or light.is_distant or light.dimensions != 2 or light.grid[0] > 0
    if not shines_alike:
        _resample(query, ends, draw, viewpoint, u)
    elif light.dimensions:
        stream = open_stream(query.sampler, query.dimension + SOURCE, query.samples)
        drawn = numbers(query.sampler, stream, query.sample, light.dimensions)
        draw.numbers[0], draw.numbers[1], draw.numbers[2] = drawn.u, drawn.v, drawn.w
    ends.is_globe = light.is_globe and not (light.grid[0] or light.is_tinted)
    if not ends.is_globe:
        ends.source = source_point(query.setup, light, _numbers_of(draw))
        return
    x, y = square_to_disk(draw.numbers[0], draw.numbers[1])
    ends.on_disk = vec(x.x, y.x, 0.0) * light.half.x
    ends.disk_axis = normalize(light.centre - viewpoint)
    ends.source = light.centre + to_world(frame_around(ends.disk_axis), ends.on_disk)


@inline
def _whole_globe(ends: Ends, chain: Chain) -> Source:
    light = ends.light
    strength = light.strength if length(chain.last_origin - light.centre) > light.half.x else 0.0
    return Source(chain.source, emitted(light.colour, ends.lanes) * strength, light.measure)


@inline
def drawn_source(ends: Ends, chain: Chain, draw: Draw) -> Source:
    """As a chain that has been solved for it sees it."""
    if ends.is_globe:
        return _whole_globe(ends, chain)
    source = source_from(ends.setup, ends.light, chain.last_origin, BY_AREA, _numbers_of(draw), ends.lanes)
    return Source(source.point, source.intensity * draw.factor, source.area)


@inline
def met_source(ends: Ends, chain: Chain, depth: float) -> Source:
    """The one that a chain happens to end on, if any. It becomes that of the `ends`."""
    if not ends.is_globe:
        source = source_along(ends.setup, ends.light, chain.last_origin, chain.last_direction, depth, ends.lanes)
        ends.source = source.point
        return source
    x, y, _ = disk_frame(ends, chain.last_direction)
    offset = chain.last_origin - ends.light.centre
    ends.on_disk = vec(dot(offset, x), dot(offset, y), 0.0)
    if length(ends.on_disk) >= ends.light.half.x:
        return Source(chain.source, splat(0.0), 0.0)
    return _whole_globe(ends, chain)
