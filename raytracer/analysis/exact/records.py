"""One job for the exact picture's kernel, and a thread's workspace."""

from brdf.lanes import Colour, Wavelengths
from rayjit.language import (
    Double,
    Doubles,
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    inline,
    precise,
)
from raytracer.analysis.exact.lighting.patches import Patches
from raytracer.analysis.exact.lighting.receiver import Receiver
from raytracer.analysis.exact.lighting.source import Light
from raytracer.analysis.exact.surfaces.records import Finish
from raytracer.analysis.exact.surfaces.surface import Surface
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.trapezoids import Trapezoids
from raytracer.analysis.exact.visibility.views import View

TOO_INTRICATE, COINCIDENT, NO_HEADING, NEAR_OPTICS, UNSETTLED, DETAILED_LIGHT = range(1, 7)  # see `Doubts`
SURFACE, LIT, PENUMBRA, SHADOWED = 1, 2, 4, 8  # what some part of a pixel shows


class Camera(Struct):
    position: Doubles
    right: Doubles  # one pixel's step, at depth 1 unless rays are parallel
    down: Doubles
    forward: Doubles
    half_width: Double  # in pixels
    half_height: Double
    near: Double
    is_parallel: bool


class Job(Struct):
    camera: Camera
    world: World
    finishes: Pointer[Finish]
    lights: Pointer[Light]
    light_count: int
    optics: Pointer[Doubles]  # the centre and the half-sizes of a box around each mirror and glass
    optic_count: int
    ambient: Colour
    background: Colour
    rules: Pointer[Doubles]  # see `gathering.cubature`
    basis: Pointer[Vec]  # for `use_wavelengths`; null in RGB
    wavelengths: Vec
    extent: Double  # how far the objects that end reach from the origin
    level: Double  # the picture's mean, against which errors in its dark parts are judged
    tolerance: Double
    cosine_law: int
    is_classic: bool
    has_shadows: bool
    is_centred: bool


class Pixel(Struct):
    value: Doubles
    error: Double  # of its integrals
    edge_error: Double  # of where its edges lie
    column: Int32
    row: Int32
    doubt: Int32  # why it has no exact answer, or 0
    shows: Int32


class Probe(Struct):
    """All that working out one ray's radiance needs."""

    job: Ref[Job]
    pixel: Ref[Pixel]
    lanes: Wavelengths
    tolerance: Double  # of the light at one point
    signature: int  # it changes wherever the radiance may jump
    wants_only_signature: bool
    follows_curves: bool  # some straight side of the pixel's cells stands for a curve
    surface: Surface
    receiver: Receiver
    lit_view: View  # from the point
    shadow_view: View  # from where its shadow rays start
    edges: Edges
    trapezoids: Trapezoids
    patches: Patches


@inline
@precise
def doubt(probe: Probe, reason: int) -> None:
    if not (probe.wants_only_signature or probe.pixel.doubt):
        probe.pixel.doubt = reason


@inline
@precise
def sign(probe: Probe, mark: int) -> None:
    probe.signature = probe.signature * 1_000_003 ^ mark
