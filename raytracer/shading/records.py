"""The whole scene as kernels see it, and the state of one path through it."""

from typing import Annotated

from brdf.jit.language import Double, Int32, Pointer, Ref, Struct, Vec, inline, outline, precise
from brdf.jit.vectors import Frame, lane_sum, vec
from brdf.lanes import Colour, Wavelengths
from brdf.reflectance import Parameters, Reflectance
from raytracer.geometry.fans import WIDTH, Fan
from raytracer.geometry.records import Geometry, Hit
from raytracer.geometry.surface import Surface
from raytracer.lights.packing import Lights
from raytracer.lights.records import Outlook
from raytracer.sampling.sequences import Sampler
from raytracer.sampling.textures import Texture

SCATTERING, MIRROR, GLASS, PANE = range(4)
AT_EVERY_HIT, AT_CENTROID, AT_VERTICES = range(3)
# Each layer sums three numbers a pixel. Lights take the layers after REST, in the scene's order.
DEPTH, NORMAL, ALBEDO, SHADOW, AMBIENT, DIFFUSE, SPECULAR, EMISSIVE, REST = range(9)


class Material(Struct):
    kind: Int32
    ior: float
    has_ambient: bool
    is_emissive: bool
    reflectance: Parameters  # a mirror's colour is its `specular`, and a glass's tint its `diffuse`
    ambient: Colour
    emissive: Colour
    diffuse_map: Ref[Texture]
    specular_map: Ref[Texture]
    ambient_map: Ref[Texture]
    emissive_map: Ref[Texture]
    roughness_map: Ref[Texture]
    normal_map: Ref[Texture]
    bump_map: Ref[Texture]


class Finish(Struct):
    """How one instance is shaded."""

    material: Ref[Material]
    lit_where: Int32
    needs_coordinates: bool
    needs_north: bool
    has_vertex_colours: bool  # which multiply `diffuse`
    north: Vec
    light_map: Ref[Texture]
    light_map_corners: Pointer[float]
    light_map_reach: float


class Stage(Struct):
    geometry: Geometry
    lights: Lights
    finishes: Pointer[Finish]
    is_classic: bool
    ambient: Colour
    background: Colour
    white: Parameters  # what a meter is made of


class Settings(Struct):
    seed: int
    sampler: Int32
    strata: Int32
    light_sampling: Int32
    bounces: Int32
    has_shadows: bool
    is_spectral: bool


class Path(Struct):
    stage: Ref[Stage]
    settings: Ref[Settings]
    sampler: Sampler
    light_samples: int  # per light, at the first surface that scatters
    light_index: int  # the sample's index from there on; a pilot's pair differs only in this
    travelled: float
    is_parallel: bool  # it comes from an orthographic camera
    lanes: Wavelengths
    to_red: Vec  # what each lane adds to the picture
    to_green: Vec
    to_blue: Vec
    radiance: Vec
    throughput: Vec
    layers: Pointer[Double]  # this pixel's, or null
    layer_count: int
    is_first: bool  # the surface at hand is the first that scatters
    shadow_rays: int

    # The surface at hand
    hit: Hit
    surface: Surface
    reflectance: Reflectance
    x: Vec  # north and west, about the shading normal
    y: Vec
    lobe_peak: float
    outlook: Outlook

    # The point sources at hand
    fan: Fan
    amounts: Annotated[Pointer[float], WIDTH]  # the irradiance that each gives head-on, per unit of strength
    cosines: Annotated[Pointer[float], WIDTH]
    solid_angles: Annotated[Pointer[float], WIDTH]
    us: Annotated[Pointer[float], WIDTH]
    vs: Annotated[Pointer[float], WIDTH]


@inline
def local_frame(path: Path) -> Frame:
    return Frame(path.x, path.y, path.surface.shading_normal)


@inline
def as_rgb(path: Path, colour: Vec) -> Vec:
    if not path.lanes.spectral:
        return colour
    return vec(lane_sum(colour * path.to_red), lane_sum(colour * path.to_green), lane_sum(colour * path.to_blue))


@inline
@precise
def accumulate(sums: Pointer[Double], values: Vec) -> None:
    sums[0] += values.x
    sums[1] += values.y
    sums[2] += values.z


@outline
def add_to_layer(path: Path, layer: int, values: Vec) -> None:
    if layer < path.layer_count and abs(values.x + values.y + values.z) < 1e37:
        accumulate(path.layers + 3 * layer, values)


@inline
def deposit(path: Path, layer: int, radiance: Vec) -> None:
    """Count light that leaves the surface at hand along the path."""
    path.radiance += radiance * path.throughput
    if path.layers:
        add_to_layer(path, layer, as_rgb(path, radiance * path.throughput))
