"""Neighbouring pixels share their first bounces (Bekaert, Sbert and Halton 2002).

A reuse group is one path from each of some nearby pixels. Where a member's bounce lands on a matte surface, that sends
the same radiance to every member that can see the spot. Each takes it in proportion to its own density of bouncing
there, which is the balance heuristic: so there is no bias, and no member's weight exceeds 1.
"""

from rayjit.language import Pointer, Vec, bits, inline, load, local, maximum, noinline, select, splat, store
from rayjit.vectors import Vecs, dot, dots, dots_with, lane_sum, lanes_in
from raytracer.geometry.opacity import opacity_at
from raytracer.geometry.packets import cast_shadows
from raytracer.geometry.records import NOTHING, Ray, ShadowPacket, set_rays
from raytracer.geometry.surface import Surface, just_off
from raytracer.sampling.joint import GROUP_SIZE
from raytracer.shading.deposits import is_finite
from raytracer.shading.paths import Path, ReuseGroups
from raytracer.shading.setup import Setup

REACH = 1 - 1e-5  # of a ray to a member, which must not meet that member's own surface


@inline
def join_group(groups: ReuseGroups, path: Path, origin: Vec, normal: Vec) -> None:
    """For a path that is about to bounce from a matte surface. A group's paths come one after another."""
    if path.group != groups.latest:
        groups.latest = path.group
        groups.start = groups.count + 3 & ~3
        groups.count = groups.start
    seat = groups.count
    path.seat = seat
    path.first_seat = groups.start
    groups.members[seat] = path
    groups.count += 1
    groups.sizes[groups.start] = groups.count - groups.start
    # The spare lanes after the last member must not widen a packet.
    store(groups.x + seat, splat(origin.x))
    store(groups.y + seat, splat(origin.y))
    store(groups.z + seat, splat(origin.z))
    groups.normal_x[seat], groups.normal_y[seat], groups.normal_z[seat] = normal.x, normal.y, normal.z
    groups.gathered[seat] = splat(0.0)
    groups.squares[seat] = 0.0


@inline
def _members_from(groups: ReuseGroups, seat: int, point: Vec) -> Vecs:
    return Vecs(load(groups.x + seat) - point.x, load(groups.y + seat) - point.y, load(groups.z + seat) - point.z)


@inline
def _offer(setup: Setup, packet: ShadowPacket, path: Path, surface: Surface, to_viewer: Vec) -> None:
    """Find each member's share of what a path will bring from this surface."""
    groups = setup.groups
    geometry = setup.scene.geometry
    first = path.first_seat
    shares = path.shares
    own = path.seat - first
    live = 0
    packet.origin = just_off(surface, to_viewer)
    packet.reach = REACH
    packet.count = groups.sizes[first]
    packet.ignored = NOTHING
    quads = (packet.count + 3) >> 2
    for quad in range(quads):
        at = first + 4 * quad
        # From the hit itself: about a tilted normal, a bounce may go no farther than the packet's clearance.
        offsets = _members_from(groups, at, surface.position)
        normals = Vecs(load(groups.normal_x + at), load(groups.normal_y + at), load(groups.normal_z + at))
        inverse = 1.0 / maximum(dots(offsets, offsets), 1e-24)
        densities = maximum(-dots(offsets, normals) * inverse, 0.0) * (dots_with(offsets, surface.normal) * inverse)
        set_rays(packet, 4 * quad, _members_from(groups, at, packet.origin))
        store(shares + 4 * quad, densities)
        live |= bits(densities > 0.0) << 4 * quad
    path.is_shared = shares[own] > 1e-30  # else rounding has hidden a grazing hit from its own origin
    if not path.is_shared:
        return
    packet.live = live & ~(-2 << packet.count - 1) & ~(1 << own)
    cast_shadows(geometry.solids, packet, setup.tracer)
    path.path_work += packet.work
    if geometry.has_non_opaque:
        cast_shadows(geometry.non_opaque, packet, setup.tracer)
    live = packet.live | 1 << own
    total = splat(0.0)
    for quad in range(quads):
        densities = select(lanes_in(live >> 4 * quad), load(shares + 4 * quad), 0.0)
        store(shares + 4 * quad, densities)
        total += densities
    scale = 1.0 / lane_sum(total)
    for quad in range(quads):
        store(shares + 4 * quad, load(shares + 4 * quad) * scale)


@noinline
def offer_bounces(
    setup: Setup, paths: Pointer[Path], rays: Pointer[Ray], surfaces: Pointer[Surface], count: int
) -> None:
    """For the members that have just bounced, once the surfaces that they found are described."""
    groups = setup.groups
    packet = local(ShadowPacket)
    packet.skips = 0
    for slot in range(count):
        ray = rays[slot]
        path = paths[rays[slot].owner]
        has_just_bounced = path.seat != NOTHING and path.bounces == 1 and not path.in_a_row
        if has_just_bounced and groups.sizes[path.first_seat] > 1 and setup.scene.bindings[ray.instance].is_matte:
            if surfaces[slot].instance.opacity and opacity_at(surfaces[slot]) < 1.0:
                continue  # what lies behind it differs from member to member
            path.shares = groups.shares + GROUP_SIZE * ray.owner
            _offer(setup, packet, path, surfaces[slot], -ray.direction)
    groups.latest = NOTHING  # those who bounce later, as behind a pane, form groups of their own


@noinline
def settle_bounces(setup: Setup, paths: Pointer[Path], count: int) -> None:
    """Replace what each member's own bounce has brought by what its group's have."""
    groups = setup.groups
    for slot in range(count):
        path = paths[slot]
        radiance = path.radiance[1]
        square = dot(radiance, radiance)
        if path.seat == NOTHING:
            continue
        if not is_finite(radiance):  # it would spoil the whole group
            setup.tally.dropped_samples += 1
            continue
        if not path.is_shared:
            groups.gathered[path.seat] += radiance
            groups.squares[path.seat] += square
            continue
        gathered = groups.gathered + path.first_seat
        squares = groups.squares + path.first_seat
        for quad in range((groups.sizes[path.first_seat] + 3) >> 2):
            shares = load(path.shares + 4 * quad)
            four = gathered + 4 * quad
            four[0], four[1] = four[0] + radiance * shares.x, four[1] + radiance * shares.y
            four[2], four[3] = four[2] + radiance * shares.z, four[3] + radiance * shares.w
            store(squares + 4 * quad, load(squares + 4 * quad) + shares * shares * square)
    for slot in range(count):
        path = paths[slot]
        path.bounce_square = dot(path.radiance[1], path.radiance[1])
        if path.seat != NOTHING:
            path.radiance[1] = path.first_weight * groups.gathered[path.seat]
            path.bounce_square = dot(path.first_weight, path.first_weight) * (1.0 / 3.0) * groups.squares[path.seat]
