"""A path from a light: its launch towards a mirror or a glass, and its turns at those."""

from typing import Annotated

from brdf.lanes import Wavelengths
from rayjit.language import (
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    address,
    inline,
    local,
    noinline,
    splat,
    sqrt,
    tan,
    view,
    with_lane,
)
from rayjit.vectors import PI, cross, dot, frame_around, lane_max, lane_sum, length, normalize, to_local
from raytracer.caustics.chains import NO_TURNS
from raytracer.caustics.sources import clearance_of, source_above
from raytracer.caustics.targets import Face, Targets
from raytracer.geometry.opacity import opacity_at
from raytracer.geometry.records import FAR, NOTHING, Ray
from raytracer.geometry.surface import Surface
from raytracer.geometry.traversal import set_ray
from raytracer.lights.tree import ChosenLights, sample_from_root
from raytracer.sampling.distribution import chance_of, choose_cell
from raytracer.sampling.sequences import Numbers, Sampler, first_of, mixed, numbers, open_stream, pair
from raytracer.shading.caustics import ChainHash, add_towards_receiver, make_wild, start_hash
from raytracer.shading.interfaces import (
    Interface,
    apply_maps,
    interface_at,
    is_usable,
    onward_origin,
    split_at,
    turned,
)
from raytracer.shading.media import Media, cross_surface, find_media
from raytracer.shading.microsurface import Walk, leave_facet, leaving_direction, meets_facet, start_walk
from raytracer.shading.paths import MOST_SURFACES
from raytracer.shading.records import MaterialBinding, PackedScene
from raytracer.shading.setup import Setup
from raytracer.shading.specular import refracted_cosine

# The sampler's dimensions. Each surface then takes the next one.
_TARGET, _SOURCE, _LIGHT_CHOICE = range(3)
LENS, WAVELENGTH, _FIRST_SURFACE = range(3, 6)
_LONG_SURVIVAL = 0.985  # at each turn of a chain that is too long for the solver, so that trapped photons end
_MOST_STRETCH = 1e3  # for rays that graze a face


class Photon(Struct):
    power: Vec  # as if it were the only one
    source: Vec  # see `Source.point`
    intensity: float  # of that, along its first ray
    sampler: Sampler
    lanes: Ref[Wavelengths]
    media: Media
    light: Int32
    cell: Int32  # of the targets' table
    chance: float  # of that cell
    target: Ref[Face]  # names what it must meet before any other mirror or glass; null once it has
    surfaces: Int32
    in_a_row: Int32
    travelled: float  # as far as its first frosted glass, which is lit as any surface is
    # Of its first chain:
    code: int  # as a receiver would have it
    chain: ChainHash
    is_bent: bool
    is_frosted: bool


@inline
def next_numbers(photon: Photon) -> tuple[float, float]:
    photon.surfaces += 1
    return pair(photon.sampler, _FIRST_SURFACE + photon.surfaces)


@inline
def point_on(face: Face, u: float, v: float) -> tuple[Vec, float]:
    """And the reciprocal of its density."""
    across, down = 2.0 * u - 1.0, 2.0 * v - 1.0
    area = 4.0 * length(cross(face.x, face.y))
    if face.is_endless:
        across, down = tan(0.49999 * PI * across), tan(0.49999 * PI * down)
        area *= 0.25 * PI * PI * (1.0 + across * across) * (1.0 + down * down)
    return face.centre + face.x * across + face.y * down, area


@inline
def _choose_light(setup: Setup, photon: Photon, listed: int, position: Vec, normal: Vec) -> float:
    """Returns the reciprocal of its chance, or 0 for none."""
    photon.light = listed
    if listed != NOTHING:
        return 1.0
    chosen = local(ChosenLights)
    sample_from_root(setup.scene.lights.tree, chosen, pair(photon.sampler, _LIGHT_CHOICE)[0], position, normal)
    if not chosen.count:
        return 0.0
    photon.light = chosen.lights[0]
    return chosen.factors[0]


