"""Follow paths, a surface at a time. Images, meters and light maps all come from this estimator.

Lights are gathered at every surface that scatters, so a bounce counts what it sees of them only after a mirror or a
glass has bent it, where no shadow ray could have gone.
"""

from brdf import dispatch as brdfs
from brdf.lanes import emitted, reflected
from brdf.reflectance import TABLE
from rayjit.language import Pointer, Vec, either, inline, noinline, splat, with_lane
from rayjit.vectors import dot, frame_around, lane_max, normalize, to_local, to_world, vec
from raytracer.geometry.records import FAR, NOTHING, Ray
from raytracer.geometry.surface import add_coordinates, describe, find_corners, frame_towards, just_off
from raytracer.geometry.traversal import BLOCKED, any_hits, closest_hits, set_ray
from raytracer.sampling.sequences import pair
from raytracer.shading import maps, specular
from raytracer.shading.classic import Terms, add_classic_light
from raytracer.shading.deposits import add_to_layer, as_rgb, deposit
from raytracer.shading.draws import DIMENSIONS_PER_SURFACE, draw_numbers
from raytracer.shading.glow import add_lights_along
from raytracer.shading.physical import add_direct_light
from raytracer.shading.records import (
    ALBEDO,
    AT_EVERY_HIT,
    DEPTH,
    MIRROR,
    NORMAL,
    OTHER_LIGHT,
    SCATTERING,
    MaterialBinding,
    PackedScene,
    Path,
    Vertex,
    local_frame,
)
from raytracer.shading.reuse import join_group, offer_bounces, settle_bounces
from raytracer.shading.shadows import deliver

RAY, METER, TEXEL = range(3)  # a texel is a meter on the surface that its ray meets, without ambient light
SURE_SURVIVAL = 0.3  # a path that carries this much is never ended by roulette


@inline
def start_path(
    stage: PackedScene, path: Path, ray: Ray, origin: Vec, direction: Vec, start: int, sees_lights: bool
) -> None:
    """A meter's ray looks for a surface under it."""
    path.radiance[0] = path.radiance[1] = splat(0.0)
    path.throughput = splat(1.0)
    path.start = start
    path.seat = NOTHING
    path.is_shared = False
    path.surfaces = path.passed = path.bounces = path.in_a_row = path.path_work = path.light_work = path.blocked = 0
    path.sees_lights = start == RAY
    path.is_from_camera = start == RAY
    path.may_meet_lights = sees_lights
    set_ray(ray, origin, direction, FAR, NOTHING)
    if start == METER:
        tolerance = stage.meter_tolerance + 4e-6 * (1.0 + lane_max(abs(origin)))
        set_ray(ray, origin + direction * tolerance, -direction, 2.0 * tolerance, NOTHING)
        path.meter = origin


@inline
def _aim(vertex: Vertex, to_viewer: Vec, has_north: bool, north: Vec) -> None:
    surface = vertex.surface
    normal = surface.shading_normal
    frame = frame_towards(normal, north, surface.along_u) if has_north else frame_around(normal)
    vertex.x = frame.x
    vertex.y = frame.y
    vertex.has_frame = True
    vertex.reflectance.lobe_share = 0.0
    if not brdfs.is_matte(vertex.reflectance):
        viewer = to_local(frame, to_viewer)
        # A shading normal may lean away from a viewer who can still see the face.
        brdfs.aim(vertex.reflectance, viewer if viewer.z > 1e-4 else normalize(with_lane(viewer, 2, 1e-4)))


@noinline
def _place_meter(vertex: Vertex, ray: Ray) -> None:
    stage = vertex.stage
    surface = vertex.surface
    position = vertex.path.meter
    normal = -ray.direction
    vertex.context.origin = position
    clearance = 0.0
    if ray.instance != NOTHING:
        # A lamp just in front of a meter is there to be measured, and is not what the meter lies on.
        faces_lamp = stage.bindings[ray.instance].material.is_emissive and not surface.is_front
        height = dot(position - surface.position, surface.normal)
        if -stage.meter_tolerance - 4.0 * surface.clearance < height < 2.0 * surface.clearance and not faces_lamp:
            vertex.context.origin = just_off(surface, normal)
            clearance = surface.clearance
    surface.position = position
    surface.normal = normal
    surface.shading_normal = normal
    surface.clearance = clearance
    brdfs.begin(vertex.reflectance, stage.white, vertex.lanes)
    _aim(vertex, normal, False, normal)
    deposit(vertex, OTHER_LIGHT, emitted(stage.ambient, vertex.lanes))


@noinline
def _record_first_hit(vertex: Vertex, finish: MaterialBinding) -> None:
    path, reflectance = vertex.path, vertex.reflectance
    colour = reflectance.specular if finish.material.kind == MIRROR else reflectance.diffuse
    add_to_layer(vertex, path, DEPTH, vec(path.travelled, 1.0, 0.0))
    add_to_layer(vertex, path, NORMAL, vertex.surface.shading_normal)
    add_to_layer(vertex, path, ALBEDO, as_rgb(path, colour * vertex.lanes.white))


