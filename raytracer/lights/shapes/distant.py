"""The sun and the sky. Their sources lie at distance 1, as far as falloff goes, but their rays never end."""

from rayjit.language import Vec, atan2, inline, maximum, noinline, select, splat, sqrt, with_lane
from rayjit.vectors import PI, TWO_PI, Vecs, all_to_world, cos_turns, dots_with, frame_around, sin_turns, to_local
from raytracer.geometry.records import FAR
from raytracer.lights.records import Light, LightSampleContext, LightSamples, axes_of, no_samples, untextured_samples
from raytracer.sampling.distribution import chance_of, choose_cell, density_at
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_cone, square_to_disk


@inline
def _sun(light: Light, directions: Vecs, found: Vec) -> LightSamples:
    """`half.x` is 1 − cos of its angular radius."""
    return untextured_samples(directions, found * (2.0 / (2.0 - light.half.x)), found * (TWO_PI * light.half.x))


@noinline
def sample_sun(light: Light, numbers: Numbers) -> LightSamples:
    around = square_to_cone(numbers.u, numbers.v, light.half.x)
    return _sun(light, Vecs(around.x, around.y, -around.z), splat(1.0))


@inline
def intersect_sun(light: Light, context: LightSampleContext, directions: Vecs) -> LightSamples:
    drop = (directions.x * directions.x + directions.y * directions.y) / (1.0 - directions.z)
    found = select((directions.z < 0.0) & (drop <= light.half.x), 1.0, 0.0)
    return _sun(light, directions, found) if context.limit >= FAR else no_samples()


@inline
def _by_cosine(light: Light, context: LightSampleContext, directions: Vecs) -> LightSamples:
    solid_angle = PI / maximum(dots_with(directions, to_local(axes_of(light), context.normal)), 1e-6)
    return untextured_samples(directions, solid_angle, solid_angle)


@noinline
def sample_sky(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
    """An image by its brightness, and one colour by the receiver's cosine."""
    if not light.choices:
        x, y = square_to_disk(numbers.u, numbers.v)
        above = Vecs(x, y, sqrt(maximum(1.0 - x * x - y * y, 1e-6)))
        return _by_cosine(light, context, all_to_world(frame_around(to_local(axes_of(light), context.normal)), above))
    table = light.choices
    u = numbers.u
    v = numbers.v
    density = splat(0.0)
    for lane in range(4):
        cell = choose_cell(table, u[lane], v[lane])
        u = with_lane(u, lane, (float(cell.column) + cell.u) / float(table.columns))
        v = with_lane(v, lane, (float(cell.row) + cell.v) / float(table.rows))
        density = with_lane(density, lane, chance_of(table, cell.row, cell.column) * float(table.rows * table.columns))
    ring = sin_turns(0.5 * v)
    solid_angle = TWO_PI * PI * ring / density
    return LightSamples(
        Vecs(-ring * sin_turns(u), -cos_turns(0.5 * v), ring * cos_turns(u)), solid_angle, solid_angle, u, v
    )


@inline
def intersect_sky(light: Light, context: LightSampleContext, directions: Vecs) -> LightSamples:
    if context.limit < FAR:
        return no_samples()
    if not light.choices:
        return _by_cosine(light, context, directions)
    ring = maximum(sqrt(directions.x * directions.x + directions.z * directions.z), 1e-7)
    u, v = 0.5 + atan2(directions.x, -directions.z) / TWO_PI, atan2(ring, -directions.y) / PI
    density = splat(0.0)
    for lane in range(4):
        density = with_lane(density, lane, max(density_at(light.choices, u[lane], v[lane]), 1e-12))
    solid_angle = TWO_PI * PI * ring / density
    return LightSamples(directions, solid_angle, solid_angle, u, v)
