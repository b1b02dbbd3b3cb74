"""Neighbouring pixels share their first bounces (Bekaert, Sbert and Halton 2002).

A team is one path from each of some nearby pixels. Where a member's bounce lands on a matte surface, that sends the
same radiance to every member that can see the spot. Each takes it in proportion to its own density of bouncing there,
which is the balance heuristic: so there is no bias, and no member's weight exceeds 1.
"""

from brdf.jit.language import Pointer, Vec, bits, inline, load, maximum, outline, select, splat, store
from brdf.jit.vectors import Vecs, dot, dots, dots_with, lane_sum, lanes_in
from raytracer.geometry.fans import cast_shadows
from raytracer.geometry.records import NOTHING, Ray, set_rays
from raytracer.geometry.surface import Surface, just_off
from raytracer.sampling.joint import TEAM
from raytracer.shading.records import Path, Teams, Vertex

REACH = 1 - 1e-5  # of a ray to a member, which must not meet that member's own surface


@inline
def join_team(teams: Teams, path: Path, origin: Vec, normal: Vec) -> None:
    """For a path that is about to bounce from a matte surface. A team's paths come one after another."""
    if path.team != teams.latest:
        teams.latest, teams.start = path.team, teams.count + 3 & ~3
        teams.count = teams.start
    seat = teams.count
    path.seat, path.first_seat, teams.members[seat] = seat, teams.start, path
    teams.count += 1
    teams.sizes[teams.start] = teams.count - teams.start
    # The spare lanes after the last member must not widen a fan.
    store(teams.x + seat, splat(origin.x))
    store(teams.y + seat, splat(origin.y))
    store(teams.z + seat, splat(origin.z))
    teams.normal_x[seat], teams.normal_y[seat], teams.normal_z[seat] = normal.x, normal.y, normal.z
    teams.gathered[seat], teams.squares[seat] = splat(0.0), 0.0


@inline
def _members_from(teams: Teams, seat: int, point: Vec) -> Vecs:
    return Vecs(load(teams.x + seat) - point.x, load(teams.y + seat) - point.y, load(teams.z + seat) - point.z)


@inline
def _offer(vertex: Vertex, path: Path, surface: Surface, to_viewer: Vec) -> None:
    """Find each member's share of what a path will bring from this surface."""
    teams, fan, geometry, first = vertex.teams, vertex.fan, vertex.stage.geometry, path.first_seat
    shares, own, live = path.shares, path.seat - first, 0
    fan.origin, fan.reach, fan.count, fan.ignored = just_off(surface, to_viewer), REACH, teams.sizes[first], NOTHING
    groups = (fan.count + 3) >> 2
    for group in range(groups):
        at = first + 4 * group
        # From the hit itself: about a tilted normal, a bounce may go no farther than the fan's clearance.
        offsets = _members_from(teams, at, surface.position)
        normals = Vecs(load(teams.normal_x + at), load(teams.normal_y + at), load(teams.normal_z + at))
        inverse = 1.0 / maximum(dots(offsets, offsets), 1e-24)
        densities = maximum(-dots(offsets, normals) * inverse, 0.0) * (dots_with(offsets, surface.normal) * inverse)
        set_rays(fan, 4 * group, _members_from(teams, at, fan.origin))
        store(shares + 4 * group, densities)
        live |= bits(densities > 0.0) << 4 * group
    path.is_shared = shares[own] > 1e-30  # else rounding has hidden a grazing hit from its own origin
    if not path.is_shared:
        return
    fan.live = live & ~(-2 << fan.count - 1) & ~(1 << own)
    cast_shadows(geometry.solids, fan, vertex.tracer)
    path.path_work += fan.work
    if geometry.has_panes:
        cast_shadows(geometry.panes, fan, vertex.tracer)
    live, total = fan.live | 1 << own, splat(0.0)
    for group in range(groups):
        densities = select(lanes_in(live >> 4 * group), load(shares + 4 * group), 0.0)
        store(shares + 4 * group, densities)
        total += densities
    scale = 1.0 / lane_sum(total)
    for group in range(groups):
        store(shares + 4 * group, load(shares + 4 * group) * scale)


@outline
def offer_bounces(vertex: Vertex, paths: Pointer[Path], rays: Pointer[Ray], count: int) -> None:
    """For the members that have just bounced, once the surfaces that they found are described."""
    teams, vertex.fan.rest = vertex.teams, 0
    for slot in range(count):
        ray, path = rays[slot], paths[rays[slot].owner]
        has_just_bounced = path.seat != NOTHING and path.bounces == 1 and not path.in_a_row
        if has_just_bounced and teams.sizes[path.first_seat] > 1 and vertex.stage.finishes[ray.instance].is_matte:
            path.shares = teams.shares + TEAM * ray.owner
            _offer(vertex, path, vertex.surfaces[slot], -ray.direction)
    teams.latest = NOTHING  # those who bounce later, as behind a pane, form teams of their own


@outline
def settle_bounces(vertex: Vertex, paths: Pointer[Path], count: int) -> None:
    """Replace what each member's own bounce has brought by what its team's have."""
    teams = vertex.teams
    for slot in range(count):
        path = paths[slot]
        radiance = path.radiance[1]
        square = dot(radiance, radiance)
        if path.seat == NOTHING or not lane_sum(abs(radiance)) < 1e37:
            continue
        if not path.is_shared:
            teams.gathered[path.seat] += radiance
            teams.squares[path.seat] += square
            continue
        gathered, squares = teams.gathered + path.first_seat, teams.squares + path.first_seat
        for group in range((teams.sizes[path.first_seat] + 3) >> 2):
            shares, four = load(path.shares + 4 * group), gathered + 4 * group
            four[0], four[1] = four[0] + radiance * shares.x, four[1] + radiance * shares.y
            four[2], four[3] = four[2] + radiance * shares.z, four[3] + radiance * shares.w
            store(squares + 4 * group, load(squares + 4 * group) + shares * shares * square)
    for slot in range(count):
        path = paths[slot]
        path.bounce_square = dot(path.radiance[1], path.radiance[1])
        if path.seat != NOTHING:
            path.radiance[1] = path.first_weight * teams.gathered[path.seat]
            path.bounce_square = dot(path.first_weight, path.first_weight) * (1.0 / 3.0) * teams.squares[path.seat]
