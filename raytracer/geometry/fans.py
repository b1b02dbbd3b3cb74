"""Shadow rays that share an origin, tested together.

The tree is walked once with the pyramid that holds them all, and each triangle in it is tested against four rays at a
time. Where the pyramid holds too many triangles for that to pay, the sweep gives up and leaves the rays to `traversal`.
"""

from typing import Annotated

from brdf.jit.language import (
    Pointer,
    Struct,
    Vec,
    bits,
    copysign,
    count_bits,
    inline,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    select,
    splat,
    sqrt,
    store,
    truncate,
    view,
)
from brdf.jit.vectors import (
    Vecs,
    all_to_world,
    dots,
    dots_with,
    lane_max,
    lane_min,
    scaled,
    spread,
    vec,
)
from raytracer.geometry import quadrics
from raytracer.geometry.boxes import WIDENED, reciprocal
from raytracer.geometry.records import (
    FAR,
    INSTANCE,
    MESH,
    NODE,
    PACK,
    SPHERE,
    STACK_DEPTH,
    TAG,
    Group,
    Instance,
    Node,
    Pack,
    columns,
    vectors_at,
)
from raytracer.geometry.traversal import BLOCKED, FEW_RAYS, Tracer, any_hits, set_ray

WIDTH = FEW_RAYS  # rays in a fan: one for each bit of `live`
FEWEST_SWEPT = 5
RAYS_PER_VISIT, SPARE_VISITS = 3, 6  # a sweep that needs more visits than this allows is given up
FARTHEST_SPHERE = 20.0  # in radii
REST = 8
MOST_INSTANCES = 32
PINHOLE = 2.0**-22


class Fan(Struct):
    """Rays from `origin` to `origin + reach · (x, y, z)`."""

    origin: Vec
    reach: float
    count: int
    live: int
    ignored: int  # a quadric that blocks nothing
    work: int
    rest: int  # how many fans to leave unswept, since the last sweep was given up
    x: Annotated[Pointer[float], WIDTH]
    y: Annotated[Pointer[float], WIDTH]
    z: Annotated[Pointer[float], WIDTH]


class _Stack(Struct):
    children: Annotated[Pointer[int], STACK_DEPTH]


class _Shade(Struct):
    sides: Annotated[Pointer[float], 48]  # of four triangles' pyramids: three edges and the plane, by component
    depths: Annotated[Pointer[float], WIDTH]  # how far each ray lies within the triangle that it is deepest in
    slack: float
    is_used: bool


class _Met(Struct):
    count: int
    instances: Annotated[Pointer[int], MOST_INSTANCES]


@inline
def rays_at(fan: Fan, first: int) -> Vecs:
    return Vecs(load(fan.x + first), load(fan.y + first), load(fan.z + first))


@inline
def set_rays(fan: Fan, first: int, rays: Vecs) -> None:
    store(fan.x + first, rays.x)
    store(fan.y + first, rays.y)
    store(fan.z + first, rays.z)


@inline
def ray_at(fan: Fan, index: int) -> Vec:
    return vec(fan.x[index], fan.y[index], fan.z[index])


@inline
def _bounds(fan: Fan) -> tuple[Vec, Vec]:
    low, high = spread(splat(FAR)), spread(splat(-FAR))
    for group in range((fan.count + 3) >> 2):
        rays = rays_at(fan, 4 * group)
        low = Vecs(minimum(rays.x, low.x), minimum(rays.y, low.y), minimum(rays.z, low.z))
        high = Vecs(maximum(rays.x, high.x), maximum(rays.y, high.y), maximum(rays.z, high.z))
    return vec(lane_min(low.x), lane_min(low.y), lane_min(low.z)), vec(
        lane_max(high.x), lane_max(high.y), lane_max(high.z)
    )


@inline
def _slab(planes: Pointer[Vec], origin: float, low: float, high: float, near: Vec, far: Vec) -> tuple[Vec, Vec]:
    """Narrow the distances at which the pyramid overlaps four slabs; `low` and `high` are its slopes' reciprocals."""
    passes_top, reaches_bottom = (planes[1] - origin) * low, (planes[0] - origin) * high
    if low > 0.0:
        return maximum(near, reaches_bottom), minimum(far, passes_top)
    if high < 0.0:
        return maximum(near, passes_top), minimum(far, reaches_bottom)
    return maximum(near, maximum(passes_top, reaches_bottom)), far


@inline
def _relative(corner: Pointer[Vec], origin: Vec) -> Vecs:
    return Vecs(corner[0] - origin.x, corner[1] - origin.y, corner[2] - origin.z)


@inline
def _edge_plane(a: Vecs, b: Vecs) -> Vecs:
    """The normal of the plane through the origin and an edge. Swapping the ends changes exactly its sign."""
    along, middle = Vecs(b.x - a.x, b.y - a.y, b.z - a.z), Vecs(b.x + a.x, b.y + a.y, b.z + a.z)
    return Vecs(
        middle.y * along.z - middle.z * along.y,
        middle.z * along.x - middle.x * along.z,
        middle.x * along.y - middle.y * along.x,
    )


