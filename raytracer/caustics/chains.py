"""Trace a ray from a receiver through given turns at mirrors and glass, and find how far it misses a source.

Four ray differentials go along (Igehy 1999): two for turning the ray, and two for moving its start. They give Newton's
method its step, and the chain its irradiance. Only mirrors and glass are searched, so that a ray which is nearly right
is not lost to a shadow. `is_unblocked` looks at everything else, once the chain is solved.
"""

from typing import Annotated, NamedTuple

from brdf.lanes import Wavelengths
from rayjit.language import (
    Pointer,
    Ref,
    Struct,
    Vec,
    copy,
    copysign,
    floor,
    inline,
    local,
    noinline,
    splat,
    sqrt,
    truncate,
    vec4,
)
from rayjit.vectors import (
    Frame,
    Vecs,
    cross,
    dot,
    dots_with,
    frame_around,
    lane_max,
    length,
    normalize,
    scaled,
    shifted,
    spread,
    to_local,
    to_world,
    vec,
)
from raytracer.caustics.curvature import curvature_at, is_curved, turns_of
from raytracer.caustics.sources import clearance_of
from raytracer.geometry.lone_rays import closest_hit, shorten
from raytracer.geometry.opacity import opacity_at
from raytracer.geometry.records import FAR, NOTHING, Ray, vectors_at
from raytracer.geometry.surface import Surface, describe, just_beyond
from raytracer.geometry.traversal import set_ray
from raytracer.lights.records import Light
from raytracer.sampling.sequences import mixed, uniform
from raytracer.shading.caustics import ChainHash, add_towards_light, start_hash
from raytracer.shading.interfaces import Interface, apply_maps, interface_at, is_usable, split_at, turned
from raytracer.shading.media import Media, cross_surface
from raytracer.shading.paths import MOST_SURFACES
from raytracer.shading.setup import Setup
from raytracer.shading.specular import refracted_cosine
from raytracer.shading.transmittance import transmittance

# A code has a bit for each turn, set where the ray goes through. The first turn is lowest, and a 1 ends it.
# An optic with an opacity takes an extra turn first, whose bit is set where the ray does not meet it.
NO_TURNS = 1
ANY_TURNS = 0  # in place of a code: choose them at random
_GRAZING = 0.2  # a cosine


class Ends(Struct):
    """What a chain is to join."""

    setup: Ref[Setup]
    origin: Vec
    media: Ref[Media]
    lanes: Ref[Wavelengths]
    light: Ref[Light]
    source: Vec  # see `Source.point`
    # A globe is aimed at as the disk that the last ray sees, so that no source lies on its far side:
    is_globe: bool
    on_disk: Vec  # x and y
    disk_axis: Vec  # about the direction of that ray
    rays: int  # counts those traced


class Chain(Struct):
    direction: Vec  # from the receiver
    code: int
    hash: ChainHash
    facets: int  # a hash of the normals of its flat surfaces
    is_flat: bool
    is_bent: bool  # a shadow ray could not have come this way
    weight: Vec  # of radiance
    length: float
    first_distance: float
    first_instance: int
    last_origin: Vec  # of its last ray, which heads for the source
    last_direction: Vec
    last_moves: Annotated[Pointer[Vec], 3]  # its differentials
    last_turns: Annotated[Pointer[Vec], 3]
    last_distance: float
    source: Vec  # where it is to end
    media: Media  # around that ray
    miss: Vec  # from that ray to the source, along the x and y of `frame_around(last_direction)`
    slopes_x: Vec  # how fast the ray moves along those with each differential
    slopes_y: Vec
    segment_count: int
    segments: Annotated[Pointer[Ray], 2 * MOST_SURFACES + 2]


class _Differentials(NamedTuple):
    moves: Vecs
    turns: Vecs


@inline
def _added(a: Vecs, b: Vecs, factor: float) -> Vecs:
    return Vecs(a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor)


