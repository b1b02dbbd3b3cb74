"""The sample numbers of a whole wavefront's surfaces, drawn together."""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    floor,
    inline,
    load,
    noinline,
    store,
)
from rayjit.vectors import pick
from raytracer.geometry.records import Ray
from raytracer.geometry.traversal import MOST_RAYS
from raytracer.sampling import dimensions
from raytracer.sampling.joint import JOINT_BOUNCES, POINTS
from raytracer.sampling.sequences import SOBOL, open_stream, pair, point_of
from raytracer.sampling.warps import square_to_disk, square_to_sphere
from raytracer.sampling.wavefronts import (
    IN_STEP,
    MOST_SAMPLERS,
    SHUFFLED,
    Samplers,
    joint_pairs,
    line_up,
    line_up_jointly,
    sobol_pairs,
)
from raytracer.shading.paths import Path
from raytracer.shading.records import may_bounce
from raytracer.shading.setup import Setup

FEW_SOURCES = 4  # up to this many from one light are cheaper one by one than as a packet
assert FEW_SOURCES * MOST_RAYS <= MOST_SAMPLERS


class Draws(Struct):
    """The numbers for each ray's surface."""

    samplers: Samplers
    firsts: Annotated[Pointer[Int32], MOST_RAYS + 1]  # where each ray's points for the lights start
    light_u: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]
    light_v: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]
    bounce_u: Annotated[Pointer[float], MOST_RAYS]
    bounce_v: Annotated[Pointer[float], MOST_RAYS]
    disk_x: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS + 4]  # the light's, on the unit disk
    disk_y: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS + 4]
    roulette: Annotated[Pointer[float], MOST_RAYS]
    on_sphere: Annotated[Pointer[Vec], MOST_RAYS]  # the bounce's, as a unit vector


@inline
def _fraction(value: Vec) -> Vec:
    return value - floor(value)


@inline
def _draw_bounces(
    draws: Draws, setup: Setup, paths: Pointer[Path], rays: Pointer[Ray], count: int, dimension: int
) -> None:
    surfaces_before = paths[rays[0].owner].surfaces - 1
    if setup.settings.sampler != SOBOL:
        for slot in range(count):
            draws.bounce_u[slot], draws.bounce_v[slot] = pair(paths[rays[slot].owner].sampler, dimension)
    elif surfaces_before < JOINT_BOUNCES:
        for slot in range(count):
            path = paths[rays[slot].owner]
            line_up_jointly(draws.samplers, slot, path.bouncer, setup.scene.joint_points + 2 * POINTS * path.bounces)
        joint_pairs(draws.samplers, count, dimension, draws.bounce_u, draws.bounce_v)
    else:
        for slot in range(count):
            sampler = paths[rays[slot].owner].bouncer
            line_up(draws.samplers, slot, sampler.seed, sampler.index)
        sobol_pairs(draws.samplers, count, dimension, SHUFFLED, draws.bounce_u, draws.bounce_v)


@inline
def _draw_lights(
    draws: Draws, setup: Setup, paths: Pointer[Path], rays: Pointer[Ray], count: int, dimension: int
) -> None:
    is_sobol = setup.settings.sampler == SOBOL
    for slot in range(count):
        sampler = paths[rays[slot].owner].sampler
        first = draws.firsts[slot]
        block = draws.firsts[slot + 1] - first
        for k in range(block):
            line_up(draws.samplers, first + k, sampler.seed, sampler.index * block + k)
            if not is_sobol:
                u, v = point_of(sampler, open_stream(sampler, dimension, block), k)
                draws.light_u[first + k] = u
                draws.light_v[first + k] = v
    if is_sobol:
        # The tree's lights take only the start of each block, which in step would always be the same part of a light.
        order = IN_STEP if dimension == dimensions.of_surface(1) and not setup.scene.lights.has_tree else SHUFFLED
        sobol_pairs(draws.samplers, draws.firsts[count], dimension, order, draws.light_u, draws.light_v)


@noinline
def draw_numbers(draws: Draws, setup: Setup, paths: Pointer[Path], rays: Pointer[Ray], count: int) -> None:
    dimension = dimensions.of_surface(paths[rays[0].owner].surfaces + 1)
    has_bounces = may_bounce(setup.settings)
    points = 0
    for slot in range(count):
        path = paths[rays[slot].owner]
        path.surfaces += 1
        draws.firsts[slot] = points
        points += 1 if path.bounces or path.light_samples > FEW_SOURCES else path.light_samples
    draws.firsts[count] = points
    if has_bounces:
        _draw_bounces(draws, setup, paths, rays, count, dimension + dimensions.SCATTERING)
    if has_bounces and points == count and dimension > dimensions.of_surface(1):
        # A surface's direct light and its bounce are separate terms of a sum, so they may share their numbers.
        for quad in range((count + 3) >> 2):
            store(draws.light_u + 4 * quad, load(draws.bounce_u + 4 * quad))
            store(draws.light_v + 4 * quad, load(draws.bounce_v + 4 * quad))
    else:
        _draw_lights(draws, setup, paths, rays, count, dimension + dimensions.LIGHT_POINTS)
    for quad in range((points + 3) >> 2 if setup.scene.lights.has_disks else 0):
        x, y = square_to_disk(load(draws.light_u + 4 * quad), load(draws.light_v + 4 * quad))
        store(draws.disk_x + 4 * quad, x)
        store(draws.disk_y + 4 * quad, y)
    for quad in range((count + 3) >> 2 if has_bounces else 0):
        u, v = load(draws.bounce_u + 4 * quad), load(draws.bounce_v + 4 * quad)
        directions = square_to_sphere(u, v)
        on_sphere = draws.on_sphere + 4 * quad
        on_sphere[0], on_sphere[1] = pick(directions, 0), pick(directions, 1)
        on_sphere[2], on_sphere[3] = pick(directions, 2), pick(directions, 3)
        # Roulette takes the last twelve bits of each number, which are random and barely move the direction.
        store(draws.roulette + 4 * quad, (_fraction(u * 4096.0) + _fraction(v * 4096.0) * (1.0 / 4096.0)))
