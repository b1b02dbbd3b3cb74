"""A whole packet against triangles or one exact shape, four rays at a time."""

from typing import Annotated

from rayjit.language import (
    Pointer,
    Struct,
    Vec,
    bits,
    copysign,
    count_bits,
    inline,
    load,
    lowest_bit,
    maximum,
    minimum,
    noinline,
    precise,
    select,
    splat,
    store,
    truncate,
)
from rayjit.vectors import (
    Vecs,
    dots,
    dots_with,
    lane_max,
    scaled,
    vec,
)
from raytracer.geometry import exact
from raytracer.geometry.records import (
    FAR,
    WIDTH,
    Instance,
    ShadowPacket,
    Triangle4,
    ray_at,
    rays_at,
    vectors_at,
)

PINHOLE = 2.0**-22


class Occlusion(Struct):
    sides: Annotated[Pointer[float], 48]  # of four triangles' pyramids: three edges and the plane, by component
    depths: Annotated[Pointer[float], WIDTH]  # how far each ray lies within the triangle that it is deepest in
    slack: float
    is_used: bool


@inline
def clear_occlusion(occlusion: Occlusion, centre: Vec, half: Vec) -> None:
    """For a packet whose rays lie within `half` of `centre`."""
    # Edges that meet at a vertex are rounded apart, and would leave a pinhole there.
    occlusion.slack = -PINHOLE * lane_max(abs(centre) + half)
    occlusion.is_used = False


@inline
def _relative(corner: Pointer[Vec], origin: Vec) -> Vecs:
    return Vecs(corner[0] - origin.x, corner[1] - origin.y, corner[2] - origin.z)


@inline
def _edge_plane(a: Vecs, b: Vecs) -> Vecs:
    """The normal of the plane through the origin and an edge. Swapping the ends changes exactly its sign."""
    along = Vecs(b.x - a.x, b.y - a.y, b.z - a.z)
    middle = Vecs(b.x + a.x, b.y + a.y, b.z + a.z)
    return Vecs(
        middle.y * along.z - middle.z * along.y,
        middle.z * along.x - middle.x * along.z,
        middle.x * along.y - middle.y * along.x,
    )


@inline
def _range(plane: Vecs, centre: Vec, half: Vec) -> tuple[Vec, Vec]:
    """Bounds on the dot product of four vectors with any ray."""
    middle = dots_with(plane, centre)
    radius = dots_with(Vecs(abs(plane.x), abs(plane.y), abs(plane.z)), half)
    return middle - radius, middle + radius


@inline
def _keep_side(sides: Pointer[float], side: Vecs) -> None:
    store(sides, side.x)
    store(sides + 4, side.y)
    store(sides + 8, side.z)


@inline
def _side_at(sides: Pointer[float], side: int) -> Vec:
    return vec(sides[12 * side], sides[12 * side + 4], sides[12 * side + 8])


@inline
def _cover(packet: ShadowPacket, occlusion: Occlusion, lane: int, cutting: int) -> None:
    """`cutting` has a bit for each of a triangle's sides that some ray may lie outside: mostly an edge or two."""
    sides = occlusion.sides + lane
    depths = occlusion.depths
    quads = (packet.count + 3) >> 2
    if cutting < 7:
        one, other = _side_at(sides, 1 - (cutting & 1)), _side_at(sides, 1 + (cutting >> 2))
        for quad in range(quads):
            rays = rays_at(packet, 4 * quad)
            store(
                depths + 4 * quad,
                maximum(minimum(dots_with(rays, one), dots_with(rays, other)), load(depths + 4 * quad)),
            )
        return
    first = _side_at(sides, 0)
    second = _side_at(sides, 1)
    third = _side_at(sides, 2)
    plane = _side_at(sides, 3)
    beyond = occlusion.slack - 1.0 / packet.reach
    for quad in range(quads):
        rays = rays_at(packet, 4 * quad)
        past = beyond + rays.x * plane.x + rays.y * plane.y + rays.z * plane.z
        inside = minimum(
            minimum(dots_with(rays, first), dots_with(rays, second)), minimum(dots_with(rays, third), past)
        )
        store(depths + 4 * quad, maximum(inside, load(depths + 4 * quad)))


