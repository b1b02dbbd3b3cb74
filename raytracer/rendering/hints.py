"""Say why a picture came out black or burnt out."""

import numpy as np

from raytracer.assets.image_output import auto_exposure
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
    advice = f"try `--exposure {auto_exposure(result.radiance):.1f}`, or `--exposure auto`"
    if (clipped := (shown >= 1).mean()) > 0.5:
        return f"{clipped:.0%} of the picture is clipped; {advice}."
    return f"The picture is nearly black; {advice}." if np.percentile(shown, 99.5) < 0.04 else None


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
        return "all that the camera sees is in shadow; is the light, or the camera, inside an object?"
    if not description.lights:
        return "the scene has no lights, and nothing emissive faces what the camera sees"
    if not unshadowed.layers["albedo"].any():
        return "all that the camera sees is black"
    return "no light shines on the sides that the camera sees; check each light's `direction` or `look_at`, and its strength"