@inline
def _starting_differentials(direction: Vec) -> _Differentials:
    x, y, _ = frame_around(direction)
    none = spread(splat(0.0))
    turns = shifted(shifted(none, x, vec4(1.0, 0.0, 0.0, 0.0)), y, vec4(0.0, 1.0, 0.0, 0.0))
    moves = shifted(shifted(none, x, vec4(0.0, 0.0, 1.0, 0.0)), y, vec4(0.0, 0.0, 0.0, 1.0))
    return _Differentials(moves, turns)


@inline
def _turned_differentials(
    turns: Vecs, tilts: Vecs, direction: Vec, normal: Vec, eta: float, goes_through: bool
) -> Vecs:
    """`tilts` are the differentials of the normal."""
    cosine = -dot(direction, normal)
    cosines = -dots_with(turns, normal) - dots_with(tilts, direction)
    if not goes_through:
        return shifted(_added(turns, tilts, 2.0 * cosine), normal, 2.0 * cosines)
    refracted = refracted_cosine(cosine, eta)
    bent = _added(scaled(turns, splat(1.0 / eta)), tilts, cosine / eta - refracted)
    return shifted(bent, normal, cosines * (1.0 / eta - cosine / (eta * eta * refracted)))


@inline
def _hash_of_normal(normal: Vec) -> int:
    cells = truncate(floor(normal * 30011.0 + 32768.37))
    return cells[0] << 32 | cells[1] << 16 | cells[2]


@inline
def _add_segment(chain: Chain, origin: Vec, direction: Vec, distance: float, ignored: int) -> None:
    set_ray(chain.segments[chain.segment_count], origin, direction, max(distance, 0.0), ignored)
    chain.segment_count += 1


@inline
def _reach(ends: Ends, chain: Chain, surface: Surface, hit: Ray) -> Interface:
    """Go along a ray to its hit."""
    scene = ends.setup.scene
    describe(surface, scene.geometry.optics.instances, hit)
    short_of = 8.0 * surface.clearance / max(-dot(hit.direction, surface.normal), 0.05)
    _add_segment(chain, hit.origin, hit.direction, hit.distance * (1.0 - 4e-6) - short_of, NOTHING)
    apply_maps(scene.bindings[hit.instance], surface)
    return interface_at(scene, chain.media, surface, ends.lanes)


@inline
def disk_frame(ends: Ends, direction: Vec) -> Frame:
    """Of a globe, as a ray sees it. It turns smoothly with the ray, up to a right angle from `disk_axis`."""
    around_axis = frame_around(ends.disk_axis)
    disk = frame_around(to_local(around_axis, direction))
    return Frame(to_world(around_axis, disk.x), to_world(around_axis, disk.y), direction)


@inline
def _aim_at_globe(ends: Ends, chain: Chain, turns: Vecs) -> tuple[Vec, Vecs]:
    """The point of its disk, and how that moves with each differential: the disk twists as it turns to face the ray."""
    direction = chain.last_direction
    x, y, _ = disk_frame(ends, direction)
    point = ends.light.centre + x * ends.on_disk.x + y * ends.on_disk.y
    radius = ends.light.half.x
    chain.source = point - direction * sqrt(max(radius * radius - dot(ends.on_disk, ends.on_disk), 0.0))
    twists = dots_with(turns, cross(direction, ends.disk_axis)) / (1.0 + abs(dot(direction, ends.disk_axis)))
    return point, scaled(spread(y * ends.on_disk.x - x * ends.on_disk.y), twists)


@noinline
def measure_miss(ends: Ends, chain: Chain) -> bool:
    """Once, after `turn_by`. False if the source lies behind its last ray."""
    differentials = _Differentials(vectors_at(chain.last_moves), vectors_at(chain.last_turns))
    direction = chain.last_direction
    x, y, _ = frame_around(direction)
    target = chain.source = ends.source
    moves = differentials.moves
    if ends.is_globe:
        target, target_moves = _aim_at_globe(ends, chain, differentials.turns)
        moves = _added(moves, target_moves, -1.0)
    offset = target if ends.light.is_distant else target - chain.last_origin
    distance = dot(offset, direction)
    moves = _added(moves, differentials.turns, distance)
    chain.last_distance = distance
    if ends.light.is_distant:
        offset = offset / distance
        moves = differentials.turns
        chain.last_distance = 1.0
    chain.length += distance
    chain.miss = vec(dot(offset, x), dot(offset, y), 0.0)
    chain.slopes_x = dots_with(moves, x)
    chain.slopes_y = dots_with(moves, y)
    return distance > 0.0 and 0.0 < abs(determinant(chain)) < FAR


