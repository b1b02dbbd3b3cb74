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
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    splat,
    view,
)
from brdf.jit.vectors import (
    Vecs,
    lane_max,
    lane_min,
    spread,
    vec,
)
from raytracer.geometry.blockers import Shade, block_by_pack, block_by_quadric, clear_shade, may_cross, strike_out
from raytracer.geometry.boxes import WIDENED, reciprocal
from raytracer.geometry.records import (
    FAR,
    INSTANCE,
    MESH,
    NODE,
    PACK,
    STACK_DEPTH,
    TAG,
    Fan,
    Group,
    Instance,
    Node,
    Pack,
    ray_at,
    rays_at,
)
from raytracer.geometry.traversal import BLOCKED, Tracer, any_hits, set_ray

FEWEST_SWEPT = 5
RAYS_PER_VISIT, SPARE_VISITS = 3, 6  # a sweep that needs more visits than this allows is given up
REST = 8
MOST_INSTANCES = 32


class _Stack(Struct):
    children: Annotated[Pointer[int], STACK_DEPTH]


class _Met(Struct):
    count: int
    instances: Annotated[Pointer[int], MOST_INSTANCES]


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
    stack[0], shade = root, local(Shade)
    clear_shade(shade, centre, half)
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
            block_by_pack(view(Pack, child - PACK), fan, centre, half, shade)
        elif view(Instance, child - INSTANCE).kind == MESH:
            return False  # it has a tree of its own because it is dense
        else:
            met.instances[met.count] = child - INSTANCE
            met.count += 1
    strike_out(fan, shade)
    return True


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
        block_by_quadric(view(Instance, met.instances[i]), fan)
    for i in range(group.plane_count):
        plane = group.instances[group.planes[i]]
        if may_cross(plane, fan):
            block_by_quadric(plane, fan)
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
