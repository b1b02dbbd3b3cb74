"""The race's scenes in Mitsuba 3, on its vectorised back end.

That needs LLVM; set DRJIT_LIBLLVM_PATH if it is not found.
"""

from collections.abc import Callable, Iterator
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from raytracer.scene import frames, objects
from raytracer.scene.description import Description

mi.set_variant("llvm_ad_rgb")
Renderer = Callable[[int, int], np.ndarray]


def _rgb(colour: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": np.asarray(colour, float).tolist()}


class _Ggx(mi.BSDF):
    """Our `ggx`, for Mitsuba to compile. Its own models differ from it by more than the race allows."""

    def __init__(self, properties: Any) -> None:
        super().__init__(properties)
        self.colour = mi.Color3f(properties["diffuse"])
        self.head_on = mi.Color3f(properties["specular"])
        self.alpha = properties["roughness"] ** 2
        self.lobe_chance = properties["lobe_chance"]
        self.m_flags = mi.BSDFFlags.GlossyReflection | mi.BSDFFlags.FrontSide
        self.m_components = [self.m_flags]

    def _facets(self) -> Any:
        return mi.MicrofacetDistribution(mi.MicrofacetType.GGX, self.alpha)

    def eval_pdf(self, context: Any, hit: Any, to_light: Any, active: Any = True) -> tuple[Any, Any]:
        half = dr.normalize(hit.wi + to_light)
        fresnel = dr.lerp(self.head_on, 1, dr.maximum(1 - dr.dot(half, to_light), 0) ** 5)
        seen, lit = (dr.rcp(self._facets().smith_g1(way, half)) for way in (hit.wi, to_light))
        lobe = self._facets().eval(half) / (4 * hit.wi.z)
        matte = to_light.z * dr.inv_pi
        is_above = active & (dr.minimum(hit.wi.z, to_light.z) > 0)
        value = (1 - fresnel) * self.colour * matte + fresnel * lobe / (seen + lit - 1)
        return value & is_above, dr.lerp(matte, lobe / seen, self.lobe_chance) & is_above

    def eval(self, *arguments: Any) -> Any:
        return self.eval_pdf(*arguments)[0]

    def pdf(self, *arguments: Any) -> Any:
        return self.eval_pdf(*arguments)[1]

    def sample(self, context: Any, hit: Any, choice: Any, numbers: Any, active: Any = True) -> tuple[Any, Any]:
        by_lobe = mi.reflect(hit.wi, self._facets().sample(hit.wi, numbers)[0])
        sample = mi.BSDFSample3f(
            dr.select(choice < self.lobe_chance, by_lobe, mi.warp.square_to_cosine_hemisphere(numbers))
        )
        sample.sampled_type = +mi.BSDFFlags.GlossyReflection
        value, sample.pdf = self.eval_pdf(context, hit, sample.wo, active)
        return sample, (value / sample.pdf) & (sample.pdf > 0)


mi.register_bsdf("our_ggx", _Ggx)


def _bsdf(material: Any) -> dict[str, Any]:
    if material.type == "lambertian":
        return {"type": "diffuse", "reflectance": _rgb(material.diffuse)}
    colours = {name: mi.ScalarPoint3f(list(getattr(material, name))) for name in ("diffuse", "specular")}
    return {
        "type": "our_ggx",
        "roughness": material.roughness,
        "lobe_chance": 0.2 if any(material.diffuse) else 1.0,
    } | colours


def _object(thing: Any, shared: dict[Any, Any]) -> dict[str, Any]:
    if thing.material not in shared:
        shared[thing.material] = mi.load_dict({"type": "twosided", "both": _bsdf(thing.material)})
    shape = {"to_world": mi.ScalarTransform4f(thing.matrix), "bsdf": shared[thing.material]}
    if thing.material.emissive:
        shape["emitter"] = {"type": "area", "radiance": _rgb(thing.material.emissive)}
    if isinstance(thing, objects.Mesh):
        return shape | {"type": "ply", "filename": thing.file, "face_normals": True}
    return shape | {"type": {"box": "cube", "rectangle": "rectangle"}[thing.type]}


def _light(light: Any) -> dict[str, Any]:
    if light.type == "environment":
        return {"type": "constant", "radiance": _rgb(np.multiply(light.color, light.radiance))}
    if light.type == "directional":
        irradiance = _rgb(np.multiply(light.color, light.irradiance))
        return {"type": "directional", "direction": list(light.direction), "irradiance": irradiance}
    if light.type == "tube":
        shape = {"type": "cylinder", "p0": list(light.start), "p1": list(light.end), "radius": light.radius}
        outline = 2 * light.radius * np.linalg.norm(np.subtract(light.end, light.start))
    else:
        placement = frames.affine(light.axes.T * (*np.divide(light.size, 2), 1), light.position)
        shape = {"type": "rectangle", "to_world": mi.ScalarTransform4f(placement)}
        outline = np.prod(light.size)
    radiance = _rgb(np.multiply(light.color, light.intensity / outline))
    return shape | {"emitter": {"type": "area", "radiance": radiance, "sampling_weight": light.intensity}}


def settings_to_try(scene: Description) -> Iterator[tuple[str, Renderer]]:
    """Each sampler, with each split between camera rays and light samples."""
    shared: dict[Any, Any] = {}
    shapes = [*(_object(thing, shared) for thing in scene.objects), *map(_light, scene.lights)]
    world = mi.load_dict({"type": "scene"} | {f"shape{index}": shape for index, shape in enumerate(shapes)})
    camera = scene.camera
    bounces = scene.render.bounces
    path = {"type": "path", "max_depth": -1 if bounces == "unlimited" else bounces + 2, "rr_depth": 3}
    view = mi.ScalarTransform4f().look_at(list(camera.position), list(camera.look_at), [0, 1, 0])
    film = {"type": "hdrfilm", "width": scene.image.width, "height": scene.image.height, "filter": {"type": "box"}}
    methods = {f"{n} light samples": {"type": "direct", "emitter_samples": n, "bsdf_samples": 0} for n in (1, 4, 16)}
    for sampler in ("multijitter", "ldsampler"):
        eye = {"type": "perspective", "fov": camera.fov, "fov_axis": "y", "to_world": view, "film": film}
        sensor = mi.load_dict(eye | {"sampler": {"type": sampler}})
        for name, method in ({"path": path} if bounces else methods).items():

            def render(samples: int, seed: int, sensor: Any = sensor, method: Any = mi.load_dict(method)) -> np.ndarray:  # noqa: B008
                return np.array(mi.render(world, sensor=sensor, integrator=method, spp=samples, seed=seed))[..., :3]

            yield f"{sampler}, {name}", render