@inline
def _wanders_off(ends: Ends, chain: Chain, hit: Ray, u: float) -> bool:
    """Whether a ray whose turns are random is taken to be the last."""
    if hit.instance == NOTHING:
        return True
    passes_source = not ends.light.is_distant and 0.0 < dot(ends.source - hit.origin, hit.direction) < hit.distance
    return passes_source and chain.segment_count > 0 and u < 0.5


@inline
def _step_off(surface: Surface, direction: Vec) -> tuple[Vec, float]:
    """Where the next ray starts, and how far along it that is. A step aside would shift a small optic's image."""
    cosine = dot(direction, surface.normal)
    step = surface.clearance / max(abs(cosine), _GRAZING)
    aside = copysign(surface.clearance - step * abs(cosine), cosine)
    return surface.position + direction * step + surface.normal * aside, step


@noinline
def _take_opacity_turn(chain: Chain, surface: Surface, code: int, turn: int, u: float) -> bool:
    """Returns whether the ray goes straight on."""
    opacity = opacity_at(surface)
    is_missed = u >= opacity if code == ANY_TURNS else code >> turn & 1 == 1
    chain.weight *= 1.0 - opacity if is_missed else opacity
    chain.code |= (1 if is_missed else 0) << turn
    add_towards_light(chain.hash, surface.instance.index, is_missed)
    return is_missed


@noinline
def turn_by(ends: Ends, chain: Chain, direction: Vec, code: int, key: int) -> bool:
    """False if the ray cannot take these turns. `key` seeds those that are random."""
    scene = ends.setup.scene
    surface = local(Surface)
    origin = ends.origin
    differentials = _starting_differentials(direction)
    copy(ends.media, chain.media)
    chain.direction = direction
    chain.code = chain.facets = chain.segment_count = 0
    start_hash(chain.hash)
    chain.is_flat = True
    chain.is_bent = False
    chain.weight = splat(1.0)
    chain.length = 0.0
    chain.first_distance = 1.0
    chain.first_instance = NOTHING
    turns = 0
    while code == ANY_TURNS or code >> turns != NO_TURNS:
        hit = closest_hit(scene.geometry.optics, origin, direction, FAR, ends.setup.tracer)
        ends.rays += 1
        if code == ANY_TURNS and _wanders_off(ends, chain, hit, uniform(key, 2 * chain.segment_count)):
            break
        if hit.instance == NOTHING or max(chain.segment_count, turns) >= MOST_SURFACES - 1:
            return False
        instance = hit.instance
        binding = scene.bindings[instance]
        moves = _added(differentials.moves, differentials.turns, hit.distance)
        differentials = _Differentials(moves, differentials.turns)
        chain.length += hit.distance
        if not turns:
            chain.first_distance = chain.length
            chain.first_instance = instance
        interface = _reach(ends, chain, surface, hit)
        goes_through = True
        to_viewer = -direction
        if surface.instance.opacity:
            u = uniform(key + 1, chain.segment_count)
            is_missed = _take_opacity_turn(chain, surface, code, turns, u)
            turns += 1
            if is_missed:
                origin = just_beyond(surface)
                cross_surface(scene, chain.media, instance)
                continue
            if code >> turns == NO_TURNS and not interface.is_void:
                return False
        if interface.is_void:
            chain.weight *= interface.colour
        elif binding.material.specular.alpha > 0.0:
            return False
        else:
            is_of_face = not is_usable(surface.shading_normal, surface.normal, to_viewer, interface.eta)
            normal = surface.normal if is_of_face else surface.shading_normal
            split = split_at(binding, surface, interface, normal, to_viewer)
            goes_through = code >> turns & 1 == 1
            if code == ANY_TURNS:
                goes_through = uniform(key, 2 * chain.segment_count + 1) >= split.reflection_chance
            if goes_through and split.reflection_chance >= 1.0:
                return False
            chain.weight *= split.transmitted / (interface.eta * interface.eta) if goes_through else split.reflected
            chain.code |= (1 if goes_through else 0) << turns
            add_towards_light(chain.hash, instance, goes_through)
            turns += 1
            if not (goes_through and interface.eta == 1.0):
                moves = shifted(moves, direction, dots_with(moves, surface.normal) / dot(to_viewer, surface.normal))
                curvature = curvature_at(binding, surface, is_of_face)
                tilts = turns_of(curvature, moves)
                bent = _turned_differentials(differentials.turns, tilts, direction, normal, interface.eta, goes_through)
                differentials = _Differentials(moves, bent)
                chain.is_flat &= not is_curved(curvature)
                chain.facets = mixed(chain.facets, 0 if is_curved(curvature) else _hash_of_normal(normal))
                direction = normalize(turned(to_viewer, normal, interface.eta, goes_through))
        chain.is_bent |= not (goes_through and binding.material.specular.passes_shadow_rays)
        origin, step = _step_off(surface, direction)
        differentials = _Differentials(_added(differentials.moves, differentials.turns, step), differentials.turns)
        if goes_through:
            cross_surface(scene, chain.media, instance)
    chain.code |= NO_TURNS << turns
    chain.last_origin = origin
    chain.last_direction = direction
    chain.last_moves[0], chain.last_moves[1], chain.last_moves[2] = differentials.moves
    chain.last_turns[0], chain.last_turns[1], chain.last_turns[2] = differentials.turns
    return True