@inline
def _ambient_colour(vertex: Vertex, finish: MaterialBinding) -> Vec:
    material = finish.material
    lanes = vertex.lanes
    if material.has_ambient:
        return maps.painted(reflected(material.ambient, lanes), material.ambient_map, vertex.surface, lanes)
    return vertex.reflectance.diffuse if material.kind == SCATTERING else splat(0.0)


@noinline
def _shade_in_full(vertex: Vertex, finish: MaterialBinding, to_viewer: Vec) -> bool:
    """Apply the maps and add the surface's own light. Returns whether it is still to be lit, and may bounce."""
    stage = vertex.stage
    path = vertex.path
    material = finish.material
    reflectance = vertex.reflectance
    if finish.needs_coordinates:
        add_coordinates(vertex.surface)
        maps.apply_maps(finish, vertex.surface, reflectance)
    elif finish.lit_where != AT_EVERY_HIT:
        find_corners(vertex.surface)
    if vertex.layer_count and path.surfaces == path.passed + 1:
        _record_first_hit(vertex, finish)
    gathers = material.kind == SCATTERING
    ambient = emission = baked = splat(0.0)
    if path.start == TEXEL:
        brdfs.begin(reflectance, stage.white, vertex.lanes)
    else:
        if not path.bounces:
            ambient = _ambient_colour(vertex, finish)
        if material.is_emissive and path.sees_lights and (vertex.surface.is_front or stage.is_classic):
            emission = maps.emission(material, vertex.surface, vertex.lanes)
    if gathers:
        _aim(vertex, to_viewer, finish.needs_north, finish.north)
        if finish.light_map and path.start != TEXEL:
            baked = reflectance.diffuse * maps.baked_light(finish, vertex.surface, vertex.lanes)
            reflectance.diffuse = splat(0.0)
            gathers = reflectance.lobe_share > 0.0 and reflectance.parameters.kind < TABLE
    surroundings = ambient * emitted(stage.ambient, vertex.lanes)
    if stage.is_classic:
        add_classic_light(vertex, finish, to_viewer, ambient, Terms(surroundings, baked, emission), gathers)
        return False
    deposit(vertex, OTHER_LIGHT, surroundings + baked + emission)
    return gathers


@noinline
def _reflect_or_refract(vertex: Vertex, finish: MaterialBinding, to_viewer: Vec, ray: Ray) -> bool:
    path = vertex.path
    surface = vertex.surface
    index = vertex.path.sampler.index
    path.sampler.index = index if path.bounces else path.camera_index
    u = pair(path.sampler, vertex.dimension + 1)[0]
    path.sampler.index = index
    direction, weight, is_straight = specular.scatter(finish.material, surface, vertex.reflectance, to_viewer, u)
    origin = just_off(surface, to_viewer)
    if dot(direction, surface.normal) < 0.0:
        origin = surface.position - surface.normal * surface.clearance
    ray.origin = origin
    ray.direction = direction
    path.throughput *= weight
    path.in_a_row += 1
    if not is_straight:
        path.sees_lights = True
        path.is_from_camera = False
        path.may_meet_lights = True
    return path.in_a_row < specular.MOST_SURFACES and lane_max(abs(path.throughput)) > 0.0


@noinline
def _glossy_bounce(vertex: Vertex, u: float, v: float) -> tuple[Vec, Vec]:
    to_light = brdfs.sample(vertex.reflectance, u, v)
    density = brdfs.pdf(vertex.reflectance, to_light)
    weight = brdfs.evaluate(vertex.reflectance, to_light) * (to_light.z / density if density > 0.0 else 0.0)
    return to_world(local_frame(vertex), to_light), weight


@inline
def _bounce(vertex: Vertex, slot: int, ray: Ray) -> bool:
    path, draws = vertex.path, vertex.draws
    if brdfs.is_matte(vertex.reflectance):
        # The normal plus an even point on the sphere is spread as the cosine.
        direction = vertex.surface.shading_normal * 1.000001 + draws.on_sphere[slot]
        weight = vertex.reflectance.diffuse
    else:
        direction, weight = _glossy_bounce(vertex, draws.bounce_u[slot], draws.bounce_v[slot])
    throughput = path.throughput * weight
    if not path.bounces:
        path.sampler.seed, path.sampler.index = path.bouncer.seed, path.bouncer.index
        if path.group != NOTHING and brdfs.is_matte(vertex.reflectance):
            join_group(vertex.groups, path, vertex.context.origin, vertex.surface.shading_normal)
            path.first_weight = throughput
            throughput = splat(1.0)
    chance = lane_max(abs(throughput)) * (1.0 / SURE_SURVIVAL if path.bounces else 1e6)
    chance = min(chance, 1.0 if path.bounces < 32 else 0.95)
    path.throughput = throughput * (1.0 / chance)
    path.start = RAY
    path.in_a_row = 0
    path.bounces += 1
    path.sees_lights = path.is_from_camera = path.may_meet_lights = False
    ray.origin = vertex.context.origin
    ray.direction = direction
    return draws.roulette[slot] < chance