@inline
def choose_target(targets: Targets, photon: Photon) -> tuple[int, Vec, float]:
    """Returns its cell's list of faces and its face, as one number; a point; and the reciprocal of its density."""
    u, v = pair(photon.sampler, _TARGET)
    cell = choose_cell(targets.table, u, v)
    side = targets.side
    u, v = (float(cell.column) + cell.u) / float(side), (float(cell.row % side) + cell.v) / float(side)
    position, area = point_on(targets.faces[cell.row // side % targets.face_count], u, v)
    photon.cell = cell.row * side + cell.column
    photon.chance = chance_of(targets.table, cell.row, cell.column)
    return cell.row // side, position, area / (photon.chance * float(side * side))


@noinline
def launch(setup: Setup, targets: Targets, photon: Photon, ray: Ray) -> bool:
    """For a photon whose sampler and lanes are set. That of a distant light starts a little before its box."""
    number, position, area = choose_target(targets, photon)
    face = targets.faces[number % targets.face_count]
    factor = _choose_light(setup, photon, targets.lights[number // targets.face_count], position, face.inwards)
    return factor > 0.0 and send_through(setup, photon, ray, face, position, factor * area)


@noinline
def send_through(setup: Setup, photon: Photon, ray: Ray, face: Face, position: Vec, area: float) -> bool:
    """From its light through a point of a face, which stands for this area. False if no light goes that way."""
    light = setup.scene.lights.items[photon.light]
    drawn = Numbers(splat(0.5), splat(0.5), splat(0.5))
    if light.dimensions:
        drawn = first_of(numbers(photon.sampler, open_stream(photon.sampler, _SOURCE, 1), 0, light.dimensions))
    source = source_above(setup, light, position, face.inwards, drawn, photon.lanes)
    offset = source.point if light.is_distant else source.point - position
    direction = -normalize(offset)
    cosine = -dot(direction, face.inwards)
    photon.power = source.intensity * (cosine * area / dot(offset, offset))
    if not (cosine > 0.0 and 0.0 < lane_max(abs(photon.power)) < FAR):
        return False
    origin = source.point + direction * clearance_of(light, direction)
    if light.is_distant:
        origin = position - direction * face.depth
    set_ray(ray, origin, direction, FAR, light.instance)
    photon.source = source.point
    photon.intensity = lane_max(abs(source.intensity))
    photon.target = view(Face, 0 if face.instance == NOTHING else address(face))
    photon.surfaces = photon.in_a_row = photon.media.count = 0
    start_hash(photon.chain)
    photon.travelled = 0.0
    photon.code = NO_TURNS
    photon.is_bent = photon.is_frosted = False
    if setup.scene.has_solid_glass:
        find_media(setup.scene, photon.media, origin, setup.tracer)
    return True


class _Ways(Struct):
    """Reflected and transmitted about the shading normal, and then about the face's."""

    directions: Annotated[Pointer[Vec], 4]
    weights: Annotated[Pointer[Vec], 4]


@inline
def _weigh_way(
    ways: _Ways, way: int, binding: MaterialBinding, surface: Surface, interface: Interface, to_light: Vec
) -> float:
    """A way is open if a path from the camera would come back along it. Its weight is the adjoint's (Veach 1997)."""
    goes_through = way & 1 == 1
    normal = surface.shading_normal if way < 2 else surface.normal
    eta = interface.eta
    cosine = dot(to_light, normal)
    if cosine <= 0.0 or (goes_through and refracted_cosine(cosine, eta) <= 0.0):
        return 0.0
    onward = turned(to_light, normal, eta, goes_through)
    side = -1.0 if goes_through else 1.0
    face_cosine = side * dot(onward, surface.normal)
    if face_cosine <= 0.0:
        return 0.0
    is_tilted = dot(surface.shading_normal - surface.normal, surface.shading_normal - surface.normal) > 0.0
    if is_tilted:
        back_eta = 1.0 / eta if goes_through else eta
        if is_usable(surface.shading_normal * side, surface.normal * side, onward, back_eta) != (way < 2):
            return 0.0
    elif way >= 2:
        return 0.0
    split = split_at(binding, surface, interface, normal, to_light)
    stretch = cosine * face_cosine / max(dot(to_light, surface.normal) * abs(dot(onward, normal)), 1e-12)
    ways.directions[way] = onward
    ways.weights[way] = (split.transmitted if goes_through else split.reflected) * stretch
    return lane_max(abs(ways.weights[way]))


@inline
def _turn_smoothly(
    photon: Photon, binding: MaterialBinding, surface: Surface, interface: Interface, ray: Ray, is_scout: bool
) -> int:
    """Returns the way that it takes, or NOTHING."""
    ways = local(_Ways)
    chances = splat(0.0)
    for way in range(4):
        chances = with_lane(chances, way, _weigh_way(ways, way, binding, surface, interface, -ray.direction))
    chances = sqrt(chances) if is_scout else chances
    total = lane_sum(chances)
    left = next_numbers(photon)[0] * total
    for way in range(4):
        if left < chances[way]:
            ray.direction = ways.directions[way]
            photon.power *= ways.weights[way] * (total / chances[way])
            return way
        left -= chances[way]
    return NOTHING


@inline
def _turn_roughly(photon: Photon, binding: MaterialBinding, surface: Surface, interface: Interface, ray: Ray) -> bool:
    """Returns whether it goes through."""
    frame = frame_around(surface.shading_normal)
    walk = local(Walk)
    u, v = next_numbers(photon)
    key = mixed(mixed(photon.sampler.seed, photon.sampler.index), photon.surfaces)
    start_walk(walk, binding.material.specular, interface.eta, to_local(frame, ray.direction), key)
    while meets_facet(walk):
        leave_facet(walk, u, v)
    before = abs(dot(ray.direction, surface.shading_normal) / dot(ray.direction, surface.normal))
    ray.direction = leaving_direction(walk, frame.x, frame.y, surface)
    after = abs(dot(ray.direction, surface.shading_normal) / dot(ray.direction, surface.normal))
    photon.power *= min(before / after, _MOST_STRETCH)  # the adjoint's, as in `_weigh_way`
    if walk.side < 0.0:
        photon.power *= interface.colour
    return walk.side < 0.0


@inline
def _add_turn(photon: Photon, instance: int, goes_through: bool) -> None:
    add_towards_receiver(photon.chain, instance, goes_through)
    photon.code = photon.code << 1 | (1 if goes_through else 0)


@inline
def _meet_optic(scene: PackedScene, photon: Photon, surface: Surface, ray: Ray, is_scout: bool) -> int:
    """Turns the ray. Returns its way, which is odd if it goes through, or NOTHING."""
    binding = scene.bindings[ray.instance]
    apply_maps(binding, surface)
    interface = interface_at(scene, photon.media, surface, photon.lanes)
    way = 1
    if interface.is_void:
        photon.power *= interface.colour
    elif binding.material.specular.alpha > 0.0:
        way = 1 if _turn_roughly(photon, binding, surface, interface, ray) else 0
        make_wild(photon.chain)
        photon.is_frosted = True
    else:
        way = _turn_smoothly(photon, binding, surface, interface, ray, is_scout)
        _add_turn(photon, ray.instance, way & 1 == 1)
    photon.is_bent |= not (way & 1 == 1 and binding.material.specular.passes_shadow_rays)
    return way


@inline
def _is_target(face: Face, surface: Surface) -> bool:
    if surface.instance.index != face.instance:
        return False
    return not face.clumps or face.clumps[surface.primitive] == face.clump


@noinline
def pass_optic(scene: PackedScene, photon: Photon, surface: Surface, ray: Ray, is_scout: bool) -> bool:
    """At a mirror or a glass. Starts its next ray, and says whether it goes on.

    A scout takes weak turns more often than their share, so that all kinds of chain are found.
    """
    instance = ray.instance
    if bool(photon.target) and not _is_target(photon.target, surface):
        return False  # the other one's photons stand for this ray
    photon.target = view(Face, 0)
    to_light = -ray.direction
    is_missed = bool(surface.instance.opacity) and next_numbers(photon)[0] >= opacity_at(surface)
    goes_through = is_missed
    if not is_missed:
        way = _meet_optic(scene, photon, surface, ray, is_scout)
        if way == NOTHING:
            return False
        goes_through = way & 1 == 1
    if surface.instance.opacity:
        _add_turn(photon, instance, is_missed)
        photon.in_a_row += 1
    if goes_through:
        cross_surface(scene, photon.media, instance)
    set_ray(ray, onward_origin(surface, to_light, goes_through), normalize(ray.direction), FAR, NOTHING)
    photon.in_a_row += 1
    if photon.in_a_row < MOST_SURFACES:
        return True
    photon.power *= 1.0 / _LONG_SURVIVAL
    return next_numbers(photon)[0] < _LONG_SURVIVAL
