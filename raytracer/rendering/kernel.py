"""The one kernel that every render calls: advance a run of pixels.

A pixel's samples depend only on the seed, its number and theirs, and are summed in order. So its bits do not depend on
which thread or machine takes it, nor on how often the work is interrupted.
"""

from typing import Annotated

from brdf.jit.entry import entry
from brdf.jit.language import Double, Int32, Pointer, Ref, Struct, Vec, inline, local, outline, precise, splat
from brdf.jit.vectors import dot, lane_max, vec
from brdf.lanes import use_rgb
from raytracer.rendering.camera import WAVELENGTH, Camera, camera_ray
from raytracer.rendering.wavelengths import Spectrometer, choose_wavelengths
from raytracer.sampling.sequences import mixed, pair
from raytracer.shading.records import Path, Settings, Stage, accumulate, as_rgb
from raytracer.shading.transport import RAY, follow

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
    """Samples that steer the others, and are never averaged with them. They come in pairs that share a camera ray."""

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
    first: int  # the number of the first pixel; the pointers below start there
    count: int
    halvings: Int32  # of each goal, for an early pass
    pixels: Pointer[Pixel]
    pilots: Pointer[Pilot]  # in place of `pixels`
    layers: Pointer[Double]
    layer_count: Int32
    probes: Pointer[Probe]  # in place of the camera; from the very first
    probe_kind: Int32
    replicates: Int32
    stop: Pointer[Int32]  # set by another thread


@outline
def _sample(job: Job, path: Path, column: int, row: int) -> Vec:
    if job.probes:
        probe = job.probes[row]
        origin, direction, travelled = probe.position, probe.direction, 0.0
    else:
        origin, direction, travelled = camera_ray(job.camera, path.sampler, column, row)
    path.travelled = travelled
    if job.settings.is_spectral:
        choose_wavelengths(job.spectrometer, path, pair(path.sampler, WAVELENGTH)[0])
    follow(path, origin, direction, job.probe_kind if job.probes else RAY)
    colour = as_rgb(path, path.radiance) * vec(1.0, 1.0, 1.0)
    return colour if lane_max(abs(colour)) < 1e37 and dot(colour, colour) >= 0.0 else splat(0.0)


@inline
@precise
def _mean(pixel: Pixel) -> Vec:
    return vec(pixel.total[0] / pixel.count, pixel.total[1] / pixel.count, pixel.total[2] / pixel.count)


@inline
def _advance(job: Job, path: Path, pixel: Pixel, column: int, row: int) -> None:
    path.light_samples = pixel.light_samples
    goal = max(pixel.goal >> job.halvings, 1)
    while pixel.count < goal and not job.stop[0]:
        path.sampler.index = path.light_index = pixel.count
        accumulate(pixel.total, _sample(job, path, column, row))
        pixel.count += 1
        if pixel.count & pixel.count - 1 == 0:
            mean = _mean(pixel)
            pixel.earlier_change, pixel.change = pixel.change, dot(mean - pixel.last_mean, mean - pixel.last_mean)
            pixel.last_mean = mean


@inline
def _advance_pilot(job: Job, path: Path, pilot: Pilot, column: int, row: int) -> None:
    path.light_samples = PILOT_LIGHT_SAMPLES
    while pilot.count < pilot.goal and not job.stop[0]:
        path.hit.work = path.fan.work = 0
        path.sampler.index, path.light_index = pilot.count, 2 * pilot.count
        first = _sample(job, path, column, row)
        path.sampler.index, path.light_index = pilot.count, 2 * pilot.count + 1
        second = _sample(job, path, column, row)
        value, half_difference = (first + second) * 0.5, (first - second) * 0.5
        pilot.count += 1
        step = value - pilot.mean
        pilot.mean += step / float(pilot.count)
        pilot.spread += dot(step, value - pilot.mean)
        pilot.light_spread += dot(half_difference, half_difference)
        pilot.path_work += float(path.hit.work)
        pilot.light_work += float(path.fan.work)


@entry
def renderer(job: Job) -> int:
    """Returns the number of shadow rays."""
    path = local(Path)
    path.stage, path.settings, path.outlook.geometry = job.stage, job.settings, job.stage.geometry
    path.sampler.kind, path.sampler.strata = job.settings.sampler, job.settings.strata
    path.is_parallel, path.layer_count = job.camera.is_parallel, job.layer_count
    path.shadow_rays = path.hit.work = path.fan.work = 0
    use_rgb(path.lanes)
    seed, width = mixed(job.settings.seed, 2 if job.pilots else 1), job.replicates if job.probes else job.camera.width
    for index in range(job.count):
        number = job.first + index
        path.sampler.seed = mixed(seed, number)
        path.layers = job.layers + 3 * job.layer_count * index
        if job.pilots:
            _advance_pilot(job, path, job.pilots[index], number % width, number // width)
        else:
            _advance(job, path, job.pixels[index], number % width, number // width)
    return path.shadow_rays
