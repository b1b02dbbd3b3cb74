"""Follow one path. Images, meters and light maps all come from this estimator.

Lights are gathered at every surface that scatters, so a bounce counts what it sees of them only after a mirror or a glass
has bent it, where no shadow ray could have gone.
"""

from brdf import dispatch as brdfs
from brdf.jit.language import Vec, inline, outline, splat, with_lane
from brdf.jit.vectors import dot, frame_around, lane_max, normalize, to_local, to_world, vec
from brdf.lanes import emitted, reflected
from brdf.reflectance import GGX
from raytracer.geometry.records import FAR
from raytracer.geometry.surface import add_coordinates, describe, frame_towards, weigh_corners
from raytracer.geometry.traversal import closest_hit
from raytracer.sampling.sequences import pair
from raytracer.shading import maps, specular
from raytracer.shading.classic import Terms, add_classic_light
from raytracer.shading.glow import add_lights_along
from raytracer.shading.physical import add_direct_light
from raytracer.shading.records import (
    ALBEDO,
    AT_EVERY_HIT,
    DEPTH,
    MIRROR,
    NORMAL,
    REST,
    SCATTERING,
    Finish,
    Path,
    add_to_layer,
    as_rgb,
    deposit,
    local_frame,
)

RAY, METER, TEXEL = range(3)  # a texel is a meter on the surface that its ray meets, without ambient light
DIMENSIONS_PER_SURFACE = 1 << 26
METER_TOLERANCE = 1e-4  # a meter this close to a surface lies on it
SURE_SURVIVAL = 0.25  # a path that carries this much is never ended by roulette


@inline
def _just_off(path: Path, to_viewer: Vec) -> Vec:
    """Where rays that stay on the viewer's side start. Backing towards the viewer keeps them inside a room's corners."""
    surface = path.surface
    return surface.position + (surface.normal + to_viewer * 0.5) * surface.clearance


@outline
def _place_meter(path: Path, position: Vec, normal: Vec) -> None:
    geometry, hit, surface = path.stage.geometry, path.hit, path.surface
    tolerance = METER_TOLERANCE + 1e-6 * lane_max(abs(position))
    above, path.outlook.origin, clearance = position + normal * tolerance, position, 0.0
    if closest_hit(geometry, above, -normal, hit) and hit.distance < 2.0 * tolerance:
        describe(surface, geometry.solids.instances, hit, above, -normal)
        # A lamp just in front of a meter is there to be measured, and is not what the meter lies on.
        faces_lamp = path.stage.finishes[hit.instance].material.is_emissive and not surface.is_front
        if dot(position - surface.position, surface.normal) < 2.0 * surface.clearance and not faces_lamp:
            path.outlook.origin, clearance = _just_off(path, normal), surface.clearance
    surface.clearance = clearance
    surface.position, surface.normal, surface.shading_normal = position, normal, normal


@inline
def _dress(path: Path, finish: Finish) -> None:
    brdfs.begin(path.reflectance, finish.material.reflectance, path.lanes)
    if finish.needs_coordinates:
        add_coordinates(path.surface)
        maps.apply_maps(finish, path.surface, path.reflectance)
    elif finish.lit_where != AT_EVERY_HIT:
        weigh_corners(path.surface)


@inline
def _aim(path: Path, to_viewer: Vec, has_north: bool, north: Vec) -> None:
    surface = path.surface
    normal = surface.shading_normal
    frame = frame_towards(normal, north, surface.along_u) if has_north else frame_around(normal)
    path.x, path.y = frame.x, frame.y
    viewer = to_local(frame, to_viewer)
    # A shading normal may lean away from a viewer who can still see the face.
    brdfs.aim(path.reflectance, viewer if viewer.z > 1e-4 else normalize(with_lane(viewer, 2, 1e-4)))


@outline
def _record_first_hit(path: Path, finish: Finish) -> None:
    colour = path.reflectance.specular if finish.material.kind == MIRROR else path.reflectance.diffuse
    add_to_layer(path, DEPTH, vec(path.travelled, 1.0, 0.0))
    add_to_layer(path, NORMAL, path.surface.shading_normal)
    add_to_layer(path, ALBEDO, as_rgb(path, colour * path.lanes.white))


@inline
def _ambient_colour(path: Path, finish: Finish) -> Vec:
    material = finish.material
    if material.has_ambient:
        return maps.painted(reflected(material.ambient, path.lanes), material.ambient_map, path.surface, path.lanes)
    return path.reflectance.diffuse if material.kind == SCATTERING else splat(0.0)


@outline
def _use_light_map(path: Path, finish: Finish) -> Vec:
    """Take the diffuse term out of the BRDF, and return it as the map has it."""
    baked = path.reflectance.diffuse * maps.baked_light(finish, path.surface, path.lanes)
    path.reflectance.diffuse = splat(0.0)
    return baked


