"""The exact picture's entry from Python."""

from brdf.lanes import use_rgb, use_wavelengths
from rayjit.entry import entry
from rayjit.language import (
    Pointer,
    Struct,
    double,
    inline,
    local,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
)
from raytracer.analysis.exact.pixels.cells import Cells
from raytracer.analysis.exact.pixels.cutting import cut_pixel
from raytracer.analysis.exact.pixels.integration import integrate_cells
from raytracer.analysis.exact.radiance import Sample, take_sample
from raytracer.analysis.exact.records import Camera, Job, Pixel, Probe
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.views import ENDLESS, View, aim


class Workspace(Struct):
    view: View
    probe: Probe
    edges: Edges
    cells: Cells


@inline
@precise
def _aim_at(view: View, camera: Camera, pixel: Pixel) -> None:
    aside = camera.right * (double(pixel.column) - camera.half_width) + camera.down * (
        double(pixel.row) - camera.half_height
    )
    apex = camera.position + aside if camera.is_parallel else camera.position
    corner = camera.forward if camera.is_parallel else camera.forward + aside
    aim(view, apex, Frame(camera.right, camera.down, corner), camera.near, ENDLESS, camera.is_parallel)


@entry
@precise
def exact_pixels(job: Job, space: Workspace, pixels: Pointer[Pixel], count: int) -> None:
    """Each has its column and its row, and is otherwise zero."""
    probe = space.probe
    probe.job = job
    probe.receiver.is_classic = job.is_classic
    use_rgb(probe.lanes)
    if job.basis:
        use_wavelengths(probe.lanes, job.wavelengths, job.basis)
    sample = local(Sample)
    for index in range(count):
        pixel = probe.pixel = pixels[index]
        _aim_at(space.view, job.camera, pixel)
        if job.is_centred:
            probe.tolerance = job.tolerance
            take_sample(probe, space.view, 0.5, 0.5, sample)
            pixel.value = sample.value
            pixel.error = sample.error
        else:
            cut_pixel(probe, space.edges, space.view, space.cells)
            integrate_cells(probe, space.view, space.cells)
