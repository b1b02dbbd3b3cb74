"""The sample numbers of a whole wave's surfaces, drawn together."""

from brdf.jit.language import Pointer, Vec, floor, inline, load, outline, store
from brdf.jit.vectors import pick
from raytracer.geometry.records import Ray
from raytracer.sampling.joint import JOINT_BOUNCES, POINTS
from raytracer.sampling.sequences import SOBOL, open_stream, pair, point_of, random_pair
from raytracer.sampling.warps import square_to_disk, square_to_sphere
from raytracer.sampling.waves import joint_pairs, line_up, line_up_jointly, sobol_pairs
from raytracer.shading.records import (
    FEW_SOURCES,
    Path,
    Vertex,
)

DIMENSIONS_PER_SURFACE = 1 << 26
DEEP = 2  # after this many surfaces, a pixel's paths lie too far apart for their light samples to gain from Sobol


@inline
def _fraction(value: Vec) -> Vec:
    return value - floor(value)


@inline
def _draw_bounces(vertex: Vertex, paths: Pointer[Path], rays: Pointer[Ray], count: int, dimension: int) -> None:
    draws, surfaces_before = vertex.draws, paths[rays[0].owner].surfaces - 1
    if vertex.settings.sampler != SOBOL:
        for slot in range(count):
            draws.bounce_u[slot], draws.bounce_v[slot] = pair(paths[rays[slot].owner].sampler, dimension)
    elif surfaces_before < JOINT_BOUNCES:
        points = vertex.stage.joint_points + 2 * POINTS * surfaces_before
        for slot in range(count):
            line_up_jointly(draws.samplers, slot, paths[rays[slot].owner].sampler, points)
        joint_pairs(draws.samplers, count, dimension, draws.bounce_u, draws.bounce_v)
    else:
        for slot in range(count):
            sampler = paths[rays[slot].owner].sampler
            line_up(draws.samplers, slot, sampler.seed, sampler.index)
        sobol_pairs(draws.samplers, count, dimension, draws.bounce_u, draws.bounce_v)


@outline
def draw_numbers(vertex: Vertex, paths: Pointer[Path], rays: Pointer[Ray], count: int) -> None:
    draws, dimension = vertex.draws, (paths[rays[0].owner].surfaces + 1) * DIMENSIONS_PER_SURFACE
    may_bounce, is_sobol = vertex.settings.bounces > 0, vertex.settings.sampler == SOBOL
    points, is_deep = 0, is_sobol and paths[rays[0].owner].surfaces >= DEEP
    for slot in range(count):
        path = paths[rays[slot].owner]
        path.surfaces += 1
        draws.firsts[slot], block = (
            points,
            1 if path.bounces or path.light_samples > FEW_SOURCES else path.light_samples,
        )
        for k in range(block):
            if is_deep:
                draws.light_u[points], draws.light_v[points] = random_pair(path.sampler, dimension + k)
            else:
                line_up(draws.samplers, points, path.sampler.seed, path.sampler.index * block + k)
            if not is_sobol:
                draws.light_u[points], draws.light_v[points] = point_of(
                    path.sampler, open_stream(path.sampler, dimension, block), k
                )
            points += 1
    draws.firsts[count] = points
    if is_sobol and not is_deep:
        sobol_pairs(draws.samplers, points, dimension, draws.light_u, draws.light_v)
    if may_bounce:
        _draw_bounces(vertex, paths, rays, count, dimension + 1)
    for group in range((points + 3) >> 2 if vertex.stage.lights.has_disks else 0):
        x, y = square_to_disk(load(draws.light_u + 4 * group), load(draws.light_v + 4 * group))
        store(draws.disk_x + 4 * group, x)
        store(draws.disk_y + 4 * group, y)
    for group in range((count + 3) >> 2 if may_bounce else 0):
        u, v = load(draws.bounce_u + 4 * group), load(draws.bounce_v + 4 * group)
        directions, on_sphere = square_to_sphere(u, v), draws.on_sphere + 4 * group
        on_sphere[0], on_sphere[1] = pick(directions, 0), pick(directions, 1)
        on_sphere[2], on_sphere[3] = pick(directions, 2), pick(directions, 3)
        # Roulette takes the last twelve bits of each number, which are random and barely move the direction.
        store(draws.roulette + 4 * group, (_fraction(u * 4096.0) + _fraction(v * 4096.0) * (1.0 / 4096.0)))