@inline
def _range(plane: Vecs, centre: Vec, half: Vec) -> tuple[Vec, Vec]:
    """Bounds on the dot product of four vectors with any ray."""
    middle, radius = dots_with(plane, centre), dots_with(Vecs(abs(plane.x), abs(plane.y), abs(plane.z)), half)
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
def _cover(fan: Fan, shade: _Shade, lane: int, cutting: int) -> None:
    """`cutting` has a bit for each of a triangle's sides that some ray may lie outside: mostly an edge or two."""
    sides, depths, groups = shade.sides + lane, shade.depths, (fan.count + 3) >> 2
    if cutting < 7:
        one, other = _side_at(sides, 1 - (cutting & 1)), _side_at(sides, 1 + (cutting >> 2))
        for group in range(groups):
            rays = rays_at(fan, 4 * group)
            store(
                depths + 4 * group,
                maximum(minimum(dots_with(rays, one), dots_with(rays, other)), load(depths + 4 * group)),
            )
        return
    first, second, third, plane = _side_at(sides, 0), _side_at(sides, 1), _side_at(sides, 2), _side_at(sides, 3)
    beyond = shade.slack - 1.0 / fan.reach
    for group in range(groups):
        rays = rays_at(fan, 4 * group)
        past = beyond + rays.x * plane.x + rays.y * plane.y + rays.z * plane.z
        inside = minimum(
            minimum(dots_with(rays, first), dots_with(rays, second)), minimum(dots_with(rays, third), past)
        )
        store(depths + 4 * group, maximum(inside, load(depths + 4 * group)))


@inline
def _meet_pack(pack: Pack, fan: Fan, centre: Vec, half: Vec, shade: _Shade) -> None:
    """A ray that a triangle blocks has no negative dot with the normals of the pyramid over it."""
    normal = vectors_at(pack.normal)
    # With the normal divided by its plane's distance, a ray gets to the plane if their dot product exceeds 1 / reach.
    gap = pack.height - dots_with(normal, fan.origin)
    plane, needed = scaled(normal, 1.0 / gap), 1.0 / fan.reach
    nearest, farthest = _range(plane, centre, half)
    possible = (farthest > needed) & (abs(gap) > 0.0)
    fan.work += 2
    if not bits(possible):
        return
    a = _relative(pack.corners, fan.origin)
    b = _relative(pack.corners + 3, fan.origin)
    c = _relative(pack.corners + 6, fan.origin)
    first, second, third = _edge_plane(a, b), _edge_plane(b, c), _edge_plane(c, a)
    # The edges' planes add up to a normal that follows the winding. Scaled to about 1, their errors are alike.
    inwards = copysign(splat(1.0), (dots(first, normal) + dots(second, normal) + dots(third, normal)) * gap)
    first, second, third = (
        _scaled_to_one(first, inwards),
        _scaled_to_one(second, inwards),
        _scaled_to_one(third, inwards),
    )
    first_low, first_high = _range(first, centre, half)
    second_low, second_high = _range(second, centre, half)
    third_low, third_high = _range(third, centre, half)
    candidates = bits(possible & (minimum(minimum(first_high, second_high), third_high) >= 0.0))
    fan.work += 6 + count_bits(candidates) * (1 + (fan.count >> 3))
    if not candidates:
        return
    for group in range(0 if shade.is_used else (fan.count + 3) >> 2):
        store(shade.depths + 4 * group, splat(-FAR))
    shade.is_used = True
    _keep_side(shade.sides, first)
    _keep_side(shade.sides + 12, second)
    _keep_side(shade.sides + 24, third)
    _keep_side(shade.sides + 36, plane)
    cuttings = truncate(
        select(first_low > 0.0, 0.0, 1.0)
        + select(second_low > 0.0, 0.0, 2.0)
        + select(third_low > 0.0, 0.0, 4.0)
        + select(nearest > needed, 0.0, 8.0)
    )
    while candidates:
        lane, candidates = lowest_bit(candidates), candidates & candidates - 1
        if not cuttings[lane]:
            fan.live = 0
            return
        _cover(fan, shade, lane, cuttings[lane])


@inline
def _scaled_to_one(plane: Vecs, sign: Vec) -> Vecs:
    return scaled(plane, sign / maximum(abs(plane.x) + abs(plane.y) + abs(plane.z), 1e-30))


@inline
def _strike_out(fan: Fan, shade: _Shade) -> None:
    blocked = 0
    for group in range((fan.count + 3) >> 2 if shade.is_used else 0):
        blocked |= bits(load(shade.depths + 4 * group) > shade.slack) << 4 * group
    fan.live &= ~blocked