@inline
def _gather(path: Path, dimension: int) -> None:
    path.sampler.index = path.light_index
    add_direct_light(path, path.light_samples if path.is_first else 1, dimension)


@inline
def _shade(path: Path, finish: Finish, to_viewer: Vec, sees_emission: bool, is_texel: bool, dimension: int) -> bool:
    """Add the surface's own light, and say whether it reflects any other."""
    stage, material, reflectance = path.stage, finish.material, path.reflectance
    gathers = material.kind == SCATTERING
    ambient = emission = baked = splat(0.0)
    if is_texel:
        brdfs.begin(reflectance, stage.white, path.lanes)
    else:
        if path.is_first:
            ambient = _ambient_colour(path, finish)
        if material.is_emissive and sees_emission and (path.surface.is_front or stage.is_classic):
            emission = maps.emission(material, path.surface, path.lanes)
    if gathers:
        _aim(path, to_viewer, finish.needs_north, finish.north)
        if finish.light_map and not is_texel:
            baked = _use_light_map(path, finish)
            gathers = reflectance.lobe_share > 0.0 and reflectance.parameters.kind <= GGX
    surroundings = ambient * emitted(stage.ambient, path.lanes)
    if stage.is_classic:
        path.sampler.index = path.light_index
        add_classic_light(path, finish, to_viewer, ambient, Terms(surroundings, baked, emission), dimension, gathers)
        return False
    deposit(path, REST, surroundings + baked + emission)
    return gathers


@inline
def _survives(path: Path, bounces: int, dimension: int) -> bool:
    chance = min(lane_max(abs(path.throughput)) / SURE_SURVIVAL, 1.0 if bounces < 32 else 0.95)
    if chance >= 1.0 or (bounces < 2 and chance > 0.0):
        return True
    path.throughput /= chance
    return pair(path.sampler, dimension + 1)[0] < chance


@inline
def follow(path: Path, origin: Vec, direction: Vec, start: int) -> None:
    """Leave the radiance that arrives against the ray in `path.radiance`. A meter's is its irradiance over π."""
    stage, hit, surface, reflectance = path.stage, path.hit, path.surface, path.reflectance
    path.radiance, path.throughput, path.is_first = splat(0.0), splat(1.0), True
    bounces = in_a_row = dimension = 0
    sees_lights = is_from_camera = start == RAY
    while True:
        dimension += DIMENSIONS_PER_SURFACE
        if start == METER:
            _place_meter(path, origin, direction)
            brdfs.begin(reflectance, stage.white, path.lanes)
            _aim(path, direction, False, direction)
            deposit(path, REST, emitted(stage.ambient, path.lanes))
        else:
            found, limit = closest_hit(stage.geometry, origin, direction, hit), FAR
            if found:
                describe(surface, stage.geometry.solids.instances, hit, origin, direction)
                # A little beyond it, so that a surface does not hide a light that lies flush with it.
                limit = hit.distance + 8.0 * surface.clearance / max(-dot(direction, surface.normal), 1e-3)
            if sees_lights:
                add_lights_along(path, origin, direction, limit, is_from_camera)
            if not found:
                if path.is_first and start == RAY:
                    deposit(path, REST, emitted(stage.background, path.lanes))
                return
            finish = stage.finishes[hit.instance]
            path.travelled += hit.distance
            path.outlook.origin = _just_off(path, -direction) + surface.bulge
            _dress(path, finish)
            if path.layers and dimension == DIMENSIONS_PER_SURFACE:
                _record_first_hit(path, finish)
            gathers = _shade(path, finish, -direction, sees_lights, start == TEXEL, dimension)
            if finish.material.kind != SCATTERING:
                in_a_row += 1
                u = pair(path.sampler, dimension)[0]
                origin = _just_off(path, -direction)
                direction, weight, is_straight = specular.scatter(finish.material, surface, reflectance, -direction, u)
                if dot(direction, surface.normal) < 0.0:
                    origin = surface.position - surface.normal * surface.clearance
                path.throughput *= weight
                sees_lights, is_from_camera = sees_lights or not is_straight, is_from_camera and is_straight
                if in_a_row == specular.MOST_SURFACES or lane_max(path.throughput) <= 0.0:
                    return
                continue
            if not gathers:
                return

        _gather(path, dimension)
        if bounces == path.settings.bounces:
            return
        u, v = pair(path.sampler, dimension)
        to_light = brdfs.sample(reflectance, u, v)
        if brdfs.is_matte(reflectance):
            path.throughput *= reflectance.diffuse
        else:
            density = brdfs.pdf(reflectance, to_light)
            path.throughput *= brdfs.evaluate(reflectance, to_light) * (to_light.z / density if density > 0.0 else 0.0)
        bounces, in_a_row, start = bounces + 1, 0, RAY
        if not _survives(path, bounces, dimension):
            return
        origin, direction = path.outlook.origin, normalize(to_world(local_frame(path), to_light))
        sees_lights = is_from_camera = path.is_first = False