@inline
def follow(ends: Ends, chain: Chain, direction: Vec, code: int, key: int) -> bool:
    return turn_by(ends, chain, direction, code, key) and measure_miss(ends, chain)


@noinline
def is_unblocked(ends: Ends, chain: Chain) -> bool:
    """Take a solved chain on to its source, and say whether nothing lies in its way. This changes the chain."""
    scene = ends.setup.scene
    surface = local(Surface)
    origin = chain.last_origin
    direction = chain.source if ends.light.is_distant else normalize(chain.source - origin)
    left = FAR
    if not ends.light.is_distant:
        left = length(chain.source - origin) * (1.0 - 1e-6) - clearance_of(ends.light, direction)
    for _ in range(MOST_SURFACES):
        hit = closest_hit(scene.geometry.optics, origin, direction, max(left, 0.0), ends.setup.tracer)
        instance = hit.instance
        if instance == NOTHING:
            break
        left -= hit.distance
        interface = _reach(ends, chain, surface, hit)
        if not interface.is_void or surface.instance.opacity:
            return False
        chain.weight *= interface.colour
        chain.is_bent = True
        cross_surface(scene, chain.media, instance)
        origin = just_beyond(surface)
    if not (chain.is_bent and lane_max(chain.weight) > 0.0):
        return False
    _add_segment(chain, origin, direction, left, ends.light.instance)
    for i in range(chain.segment_count):
        shorten(scene.geometry.solids, chain.segments[i])
        ends.rays += 1
        if chain.segments[i].instance != NOTHING:
            return False
        if scene.geometry.non_opaque.has_holes:
            chain.weight *= transmittance(ends.setup, ends.lanes, chain.segments[i], False)
    return True


@inline
def determinant(chain: Chain) -> float:
    """The area that its last ray sweeps at the source for each steradian at the receiver: d² if it is straight."""
    return chain.slopes_x.x * chain.slopes_y.y - chain.slopes_x.y * chain.slopes_y.x


@inline
def turn_for(chain: Chain, frame: Frame, along_x: float, along_y: float) -> Vec:
    """The change of its direction that moves its last ray so far at the source. `frame` lies around its direction."""
    first = chain.slopes_y.y * along_x - chain.slopes_x.y * along_y
    second = chain.slopes_x.x * along_y - chain.slopes_y.x * along_x
    return (frame.x * first + frame.y * second) / determinant(chain)


@inline
def newton_step(chain: Chain) -> Vec:
    return turn_for(chain, frame_around(chain.direction), chain.miss.x, chain.miss.y)
