"""The point of a surface that is being shaded."""

from brdf import dispatch as brdfs
from brdf.lanes import Wavelengths
from brdf.reflectance import Reflectance
from rayjit.language import Ref, Struct, Vec, inline, with_lane
from rayjit.vectors import Frame, frame_around, normalize, to_local
from raytracer.geometry.surface import (
    Surface,
    frame_towards,
)
from raytracer.shading.draws import Draws
from raytracer.shading.paths import Path
from raytracer.shading.setup import Setup


class ShadingPoint(Struct):
    setup: Ref[Setup]
    path: Ref[Path]
    lanes: Ref[Wavelengths]
    surface: Ref[Surface]
    origin: Vec  # where its rays start
    dimension: int  # the first of the sampler's that are its own
    draws: Ref[Draws]
    slot: int  # its place among those
    x: Vec  # north and west, about the shading normal
    y: Vec
    has_frame: bool  # a matte surface seldom needs those
    reflectance: Reflectance


@inline
def local_frame(point: ShadingPoint) -> Frame:
    return Frame(point.x, point.y, point.surface.shading_normal)


@inline
def set_frame(point: ShadingPoint, frame: Frame) -> None:
    point.x, point.y = frame.x, frame.y
    point.has_frame = True


@inline
def aim(point: ShadingPoint, to_viewer: Vec, has_north: bool, north: Vec) -> None:
    """Set its frame, and turn its BRDF to the viewer."""
    surface = point.surface
    normal = surface.shading_normal
    frame = frame_towards(normal, north, surface.along_u) if has_north else frame_around(normal)
    set_frame(point, frame)
    if not point.reflectance.is_matte:
        viewer = to_local(frame, to_viewer)
        # A shading normal may lean away from a viewer who can still see the face.
        brdfs.aim(point.reflectance, viewer if viewer.z > 1e-4 else normalize(with_lane(viewer, 2, 1e-4)))
