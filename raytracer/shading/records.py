"""The whole scene as kernels see it, and the state of one path through it."""

from typing import Annotated

from brdf.lanes import Colour, Wavelengths
from brdf.reflectance import Parameters, Reflectance
from rayjit.language import Byte, Double, Int32, Pointer, Ref, Struct, Vec, inline
from rayjit.vectors import Frame
from raytracer.geometry.records import WIDTH, Geometry, Ray, ShadowPacket
from raytracer.geometry.surface import Surface
from raytracer.geometry.traversal import MOST_RAYS, Tracer
from raytracer.lights.packing import Lights
from raytracer.lights.records import LightSampleContext
from raytracer.lights.tree import ChosenLights, CutWeights
from raytracer.sampling.joint import GROUP_SIZE
from raytracer.sampling.sequences import Sampler
from raytracer.sampling.textures import Texture
from raytracer.sampling.wavefronts import MOST_SAMPLERS, Samplers

FEW_SOURCES = 4  # up to this many from a plain light are cheaper one by one than as a packet
assert FEW_SOURCES * MOST_RAYS <= MOST_SAMPLERS
SEATS = 4 * MOST_RAYS + 4  # a group of one takes four, and joining writes four lanes
SCATTERING, MIRROR, GLASS, PANE = range(4)
AT_EVERY_HIT, AT_CENTROID, AT_VERTICES = range(3)
# Each layer sums three numbers a pixel. Lights take the layers after OTHER_LIGHT, in the scene's order.
DEPTH, NORMAL, ALBEDO, SHADOW, AMBIENT, DIFFUSE, SPECULAR, EMISSIVE, OTHER_LIGHT = range(9)


class Material(Struct):
    kind: Int32
    ior: float
    has_ambient: bool
    is_emissive: bool
    is_one_sided: bool  # the camera looks through its back, though light does not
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


class MaterialBinding(Struct):
    """How one instance is shaded."""

    material: Ref[Material]
    lit_where: Int32
    is_matte: bool
    is_plain: bool  # it is matte, under physical lighting, with no map, emission or ambient colour of its own
    needs_coordinates: bool
    needs_north: bool
    has_vertex_colours: bool  # which multiply `diffuse`
    north: Vec
    light_map: Ref[Texture]
    light_map_corners: Pointer[float]
    light_map_reach: float


class PackedScene(Struct):
    geometry: Geometry
    lights: Lights
    bindings: Pointer[MaterialBinding]
    joint_points: Pointer[Int32]
    is_classic: bool
    meter_tolerance: float  # a meter this far under a surface lies on it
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


class Bands(Struct):
    """What a path's four lanes of colour mean, and what each adds to the picture."""

    lanes: Wavelengths
    to_red: Vec
    to_green: Vec
    to_blue: Vec


class Path(Struct):
    radiance: Annotated[Pointer[Vec], 2]  # gathered before its first bounce, and after
    first_weight: Vec  # a group's member sets its throughput aside here when it bounces
    throughput: Vec
    meter: Vec  # where it starts, if at a meter
    sampler: Sampler
    bouncer: Sampler  # its group's, which takes over at the first bounce
    shares: Pointer[float]  # each member's, of what it gathers after that
    is_shared: bool  # if not, it has no shares
    bounce_square: float  # about the variance of its bounced light
    group: Int32  # tells a wavefront's groups apart; or NOTHING
    seat: Int32  # in `ReuseGroups`; or NOTHING
    first_seat: Int32  # its group's
    camera_index: int  # the sampler's own index starts at the first surface that scatters; a pilot's pair shares this
    bands: Ref[Bands]
    layers: Pointer[Double]  # its pixel's
    light_samples: Int32  # per light, at the first surface that scatters
    start: Int32
    surfaces: Int32
    bounces: Int32
    most_bounces: Int32
    passed: Int32  # backs of one-sided surfaces
    in_a_row: Int32  # mirrors and glass
    travelled: float
    sees_lights: bool  # and emissive surfaces
    may_meet_lights: bool
    is_from_camera: bool
    path_work: Int32  # steps of searching
    light_work: Int32
    blocked: Int32  # shadow rays, before its first bounce