@inline
def block_by_triangles(
    triangles: Triangle4, packet: ShadowPacket, centre: Vec, half: Vec, occlusion: Occlusion
) -> None:
    """A ray that a triangle blocks has no negative dot with the normals of the frustum over it."""
    normal = vectors_at(triangles.normal)
    # With the normal divided by its plane's distance, a ray gets to the plane if their dot product exceeds 1 / reach.
    gap = triangles.height - dots_with(normal, packet.origin)
    plane = scaled(normal, 1.0 / gap)
    needed = 1.0 / packet.reach
    nearest, farthest = _range(plane, centre, half)
    possible = (farthest > needed) & (abs(gap) > 0.0)
    packet.work += 2
    if not bits(possible):
        return
    a = _relative(triangles.corners, packet.origin)
    b = _relative(triangles.corners + 3, packet.origin)
    c = _relative(triangles.corners + 6, packet.origin)
    first, second, third = _edge_plane(a, b), _edge_plane(b, c), _edge_plane(c, a)
    # The edges' planes add up to a normal that follows the winding. Scaled to about 1, their errors are alike.
    inwards = copysign(splat(1.0), (dots(first, normal) + dots(second, normal) + dots(third, normal)) * gap)
    first = _scaled_to_one(first, inwards)
    second = _scaled_to_one(second, inwards)
    third = _scaled_to_one(third, inwards)
    first_low, first_high = _range(first, centre, half)
    second_low, second_high = _range(second, centre, half)
    third_low, third_high = _range(third, centre, half)
    candidates = bits(possible & (minimum(minimum(first_high, second_high), third_high) >= 0.0))
    packet.work += 6 + count_bits(candidates) * (1 + (packet.count >> 3))
    if not candidates:
        return
    for quad in range(0 if occlusion.is_used else (packet.count + 3) >> 2):
        store(occlusion.depths + 4 * quad, splat(-FAR))
    occlusion.is_used = True
    _keep_side(occlusion.sides, first)
    _keep_side(occlusion.sides + 12, second)
    _keep_side(occlusion.sides + 24, third)
    _keep_side(occlusion.sides + 36, plane)
    cuttings = truncate(
        select(first_low > 0.0, 0.0, 1.0)
        + select(second_low > 0.0, 0.0, 2.0)
        + select(third_low > 0.0, 0.0, 4.0)
        + select(nearest > needed, 0.0, 8.0)
    )
    while candidates:
        lane = lowest_bit(candidates)
        candidates = candidates & candidates - 1
        if not cuttings[lane]:
            packet.live = 0
            return
        _cover(packet, occlusion, lane, cuttings[lane])


@inline
def _scaled_to_one(plane: Vecs, sign: Vec) -> Vecs:
    return scaled(plane, sign / maximum(abs(plane.x) + abs(plane.y) + abs(plane.z), 1e-30))


@inline
def strike_out(packet: ShadowPacket, occlusion: Occlusion) -> None:
    blocked = 0
    for quad in range((packet.count + 3) >> 2 if occlusion.is_used else 0):
        blocked |= bits(load(occlusion.depths + 4 * quad) > occlusion.slack) << 4 * quad
    packet.live &= ~blocked


@noinline
def block_by_shape(shape: Instance, packet: ShadowPacket) -> None:
    if shape.index == packet.ignored or exact.block(shape, packet):
        return
    waiting = packet.live
    packet.work += count_bits(waiting)
    while waiting:
        index = lowest_bit(waiting)
        waiting &= waiting - 1
        if exact.first_hit(shape, packet.origin, ray_at(packet, index))[0] < packet.reach:
            packet.live ^= 1 << index


@inline
@precise
def _side_of(plane: Instance, point: Vec) -> float:
    return 1.0 if exact.local_point(plane, point).z > 0.0 else -1.0


@inline
def may_cross(plane: Instance, packet: ShadowPacket) -> bool:
    """Whether any ray heads for an endless plane; most head away from the floor that they start on."""
    upwards = vec(plane.to_local.x.z, plane.to_local.y.z, plane.to_local.z.z)
    side = _side_of(plane, packet.origin)
    heading = 0
    for quad in range((packet.count + 3) >> 2):
        heading |= bits(dots_with(rays_at(packet, 4 * quad), upwards) * side < 0.0) << 4 * quad
    return heading & packet.live != 0