@outline
def _sweep_tree(root: int, fan: Fan, met: _Met) -> bool:
    """Strike out the rays that a tree's triangles block, and list the quadrics that may block others."""
    met.count = 0
    budget = count_bits(fan.live) // RAYS_PER_VISIT + SPARE_VISITS
    low, high = _bounds(fan)
    centre = (low + high) * 0.5
    half = (high - low) * 0.5 + lane_max(abs(centre) + high - low) * 1e-6
    origin, low, high = fan.origin, reciprocal(centre - half), reciprocal(centre + half)
    stack, top = local(_Stack).children, 1
    stack[0], shade = root, local(_Shade)
    # Edges that meet at a vertex are rounded apart, and would leave a pinhole there.
    shade.slack, shade.is_used = -PINHOLE * lane_max(abs(centre) + half), False
    while top and fan.live:
        top -= 1
        child = stack[top]
        budget -= 1
        if budget < 0 or met.count == MOST_INSTANCES:
            return False
        if child & TAG == NODE:
            node = view(Node, child)
            near, far = _slab(node.planes, origin.x, low.x, high.x, splat(0.0), splat(min(fan.reach, 0.1 * FAR)))
            near, far = _slab(node.planes + 2, origin.y, low.y, high.y, near, far)
            near, far = _slab(node.planes + 4, origin.z, low.z, high.z, near, far)
            inside = bits((near <= far * WIDENED) & (node.planes[0] <= node.planes[1]))
            while inside:
                stack[top], inside = node.children[lowest_bit(inside)], inside & inside - 1
                top += 1
            fan.work += 2
        elif child & TAG == PACK:
            _meet_pack(view(Pack, child - PACK), fan, centre, half, shade)
        elif view(Instance, child - INSTANCE).kind == MESH:
            return False  # it has a tree of its own because it is dense
        else:
            met.instances[met.count] = child - INSTANCE
            met.count += 1
    _strike_out(fan, shade)
    return True


@inline
def _block_by_sphere(sphere: Instance, fan: Fan) -> bool:
    """Four rays at a time, from outside and near enough for single precision. Returns whether that was so."""
    origin, outside = quadrics.seen_from(sphere, fan.origin)
    if not 0.0 < outside < FARTHEST_SPHERE * FARTHEST_SPHERE:
        return False
    blocked = 0
    for group in range((fan.count + 3) >> 2):
        rays = all_to_world(columns(sphere.to_local), rays_at(fan, 4 * group))
        approach = -dots_with(rays, origin)
        room = approach * approach - dots(rays, rays) * outside
        blocked |= bits((room > 0.0) & ((approach + sqrt(maximum(room, 0.0))) * fan.reach > outside)) << 4 * group
    fan.live &= ~blocked
    fan.work += 2 + (fan.count >> 2)
    return True


@outline
def _block_by_quadric(shape: Instance, fan: Fan) -> None:
    if shape.index == fan.ignored or (shape.kind == SPHERE and _block_by_sphere(shape, fan)):
        return
    waiting = fan.live
    fan.work += count_bits(waiting)
    while waiting:
        index = lowest_bit(waiting)
        waiting &= waiting - 1
        if quadrics.intersect(shape, fan.origin, ray_at(fan, index))[0] < fan.reach:
            fan.live ^= 1 << index


@inline
def _may_cross(plane: Instance, fan: Fan) -> bool:
    """Whether any ray heads for an endless plane; most head away from the floor that they start on."""
    upwards = vec(plane.to_local.x.z, plane.to_local.y.z, plane.to_local.z.z)
    side = quadrics.side_of_plane(plane, fan.origin)
    heading = 0
    for group in range((fan.count + 3) >> 2):
        heading |= bits(dots_with(rays_at(fan, 4 * group), upwards) * side < 0.0) << 4 * group
    return heading & fan.live != 0


@inline
def sweep(group: Group, fan: Fan) -> bool:
    """Clear the bits in `fan.live` of rays that are blocked. Unless it returns true, the others may be blocked too."""
    met, fan.work = local(_Met), 0
    fan.rest -= 1
    if fan.rest >= 0 or count_bits(fan.live) < FEWEST_SWEPT:
        return False
    if not _sweep_tree(group.root, fan, met):
        fan.rest = REST  # the next fans start close by, and would fare no better
        return False
    for i in range(met.count):
        _block_by_quadric(view(Instance, met.instances[i]), fan)
    for i in range(group.plane_count):
        plane = group.instances[group.planes[i]]
        if _may_cross(plane, fan):
            _block_by_quadric(plane, fan)
    return True


@outline
def cast_shadows(group: Group, fan: Fan, tracer: Tracer) -> None:
    """Clear the bits of all the rays that are blocked, now."""
    if sweep(group, fan):
        return
    waiting, count = fan.live, 0
    while waiting:
        index, waiting = lowest_bit(waiting), waiting & waiting - 1
        set_ray(tracer.few[count], fan.origin, ray_at(fan, index), fan.reach, fan.ignored)
        tracer.few[count].owner = index
        count += 1
    any_hits(group, tracer.few, count, tracer)
    for i in range(count):
        fan.live ^= (1 if tracer.few[i].distance == BLOCKED else 0) << tracer.few[i].owner
