"""The one kernel that every render calls: advance a run of pixels.

Samples go through the scene in waves. A wave holds the next samples of a fixed block of pixels, in order, and the work
stops only between waves. So a pixel's bits do not depend on which thread or machine takes it, nor on interruptions.
"""

from typing import Annotated

from brdf.jit.entry import entry
from brdf.jit.language import Double, Int32, Pointer, Ref, Struct, Vec, inline, outline, precise, splat
from brdf.jit.vectors import dot, lane_max, vec
from brdf.lanes import use_rgb
from raytracer.geometry.records import Ray
from raytracer.geometry.traversal import MOST_RAYS, Tracer
from raytracer.rendering.camera import LENS, PIXEL, WAVELENGTH, Camera, Sights, camera_ray
from raytracer.rendering.wavelengths import Spectrometer, choose_wavelengths
from raytracer.sampling.sequences import SOBOL, mixed, pair
from raytracer.sampling.waves import line_up, sobol_pairs
from raytracer.shading.records import Bands, Path, Settings, Stage, Vertex, accumulate, as_rgb
from raytracer.shading.transport import RAY, follow, start_path

PILOT_LIGHT_SAMPLES = 4


class Pixel(Struct):
    total: Annotated[Pointer[Double], 3]
    count: Int32
    goal: Int32
    light_samples: Int32
    # The squared change of the mean when the count last reached a power of two, and the time before: the error's trace.
    change: float
    earlier_change: float
    last_mean: Vec


class Pilot(Struct):
    """Samples that steer the others, and are never averaged with them. They come in pairs that share a camera ray.

    With bounces, only the first of a pair bounces, and `mean` and `spread` are the second's: edges show in it without
    noise.
    """

    mean: Vec
    count: Int32
    goal: Int32
    spread: float  # summed squares about the mean, of the pairs' means
    light_spread: float  # summed squares of half the difference within a pair
    path_work: float
    light_work: float


class Probe(Struct):
    position: Vec
    direction: Vec


class Job(Struct):
    stage: Ref[Stage]
    camera: Camera
    spectrometer: Spectrometer
    settings: Settings
    first: int  # the number of the first pixel, which starts a block; the pointers below start there
    count: int
    block: Int32  # pixels
    sources_per_wave: Int32  # keeps waves short, and so Ctrl-C quick, where each path has very many
    halvings: Int32  # of each goal, for an early pass
    pixels: Pointer[Pixel]
    pilots: Pointer[Pilot]  # in place of `pixels`
    layers: Pointer[Double]
    layer_count: Int32
    probes: Pointer[Probe]  # in place of the camera; from the very first
    probe_kind: Int32
    replicates: Int32
    stop: Pointer[Int32]  # set by another thread


class Workspace(Struct):
    """One thread's own; it need hold nothing between calls."""

    rays: Annotated[Pointer[Ray], MOST_RAYS]
    paths: Annotated[Pointer[Path], MOST_RAYS]
    bands: Annotated[Pointer[Bands], MOST_RAYS]
    sights: Sights
    owners: Annotated[Pointer[Int32], MOST_RAYS]  # each path's pixel, by its index in the job
    vertex: Vertex
    tracer: Tracer


@inline
def _camera_pairs(
    job: Job, space: Workspace, count: int, dimension: int, us: Pointer[float], vs: Pointer[float]
) -> None:
    if job.settings.sampler == SOBOL:
        sobol_pairs(space.vertex.draws.samplers, count, dimension, us, vs)
    else:  # only Sobol has a pilot, so a path's own index is its camera's
        for slot in range(count):
            us[slot], vs[slot] = pair(space.paths[slot].sampler, dimension)


