"""The BVH, rays and packets in memory. A child is an address whose low two bits say what lies there."""

from typing import Annotated

from rayjit.language import Double, Int32, Pointer, Ref, Struct, Vec, inline, load, store
from rayjit.vectors import Frame, Vecs, vec
from raytracer.sampling.textures import Texture

NODE, TRIANGLES, INSTANCE = range(3)
TAG = 3
NOTHING = -1
FAR = 1e30
BLOCKED = -1.0  # the distance of a shadow ray that has met something opaque
WIDTH = 64  # rays in a packet: one for each bit of `live`
STACK_DEPTH = 256  # three siblings wait at each level of two BVHs, and `bvh_builder` caps the levels


class Node(Struct):
    """Four boxes, 128 bytes. An unused one is inside out."""

    planes: Annotated[Pointer[Vec], 6]  # low x, high x, low y, high y, low z, high z
    children: Annotated[Pointer[int], 4]


class Triangle4(Struct):
    """Four triangles by component, 416 bytes, of which most rays read the first 256. An unused one has no normal."""

    normal: Annotated[Pointer[Vec], 3]
    height: Vec  # of its plane, along the normal
    first_weight: Annotated[Pointer[Vec], 4]  # a corner's barycentric weight is this times (x, y, z, 1)
    second_weight: Annotated[Pointer[Vec], 4]
    doubt: Vec  # how far rounding can move a weight
    magnitude: Vec  # of the coordinates whose rounding moves its plane
    primitives: Annotated[Pointer[Int32], 4]
    instances: Annotated[Pointer[Int32], 4]  # only for triangles that were flattened into the top BVH
    corners: Annotated[Pointer[Vec], 9]
    setback: Vec  # how far behind it a hit on its back counts as lying; see `backs`


class Matrix(Struct):
    """The columns of a linear map."""

    x: Vec
    y: Vec
    z: Vec


class Opacity(Struct):
    """The chance that a ray meets a surface is the product of these."""

    factor: float
    texture: Ref[Texture]
    alphas: Pointer[float]  # at a mesh's vertices
    is_mask: bool  # the chance is then 1 where the product reaches `cutoff`, and 0 elsewhere
    cutoff: float


class Instance(Struct):
    """One placed shape or mesh."""

    tag: int  # of an exact shape
    is_mesh: bool
    is_curved: bool  # as it is shaded
    index: Int32
    root: int  # of a mesh's own BVH; 0 if its triangles are in the top BVH
    is_mirrored: bool
    has_holes: bool  # searches pass over it where its opacity is 0, and shadow rays end where that is 1
    lift: float  # a hair towards its front, so that it wins over what else lies in its plane
    magnitude: float  # of the coordinates whose rounding affects its own BVH
    centre: Vec
    to_local: Matrix
    to_world: Matrix
    exact_centre: Annotated[Pointer[Double], 3]
    exact_to_local: Annotated[Pointer[Double], 9]  # by rows
    faces: Pointer[Int32]
    normals: Pointer[float]
    uvs: Pointer[float]
    second_uvs: Pointer[float]
    # A cut-out's faces mostly repeat a few triangles of its texture. Listed once, those stay in the cache.
    uv_triangles: Pointer[float]  # both sets at each corner
    uv_triangle_numbers: Pointer[Int32]  # by face
    colours: Pointer[float]
    tangents: Pointer[float]
    opacity: Ref[Opacity]  # null if it is opaque
    own: Annotated[Pointer[Vec], 2]  # an exact shape's own fields


class Aggregate(Struct):
    """Things that one search covers."""

    root: int
    plane_count: int
    planes: Pointer[Int32]
    instances: Pointer[Instance]
    is_non_opaque: bool
    has_holes: bool  # some instance has
    has_setbacks: bool


class Geometry(Struct):
    solids: Aggregate
    non_opaque: Aggregate  # what shadow rays may pass through: thin glass, and all that has an opacity
    optics: Aggregate  # the mirrors and glass of both, once more
    has_non_opaque: bool


class Ray(Struct):
    """`traversal.set_ray` starts one, and a search leaves its hit in it."""

    origin: Vec
    direction: Vec
    distance: float  # in lengths of the direction
    work: Int32  # steps taken
    instance: Int32
    triangle: int  # a leaf's address plus a lane, or which face of an exact shape
    ignored: Int32  # an exact shape that it passes through
    owner: Int32  # for the caller


class ShadowPacket(Struct):
    """Rays from `origin` to `origin + reach · (x, y, z)`."""

    origin: Vec
    reach: float
    count: int
    live: int
    ignored: int  # an exact shape that blocks nothing
    work: int
    skips: int  # how many packets to leave unswept, since the last sweep was given up
    x: Annotated[Pointer[float], WIDTH]
    y: Annotated[Pointer[float], WIDTH]
    z: Annotated[Pointer[float], WIDTH]


@inline
def rays_at(packet: ShadowPacket, first: int) -> Vecs:
    return Vecs(load(packet.x + first), load(packet.y + first), load(packet.z + first))


@inline
def set_rays(packet: ShadowPacket, first: int, rays: Vecs) -> None:
    store(packet.x + first, rays.x)
    store(packet.y + first, rays.y)
    store(packet.z + first, rays.z)


@inline
def ray_at(packet: ShadowPacket, index: int) -> Vec:
    return vec(packet.x[index], packet.y[index], packet.z[index])


@inline
def columns(matrix: Matrix) -> Frame:
    return Frame(matrix.x, matrix.y, matrix.z)


@inline
def vectors_at(components: Pointer[Vec]) -> Vecs:
    return Vecs(components[0], components[1], components[2])
