"""Shadow rays that share an origin, tested together.

The BVH is walked once with the frustum that holds them all, and each triangle in it is tested against four rays at a
time. Where the frustum holds too many triangles for that to pay, the sweep gives up and leaves the rays to `traversal`.
"""

from typing import Annotated

from rayjit.language import (
    Pointer,
    Struct,
    Vec,
    bits,
    count_bits,
    inline,
    local,
    lowest_bit,
    maximum,
    minimum,
    noinline,
    splat,
    view,
)
from rayjit.vectors import (
    Vecs,
    lane_max,
    lane_min,
    spread,
    vec,
)
from raytracer.geometry.blockers import (
    Occlusion,
    block_by_shape,
    block_by_triangles,
    clear_occlusion,
    may_cross,
    strike_out,
)
from raytracer.geometry.boxes import WIDENED, reciprocal
from raytracer.geometry.records import (
    BLOCKED,
    FAR,
    INSTANCE,
    NODE,
    NOTHING,
    STACK_DEPTH,
    TAG,
    TRIANGLES,
    Aggregate,
    Instance,
    Node,
    ShadowPacket,
    Triangle4,
    ray_at,
    rays_at,
)
from raytracer.geometry.traversal import Tracer, any_hits, set_ray

FEWEST_SWEPT = 5
RAYS_PER_VISIT, SPARE_VISITS = 3, 6  # a sweep that needs more visits than this allows is given up
SKIPPED_AFTER_FAILURE = 8
MOST_INSTANCES = 32


class _Stack(Struct):
    children: Annotated[Pointer[int], STACK_DEPTH]


class _Met(Struct):
    count: int
    instances: Annotated[Pointer[int], MOST_INSTANCES]


@inline
def _bounds(packet: ShadowPacket) -> tuple[Vec, Vec]:
    low, high = spread(splat(FAR)), spread(splat(-FAR))
    for quad in range((packet.count + 3) >> 2):
        rays = rays_at(packet, 4 * quad)
        low = Vecs(minimum(rays.x, low.x), minimum(rays.y, low.y), minimum(rays.z, low.z))
        high = Vecs(maximum(rays.x, high.x), maximum(rays.y, high.y), maximum(rays.z, high.z))
    return vec(lane_min(low.x), lane_min(low.y), lane_min(low.z)), vec(
        lane_max(high.x), lane_max(high.y), lane_max(high.z)
    )


@inline
def _slab(planes: Pointer[Vec], origin: float, low: float, high: float, near: Vec, far: Vec) -> tuple[Vec, Vec]:
    """Narrow the distances at which the frustum overlaps four slabs; `low` and `high` are its slopes' reciprocals."""
    passes_top = (planes[1] - origin) * low
    reaches_bottom = (planes[0] - origin) * high
    if low > 0.0:
        return maximum(near, reaches_bottom), minimum(far, passes_top)
    if high < 0.0:
        return maximum(near, passes_top), minimum(far, reaches_bottom)
    return maximum(near, maximum(passes_top, reaches_bottom)), far


@noinline
def _sweep_bvh(root: int, packet: ShadowPacket, met: _Met) -> bool:
    """Strike out the rays that a BVH's triangles block, and list the exact shapes that may block others."""
    met.count = 0
    budget = count_bits(packet.live) // RAYS_PER_VISIT + SPARE_VISITS
    low, high = _bounds(packet)
    centre = (low + high) * 0.5
    half = (high - low) * 0.5 + lane_max(abs(centre) + high - low) * 1e-6
    origin = packet.origin
    low = reciprocal(centre - half)
    high = reciprocal(centre + half)
    stack = local(_Stack).children
    top = 1
    stack[0] = root
    occlusion = local(Occlusion)
    clear_occlusion(occlusion, centre, half)
    while top and packet.live:
        top -= 1
        child = stack[top]
        budget -= 1
        if budget < 0 or met.count == MOST_INSTANCES:
            return False
        if child & TAG == NODE:
            node = view(Node, child)
            near, far = _slab(node.planes, origin.x, low.x, high.x, splat(0.0), splat(min(packet.reach, 0.1 * FAR)))
            near, far = _slab(node.planes + 2, origin.y, low.y, high.y, near, far)
            near, far = _slab(node.planes + 4, origin.z, low.z, high.z, near, far)
            inside = bits((near <= far * WIDENED) & (node.planes[0] <= node.planes[1]))
            while inside:
                stack[top] = node.children[lowest_bit(inside)]
                inside = inside & inside - 1
                top += 1
            packet.work += 2
        elif child & TAG == TRIANGLES:
            block_by_triangles(view(Triangle4, child - TRIANGLES), packet, centre, half, occlusion)
        elif view(Instance, child - INSTANCE).is_mesh:
            return False  # it has a BVH of its own because it is dense
        else:
            met.instances[met.count] = child - INSTANCE
            met.count += 1
    strike_out(packet, occlusion)
    return True


@inline
def sweep(aggregate: Aggregate, packet: ShadowPacket) -> bool:
    """Clear the bits in `packet.live` of blocked rays. Unless it returns true, the others may be blocked too."""
    met = local(_Met)
    packet.work = 0
    packet.skips -= 1
    if packet.skips >= 0 or count_bits(packet.live) < FEWEST_SWEPT:
        return False
    if not _sweep_bvh(aggregate.root, packet, met):
        packet.skips = SKIPPED_AFTER_FAILURE  # the next packets start close by, and would fare no better
        return False
    for i in range(met.count):
        block_by_shape(view(Instance, met.instances[i]), packet)
    for i in range(aggregate.plane_count):
        plane = aggregate.instances[aggregate.planes[i]]
        if may_cross(plane, packet):
            block_by_shape(plane, packet)
    return True


@noinline
def is_clear_of(aggregate: Aggregate, packet: ShadowPacket) -> bool:
    """Whether a sweep shows that none of its live rays meets anything."""
    live = packet.live
    is_clear = sweep(aggregate, packet) and packet.live == live
    packet.live = live
    return is_clear


@noinline
def cast_shadows(aggregate: Aggregate, packet: ShadowPacket, tracer: Tracer) -> None:
    """Clear the bits of all the rays that are blocked or dimmed, now."""
    if not aggregate.has_holes and sweep(aggregate, packet):
        return
    waiting = packet.live
    count = 0
    while waiting:
        index = lowest_bit(waiting)
        waiting = waiting & waiting - 1
        set_ray(tracer.few[count], packet.origin, ray_at(packet, index), packet.reach, packet.ignored)
        tracer.few[count].owner = index
        count += 1
    any_hits(aggregate, tracer.few, count, tracer)
    for i in range(count):
        ray = tracer.few[i]
        packet.live ^= (1 if ray.distance == BLOCKED or ray.instance != NOTHING else 0) << ray.owner
