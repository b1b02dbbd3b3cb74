"""The race's scenes in Mitsuba 3, on its vectorised back end.

That needs LLVM; set DRJIT_LIBLLVM_PATH if it is not found.
"""

from collections.abc import Callable, Iterator
from typing import Any

import mitsuba as mi
import numpy as np

from raytracer.scene import frames, objects
from raytracer.scene.description import Description

mi.set_variant("llvm_ad_rgb")
Renderer = Callable[[int, int], np.ndarray]


def _rgb(colour: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": np.asarray(colour, float).tolist()}


def _object(thing: Any, shared: dict[Any, Any]) -> dict[str, Any]:
    if thing.material not in shared:
        matte = {"type": "diffuse", "reflectance": _rgb(thing.material.diffuse)}
        shared[thing.material] = mi.load_dict({"type": "twosided", "both": matte})
    shape = {"to_world": mi.ScalarTransform4f(thing.matrix), "bsdf": shared[thing.material]}
    if thing.material.emissive:
        shape["emitter"] = {"type": "area", "radiance": _rgb(thing.material.emissive)}
    if isinstance(thing, objects.Mesh):
        return shape | {"type": "ply", "filename": thing.file, "face_normals": True}
    return shape | {"type": {"box": "cube", "rectangle": "rectangle"}[thing.type]}


def _light(light: Any) -> dict[str, Any]:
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
    bounces = int(scene.render.bounces)
    view = mi.ScalarTransform4f().look_at(list(camera.position), list(camera.look_at), [0, 1, 0])
    film = {"type": "hdrfilm", "width": scene.image.width, "height": scene.image.height, "filter": {"type": "box"}}
    methods = {f"{n} light samples": {"type": "direct", "emitter_samples": n, "bsdf_samples": 0} for n in (1, 4, 16)}
    for sampler in ("multijitter", "ldsampler"):
        eye = {"type": "perspective", "fov": camera.fov, "fov_axis": "y", "to_world": view, "film": film}
        sensor = mi.load_dict(eye | {"sampler": {"type": sampler}})
        for name, method in ({"path": {"type": "path", "max_depth": bounces + 2}} if bounces else methods).items():

            def render(samples: int, seed: int, sensor: Any = sensor, method: Any = mi.load_dict(method)) -> np.ndarray:  # noqa: B008
                return np.array(mi.render(world, sensor=sensor, integrator=method, spp=samples, seed=seed))[..., :3]

            yield f"{sampler}, {name}", render