class Delivery(Struct):
    """What a shadow ray brings to its path, unless it is blocked."""

    radiance: Vec
    path: Ref[Path]
    part: Byte  # of its radiance
    layer: Int32
    irradiance: float  # for the shadow layer


class ReuseGroups(Struct):
    """The paths of a wavefront that share their first bounces, by seat. Each group starts at a multiple of four."""

    x: Annotated[Pointer[float], SEATS]  # where its bounce starts
    y: Annotated[Pointer[float], SEATS]
    z: Annotated[Pointer[float], SEATS]
    normal_x: Annotated[Pointer[float], SEATS]
    normal_y: Annotated[Pointer[float], SEATS]
    normal_z: Annotated[Pointer[float], SEATS]
    gathered: Annotated[Pointer[Vec], SEATS]
    squares: Annotated[Pointer[float], SEATS]
    members: Annotated[Pointer[Ref[Path]], SEATS]
    sizes: Annotated[Pointer[Int32], SEATS]  # at a group's first seat
    shares: Annotated[Pointer[float], GROUP_SIZE * MOST_RAYS]
    count: int
    start: int  # of the latest group
    latest: int


class Draws(Struct):
    """The numbers for each ray's surface."""

    samplers: Samplers
    firsts: Annotated[Pointer[Int32], MOST_RAYS + 1]  # where each ray's points for the lights start
    light_u: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]
    light_v: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]
    bounce_u: Annotated[Pointer[float], MOST_RAYS]
    bounce_v: Annotated[Pointer[float], MOST_RAYS]
    disk_x: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]  # the light's, on the unit disk
    disk_y: Annotated[Pointer[float], FEW_SOURCES * MOST_RAYS]
    roulette: Annotated[Pointer[float], MOST_RAYS]
    on_sphere: Annotated[Pointer[Vec], MOST_RAYS]  # the bounce's, as a unit vector


class Vertex(Struct):
    """The place where paths are shaded, one surface at a time."""

    stage: Ref[PackedScene]
    settings: Ref[Settings]
    tracer: Ref[Tracer]
    is_parallel: bool  # the camera's rays
    layer_count: int
    shadow_rays: int

    # The surface at hand
    path: Ref[Path]
    lanes: Ref[Wavelengths]
    dimension: int  # the first of the sampler's that are this surface's
    surface: Ref[Surface]
    slot: int  # of its ray in the wavefront
    reflectance: Reflectance
    x: Vec  # north and west, about the shading normal
    y: Vec
    has_frame: bool  # a matte surface seldom needs those
    lobe_peak: float
    context: LightSampleContext
    survey: CutWeights
    chosen: ChosenLights

    # The point sources at hand
    packet: ShadowPacket
    amounts: Annotated[Pointer[float], WIDTH]  # the irradiance that each gives head-on, per unit of strength
    cosines: Annotated[Pointer[float], WIDTH]
    solid_angles: Annotated[Pointer[float], WIDTH]
    us: Annotated[Pointer[float], WIDTH]
    vs: Annotated[Pointer[float], WIDTH]

    # For each ray of the wavefront
    surfaces: Annotated[Pointer[Surface], MOST_RAYS]
    goes_on: Annotated[Pointer[bool], MOST_RAYS]
    feelers: Annotated[Pointer[Ray], MOST_RAYS]
    draws: Draws
    groups: ReuseGroups

    # Shadow rays that wait to be traced together
    queued: int
    queue: Annotated[Pointer[Ray], MOST_RAYS]
    deliveries: Annotated[Pointer[Delivery], MOST_RAYS]


@inline
def local_frame(vertex: Vertex) -> Frame:
    return Frame(vertex.x, vertex.y, vertex.surface.shading_normal)
