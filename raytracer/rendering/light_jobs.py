"""The records of a job that traces paths from the lights."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Ref, Struct, Vec
from raytracer.caustics.photons import Photon
from raytracer.caustics.targets import Targets
from raytracer.geometry.records import Ray
from raytracer.geometry.surface import Surface
from raytracer.geometry.traversal import MOST_RAYS, Tracer
from raytracer.rendering.camera import Camera
from raytracer.rendering.wavelengths import Spectrometer
from raytracer.sampling.regions import RegionNode
from raytracer.shading.frozen import FrozenBrdf
from raytracer.shading.paths import Bands, Path
from raytracer.shading.point import ShadingPoint
from raytracer.shading.records import PackedScene, Settings
from raytracer.shading.setup import Setup
from raytracer.shading.virtual_lights import VirtualLight


class Splat(Struct):
    """What one path adds to one pixel, as if it were the only path."""

    colour: Vec  # RGB; but a glint's has the lanes of the paths that it is added to
    pixel: Int32  # row by row
    layer: Int32
    cell: Int32  # see `Photon`
    chance: float


class Focus(Struct):
    """A ball around what is seen, and around the walls that hold it."""

    centre: Vec
    radius: float  # 0 for none


class LightJob(Struct):
    scene: Ref[PackedScene]
    camera: Camera
    spectrometer: Spectrometer
    settings: Settings
    targets: Targets
    focus: Focus
    sequence: int  # which scramble
    first: int
    count: int
    glinting: Pointer[VirtualLight]  # if given, its paths start at these lights, which number `count`
    # It makes either splats or virtual lights. Both counts go on past the room that there is.
    splats: Pointer[Splat]
    virtual_lights: Pointer[VirtualLight]
    capacity: int
    made: int
    glosses: int  # the address of the room for those
    gloss_capacity: int  # in bytes
    gloss_bytes: int
    sure_loss: float  # a path goes on for sure until it has lost this share of the power that it first landed with
    sharpest: float  # see `VirtualLights`
    sharpest_glint: float
    sources: Pointer[RegionNode]  # if the regions of virtual lights are known yet
    bounds: Pointer[Vec]
    dropped_samples: int


class LightPath(Struct):
    photon: Photon
    bands: Bands
    bounces: int
    has_just_missed: bool  # a surface, by its opacity
    layer: Int32
    landed: float  # its power at its first landing, by which roulette judges it
    # Of a path that starts at a glint:
    source: Ref[VirtualLight]
    intensity: Vec  # along its ray
    glint_odds: float


class LightWorkspace(Struct):
    setup: Setup
    tracer: Tracer
    point: ShadingPoint
    path: Path  # which stands in for the camera's, when materials are applied
    surface: Surface
    shared_bands: Bands
    unmapped_normal: Vec
    frozen: FrozenBrdf
    light_paths: Annotated[Pointer[LightPath], MOST_RAYS]
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    # Splats that wait for their rays to the camera.
    waiting: int
    sights: Annotated[Pointer[Ray], MOST_RAYS]
    distances: Annotated[Pointer[float], MOST_RAYS]
    splats: Annotated[Pointer[Splat], MOST_RAYS]
