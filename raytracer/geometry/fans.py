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
    count_bits,
    inline,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    splat,
    store,
    view,
)
from brdf.jit.vectors import Vecs, all_to_world, dot, dots_with, lane_max, lane_min, pick, spread, to_world, vec
from raytracer.geometry import quadrics
from raytracer.geometry.records import (
    FAR,
    INSTANCE,
    MESH,
    NODE,
    PACK,
    STACK_DEPTH,
    TAG,
    Group,
    Instance,
    Node,
    Pack,
    columns,
    vectors_at,
)
from raytracer.geometry.traversal import BLOCKED, WIDENED, Tracer, any_hits, reciprocal, set_ray

WIDTH = 64  # rays in a fan: one for each bit of `live`
FEWEST_SWEPT = 5
STEPS_PER_RAY = 3  # beyond which a sweep is given up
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
    x: Annotated[Pointer[float], WIDTH]
    y: Annotated[Pointer[float], WIDTH]
    z: Annotated[Pointer[float], WIDTH]


class _Stack(Struct):
    children: Annotated[Pointer[int], STACK_DEPTH]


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
def _sweep_pack(pack: Pack, fan: Fan, centre: Vec, half: Vec) -> int:
    """Strike out the rays that four triangles block, and return the work that took."""
    normal = vectors_at(pack.normal)
    # With the normal divided by its plane's distance, a ray gets to the plane if their dot product exceeds 1 / reach.
    gap = pack.height - dots_with(normal, fan.origin)
    closeness = 1.0 / gap
    plane, needed = Vecs(normal.x * closeness, normal.y * closeness, normal.z * closeness), 1.0 / fan.reach
    possible = (_range(plane, centre, half)[1] > needed) & (abs(gap) > 0.0)
    if not bits(possible):
        return 2
    a = _relative(pack.corners, fan.origin)
    b = _relative(pack.corners + 3, fan.origin)
    c = _relative(pack.corners + 6, fan.origin)
    first, second, third = _edge_plane(a, b), _edge_plane(b, c), _edge_plane(c, a)
    first_low, first_high = _range(first, centre, half)
    second_low, second_high = _range(second, centre, half)
    third_low, third_high = _range(third, centre, half)
    all_above = minimum(minimum(first_high, second_high), third_high) >= 0.0
    all_below = maximum(maximum(first_low, second_low), third_low) <= 0.0
    candidates, live, groups = bits(possible & (all_above | all_below)), fan.live, (fan.count + 3) >> 2
    work = 6
    while candidates and live:
        lane = lowest_bit(candidates)
        candidates &= candidates - 1
        e0, e1, e2, towards = pick(first, lane), pick(second, lane), pick(third, lane), pick(plane, lane)
        # Edges that meet at a vertex are rounded apart, and would leave a pinhole there.
        slack, blocked = PINHOLE * dot(maximum(maximum(abs(e0), abs(e1)), abs(e2)), abs(centre) + half), 0
        for group in range(groups):
            rays = rays_at(fan, 4 * group)
            u, v, w = dots_with(rays, e0), dots_with(rays, e1), dots_with(rays, e2)
            inside = (minimum(minimum(u, v), w) >= -slack) | (maximum(maximum(u, v), w) <= slack)
            blocked |= bits(inside & (dots_with(rays, towards) > needed)) << 4 * group
        live &= ~blocked
        work += 1 + (groups >> 1)
    fan.live = live
    return work


@outline
def _sweep_tree(root: int, fan: Fan, met: _Met) -> bool:
    """Strike out the rays that a tree's triangles block, and list the instances that may block others."""
    met.count = 0
    budget = STEPS_PER_RAY * count_bits(fan.live) + 4
    low, high = _bounds(fan)
    centre = (low + high) * 0.5
    half = (high - low) * 0.5 + lane_max(abs(centre) + high - low) * 1e-6
    origin, low, high = fan.origin, reciprocal(centre - half), reciprocal(centre + half)
    stack, top = local(_Stack).children, 1
    stack[0] = root
    while top and fan.live:
        top -= 1
        child = stack[top]
        if fan.work > budget or met.count == MOST_INSTANCES:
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
            work = _sweep_pack(view(Pack, child - PACK), fan, centre, half)
            fan.work += work
        else:
            met.instances[met.count] = child - INSTANCE
            met.count += 1
    return True


@outline
def _block_by_quadric(shape: Instance, fan: Fan) -> None:
    waiting = fan.live if shape.index != fan.ignored else 0
    fan.work += count_bits(waiting)
    while waiting:
        index = lowest_bit(waiting)
        waiting &= waiting - 1
        if quadrics.intersect(shape, fan.origin, ray_at(fan, index))[0] < fan.reach:
            fan.live ^= 1 << index


@inline
def _sweep_mesh(mesh: Instance, fan: Fan) -> bool:
    moved, to_local = local(Fan), columns(mesh.to_local)
    moved.origin = to_world(to_local, fan.origin - mesh.centre)
    moved.reach, moved.count, moved.live, moved.ignored, moved.work = fan.reach, fan.count, fan.live, -1, fan.work
    for group in range((fan.count + 3) >> 2):
        rays = rays_at(fan, 4 * group)
        set_rays(moved, 4 * group, all_to_world(to_local, rays))
    is_settled = _sweep_tree(mesh.root, moved, local(_Met))
    fan.live, fan.work = moved.live, moved.work
    return is_settled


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
    if count_bits(fan.live) < FEWEST_SWEPT or not _sweep_tree(group.root, fan, met):
        return False
    for i in range(met.count):
        instance = view(Instance, met.instances[i])
        if instance.kind != MESH:
            _block_by_quadric(instance, fan)
        elif not _sweep_mesh(instance, fan):
            return False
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