@inline
def _launch(job: Job, space: Workspace, count: int) -> None:
    sights = space.sights
    for slot in range(count):
        line_up(space.vertex.draws.samplers, slot, space.paths[slot].sampler.seed, space.paths[slot].camera_index)
        space.paths[slot].bands = space.bands[slot if job.settings.is_spectral else 0]
    if job.settings.is_spectral:
        _camera_pairs(job, space, count, WAVELENGTH, sights.u, sights.v)
        for slot in range(count):
            choose_wavelengths(job.spectrometer, space.bands[slot], sights.u[slot])
    _camera_pairs(job, space, count, PIXEL, sights.u, sights.v)
    if job.camera.aperture > 0.0:
        _camera_pairs(job, space, count, LENS, sights.lens_u, sights.lens_v)
    for slot in range(count):
        path, ray = space.paths[slot], space.rays[slot]
        ray.owner = slot
        if job.probes:
            probe, path.travelled = job.probes[(job.first + space.owners[slot]) // job.replicates], 0.0
            start_path(job.stage, path, ray, probe.position, probe.direction, job.probe_kind, job.probe_kind == RAY)
        else:
            origin, direction, path.travelled = camera_ray(job.camera, sights, slot)
            start_path(job.stage, path, ray, origin, direction, RAY, job.camera.sees_lights)


@inline
def _colour(path: Path) -> Vec:
    colour = as_rgb(path, path.radiance) * vec(1.0, 1.0, 1.0)
    return colour if lane_max(abs(colour)) < 1e37 and dot(colour, colour) >= 0.0 else splat(0.0)


@inline
@precise
def _mean(pixel: Pixel) -> Vec:
    share = 1.0 / pixel.count
    return vec(pixel.total[0] * share, pixel.total[1] * share, pixel.total[2] * share)


@inline
def _add_sample(pixel: Pixel, path: Path) -> None:
    accumulate(pixel.total, _colour(path))
    pixel.count += 1
    if pixel.count & pixel.count - 1 == 0:
        mean = _mean(pixel)
        pixel.earlier_change, pixel.change = pixel.change, dot(mean - pixel.last_mean, mean - pixel.last_mean)
        pixel.last_mean = mean


@inline
def _add_pair(pilot: Pilot, first: Path, second: Path) -> None:
    value, half_difference = (_colour(first) + _colour(second)) * 0.5, (_colour(first) - _colour(second)) * 0.5
    value = _colour(second) if first.most_bounces else value
    pilot.count += 1
    step = value - pilot.mean
    pilot.mean += step / float(pilot.count)
    pilot.spread += dot(step, value - pilot.mean)
    pilot.light_spread += dot(half_difference, half_difference)
    pilot.path_work += float(first.path_work + second.path_work)
    pilot.light_work += float(first.light_work + second.light_work)


@outline
def _run_wave(job: Job, space: Workspace, count: int) -> None:
    _launch(job, space, count)
    follow(space.vertex, space.paths, space.rays, count)
    if job.pilots:
        for i in range(count >> 1):
            _add_pair(job.pilots[space.owners[2 * i]], space.paths[2 * i], space.paths[2 * i + 1])
    else:
        for slot in range(count):
            _add_sample(job.pixels[space.owners[slot]], space.paths[slot])


@inline
def _advance_block(job: Job, space: Workspace, begin: int, end: int) -> None:
    seed, paired = mixed(job.settings.seed, 2 if job.pilots else 1), 1 if job.pilots else 0
    count = sources = 0
    for index in range(begin, end):
        if job.pilots:
            pilot = job.pilots[index]
            done, goal, light_samples = 2 * pilot.count, 2 * max(pilot.goal >> job.halvings, 1), PILOT_LIGHT_SAMPLES
        else:
            pixel = job.pixels[index]
            done, goal, light_samples = pixel.count, max(pixel.goal >> job.halvings, 1), pixel.light_samples
        number, width = job.first + index, job.camera.width
        key, column, row = mixed(seed, number), float(number % width), float(number // width)
        for sample in range(done, goal):
            path = space.paths[count]
            path.sampler.kind, path.sampler.strata = job.settings.sampler, job.settings.strata
            path.sampler.seed, path.sampler.index, path.camera_index = key, sample, sample >> paired
            path.most_bounces = 0 if sample & paired else job.settings.bounces
            path.light_samples, path.layers = light_samples, job.layers + 3 * job.layer_count * index
            space.sights.column[count], space.sights.row[count], space.owners[count] = column, row, index
            count, sources = count + 1, sources + light_samples
            if count == MOST_RAYS or (sources >= job.sources_per_wave and not count & paired):
                _run_wave(job, space, count)
                count = sources = 0
                if job.stop[0]:
                    return
    if count:
        _run_wave(job, space, count)


@entry
def renderer(job: Job, space: Workspace) -> int:
    """Returns the number of shadow rays."""
    vertex = space.vertex
    vertex.stage, vertex.settings, vertex.tracer = job.stage, job.settings, space.tracer
    vertex.outlook.geometry, vertex.outlook.tracer = job.stage.geometry, space.tracer
    vertex.is_parallel, vertex.layer_count = job.camera.is_parallel, job.layer_count
    space.tracer.counts_work = bool(job.pilots)
    vertex.shadow_rays = vertex.queued = begin = 0
    use_rgb(space.bands[0].lanes)
    while begin < job.count and not job.stop[0]:
        _advance_block(job, space, begin, min(begin + job.block, job.count))
        begin += job.block
    return vertex.shadow_rays
