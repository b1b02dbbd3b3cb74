"""The start of a path that leaves virtual lights. See `emission`."""

from rayjit.language import Vec, inline, noinline
from rayjit.vectors import dot
from raytracer.caustics.photons import Photon, choose_target, send_through
from raytracer.caustics.targets import Face, Targets
from raytracer.geometry import exact
from raytracer.geometry.records import FAR, Aggregate, Ray
from raytracer.shading.media import find_media
from raytracer.shading.setup import Setup


@inline
def _crosses(face: Face, position: Vec, direction: Vec) -> bool:
    """Whether a line does, in the way that the face's own photons do."""
    approach = dot(direction, face.inwards)
    offset = position - face.centre
    offset -= direction * (dot(offset, face.inwards) / approach)
    is_within = abs(dot(offset, face.x)) < dot(face.x, face.x) and abs(dot(offset, face.y)) < dot(face.y, face.y)
    return approach < 0.0 and is_within


@inline
def _back_out_of(aggregate: Aggregate, ray: Ray) -> None:
    """No box holds an endless plane."""
    for i in range(aggregate.plane_count):
        distance = exact.first_hit(aggregate.instances[aggregate.planes[i]], ray.origin, -ray.direction)[0]
        if distance < FAR:
            ray.origin -= ray.direction * (1.01 * distance + 1.0)


@noinline
def emit(setup: Setup, targets: Targets, photon: Photon, ray: Ray) -> bool:
    """For a photon whose sampler and lanes are set. `targets.lights` names the light of each face."""
    number, position, area = choose_target(targets, photon)
    photon.light = targets.lights[number]
    if not send_through(setup, photon, ray, targets.faces[number], position, area):
        return False
    while number and targets.lights[number - 1] == photon.light:
        number -= 1
        if _crosses(targets.faces[number], position, ray.direction):
            return False  # that face's photons stand for this ray
    geometry = setup.scene.geometry
    if setup.scene.lights.items[photon.light].is_distant:
        _back_out_of(geometry.solids, ray)
        if geometry.has_non_opaque:
            _back_out_of(geometry.non_opaque, ray)
        if setup.scene.has_solid_glass:
            find_media(setup.scene, photon.media, ray.origin, setup.tracer)
    return True
