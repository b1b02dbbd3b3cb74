"""Say why a picture came out black or burnt out."""

import numpy as np

from raytracer.assets.image_output import auto_exposure
from raytracer.ranks import quantile
from raytracer.rendering.images import render
from raytracer.rendering.result import Result


def hint_for(result: Result, is_exposed: bool) -> str | None:
    """`is_exposed` says whether the picture goes to an 8- or 16-bit file."""
    if not result.radiance.any():
        return f"The picture is all black: {_why_black(result)}."
    if not is_exposed or result.scene.description.image.exposure == "auto":
        return None
    stride = max(int(np.sqrt(result.radiance.size / 3e5)), 1)
    shown = result.display()[::stride, ::stride].max(axis=2)
    if (clipped := (shown > 0.998).mean()) > 0.5:
        fault = f"{clipped:.0%} of the picture is clipped"
    elif quantile(shown, 0.995) < 0.04:
        fault = "The picture is nearly black"
    else:
        return None
    if result.scene.description.is_classic:
        return f"{fault}; classic lighting clamps to 1, so check each light's `intensity` and `falloff`."
    return f"{fault}; try `--exposure {auto_exposure(result.radiance):.1f}`, or `--exposure auto`."


def _why_black(result: Result) -> str:
    description = result.scene.description
    if not description.objects:
        return "the scene has no objects, and no light is in view"
    shrink = min(64 / max(description.image.width, description.image.height), 1)
    size = {f"image.{side}": max(round(getattr(description.image, side) * shrink), 1) for side in ("width", "height")}
    unshadowed = render(result.scene.changed(size), samples=4, shadows=False, bounces=0, layers="depth,albedo")
    if not unshadowed.layers["depth"].any():
        return "the camera sees no object; check its `position` and `look_at`, and the objects' sizes"
    if unshadowed.radiance.any():
        return "all that the camera sees is in shadow; the light, or the camera, may be inside an object"
    if not description.lights:
        return "the scene has no lights, and nothing emissive faces what the camera sees"
    if not unshadowed.layers["albedo"].any():
        return "all that the camera sees is black"
    return "no light shines on the sides that the camera sees; check each light's place, aim and strength"