@inline
def _meet_surface(vertex: Vertex, path: Path, slot: int, ray: Ray) -> bool:
    """Shade what a ray has found, and say whether the path goes on.

    If so, give the ray its next origin and direction.
    """
    stage = vertex.stage
    surface = vertex.surfaces[slot]
    to_viewer = -ray.direction
    limit = FAR
    vertex.path = path
    vertex.lanes = path.bands.lanes
    vertex.dimension = path.surfaces * DIMENSIONS_PER_SURFACE
    vertex.surface = surface
    vertex.slot = slot
    if path.start == METER:
        _place_meter(vertex, ray)
    else:
        if path.may_meet_lights:
            if ray.instance != NOTHING:
                # A little beyond it, so that a surface does not hide a light that lies flush with it.
                limit = ray.distance + 8.0 * surface.clearance / max(dot(to_viewer, surface.normal), 1e-3)
            add_lights_along(vertex, ray.origin, ray.direction, limit)
        if ray.instance == NOTHING:
            if not path.bounces and path.start == RAY:
                deposit(vertex, OTHER_LIGHT, emitted(stage.background, vertex.lanes))
            return False
        finish = stage.bindings[ray.instance]
        path.travelled += ray.distance
        if finish.material.is_one_sided and not surface.is_front and path.sees_lights and not path.bounces:
            ray.origin = surface.position - surface.normal * surface.clearance
            path.passed += 1
            return path.passed < specular.MOST_SURFACES
        vertex.context.origin = just_off(surface, to_viewer) + surface.bulge
        brdfs.begin(vertex.reflectance, finish.material.reflectance, vertex.lanes)
        if finish.is_plain and path.start == RAY and not vertex.layer_count:
            vertex.reflectance.lobe_share = 0.0
            vertex.has_frame = False
            if not path.bounces:
                deposit(vertex, OTHER_LIGHT, vertex.reflectance.diffuse * emitted(stage.ambient, vertex.lanes))
        elif not _shade_in_full(vertex, finish, to_viewer):
            return finish.material.kind != SCATTERING and _reflect_or_refract(vertex, finish, to_viewer, ray)
    add_direct_light(vertex)
    return path.bounces < path.most_bounces and _bounce(vertex, slot, ray)


@inline
def _without_escapes(paths: Pointer[Path], rays: Pointer[Ray], count: int) -> int:
    """Drop the bounces that left the scene and can bring nothing, and return how many rays remain."""
    kept = 0
    for slot in range(count):
        ray = rays[slot]
        path = paths[rays[slot].owner]
        target = rays[kept]
        path.path_work += ray.work
        is_spent = (ray.instance == NOTHING) & (path.bounces > 0) & (not path.may_meet_lights)
        target.origin, target.direction, target.distance = ray.origin, ray.direction, ray.distance
        target.instance, target.triangle, target.owner = ray.instance, ray.triangle, ray.owner
        kept = either(is_spent, kept, kept + 1)
    return kept


@noinline
def _describe_surfaces(vertex: Vertex, rays: Pointer[Ray], count: int) -> None:
    solids = vertex.stage.geometry.solids
    feelers = vertex.feelers
    felt = 0
    for slot in range(count):
        if rays[slot].instance != NOTHING:
            surface = vertex.surfaces[slot]
            describe(surface, solids.instances, rays[slot])
            if surface.instance.normals and vertex.settings.has_shadows and dot(surface.bulge, surface.normal) > 0.0:
                set_ray(feelers[felt], just_off(surface, -rays[slot].direction), surface.bulge, 1.001, NOTHING)
                feelers[felt].owner = slot
                felt += 1
    # Moving out to a smooth mesh's curved surface must not carry rays through a wall beside it.
    if felt:
        any_hits(solids, feelers, felt, vertex.tracer)
    for i in range(felt):
        if feelers[i].distance == BLOCKED:
            vertex.surfaces[feelers[i].owner].bulge = splat(0.0)


@inline
def follow(vertex: Vertex, paths: Pointer[Path], rays: Pointer[Ray], count: int) -> None:
    """Leave in each path the radiance that arrives against its ray. A meter's is its irradiance over π."""
    started = count
    vertex.groups.count = 0
    vertex.groups.latest = NOTHING
    while count:
        closest_hits(vertex.stage.geometry, rays, count, vertex.tracer)
        count = _without_escapes(paths, rays, count)
        if not count:
            break
        _describe_surfaces(vertex, rays, count)
        if vertex.groups.latest != NOTHING:
            offer_bounces(vertex, paths, rays, count)
        draw_numbers(vertex, paths, rays, count)
        vertex.packet.skips = 0  # nothing is carried over from another wavefront
        vertex.survey.reach = -1.0
        for slot in range(count):
            vertex.goes_on[slot] = _meet_surface(vertex, paths[rays[slot].owner], slot, rays[slot])
        going_on = 0
        for slot in range(count):
            ray, onward = rays[slot], rays[going_on]
            set_ray(onward, ray.origin, normalize(ray.direction), FAR, NOTHING)
            onward.owner = ray.owner
            going_on = either(vertex.goes_on[slot], going_on + 1, going_on)
        count = going_on
    deliver(vertex)
    if vertex.settings.bounces:
        settle_bounces(vertex, paths, started)
