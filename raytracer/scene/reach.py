"""Numbers that are legal one by one, but that the renderer's single precision could not hold together."""

from collections.abc import Iterator

import numpy as np

from raytracer.scene import lights, objects
from raytracer.scene.colours import Spectral, Texture
from raytracer.scene.description import Description, Keys
from raytracer.scene.files import Files
from raytracer.scene.values import Mistake

LONGEST, SHORTEST = 1e15, 1e-15
WIDEST_RANGE = 1e12  # between the farthest point and the thinnest object
BRIGHTEST = 1e18  # its square must still be a float32
_LENGTHS = ("position", "start", "end", "vertices", "size", "radius", "height", "aperture", "focus_distance")


def out_of_reach(description: Description, files: Files) -> list[Mistake]:
    with np.errstate(all="ignore"):
        reaches, widths = _lengths(description, files)
    far = f"is too large or too far out: lengths end at {LONGEST:g}"
    if mistakes := [Mistake(far, *keys) for keys, reach in reaches.items() if not reach <= LONGEST]:
        return mistakes
    small = f"is too small or too thin: lengths start at {SHORTEST:g}"
    if mistakes := [Mistake(small, *keys) for keys, width in widths.items() if not width >= SHORTEST]:
        return mistakes
    farthest = max(reaches, key=reaches.__getitem__)
    thinnest = min(widths, key=widths.__getitem__)
    reach = reaches[farthest]
    width = widths[thinnest]
    if reach > WIDEST_RANGE * width:
        # Blame the one that lies farther from the rest.
        is_far = reach * width > np.median([*reaches.values()]) * np.median([*widths.values()])
        ratio = f"a scene's lengths may differ by a factor of {WIDEST_RANGE:g} at most"
        if is_far:
            return [
                Mistake(f"reaches out to {reach:g} while {_named(thinnest)} measures {width:g}; {ratio}", *farthest)
            ]
        return [Mistake(f"measures {width:g} while {_named(farthest)} reaches out to {reach:g}; {ratio}", *thinnest)]
    bright = f"is too bright: radiance ends at {BRIGHTEST:g}; use a larger unit of light"
    levels = _levels(description, max(reach, width) * description.metres)
    return [Mistake(bright, *keys) for keys, level in levels if level > BRIGHTEST]


def _named(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def _lengths(description: Description, files: Files) -> tuple[dict[Keys, float], dict[Keys, float]]:
    """How far each thing reaches from the origin, and the least width of each thing that must have one."""

    def largest(section: object, resize: float = 1) -> float:
        given = {key: np.array(value) for key, value in vars(section).items() if key in _LENGTHS and value is not None}
        spread = [np.ptp(given["vertices"], axis=0)] if "vertices" in given else []
        spread += [given["end"] - given["start"]] if "end" in given else []
        spread += [given[key] for key in ("size", "radius") if key in given]
        return max((np.abs(each).max() for each in [*given.values(), *(resize * each for each in spread)]), default=0)

    camera = description.camera
    reaches: dict[Keys, float] = {("camera",): largest(camera), ("camera", "near"): camera.near}
    widths: dict[Keys, float] = {("camera", "look_at"): camera.distance}
    widths |= {("camera", key): getattr(camera, key) for key in camera.given("height", "focus_distance")}
    reaches |= {("sensors", index): largest(sensor) for index, sensor in enumerate(description.sensors)}
    for index, light in enumerate(description.lights):
        reaches["lights", index] = largest(light, light.scale)
        if limit := getattr(getattr(light, "falloff", None), "range", None):
            widths["lights", index, "falloff", "range"] = limit
    for index, thing in enumerate(description.objects):
        matrix = thing.matrix
        low, high = files.bounds(thing) if isinstance(thing, objects.Mesh) else (-np.ones(3), np.ones(3))
        stretch = np.linalg.svd(matrix[:3, :3], compute_uv=False) if np.isfinite(matrix).all() else np.full(3, np.inf)
        reach = np.abs(matrix[:3, 3]).max()
        if thing.is_endless:  # it has no size, but a transform may still crush it
            reaches["objects", index] = reach if stretch[0] <= LONGEST else np.inf
            if stretch[-1] < max(stretch[0], 1) / WIDEST_RANGE:
                widths["objects", index] = 0
        else:
            reaches["objects", index] = reach + stretch[0] * np.abs([low, high]).max()
            widths["objects", index] = stretch[-1] * (high - low).max()
    return reaches, widths


def _peak(colour: object) -> float:
    if isinstance(colour, Texture):
        return _peak(colour.color)
    return max(colour) if isinstance(colour, tuple) else colour.luminance if isinstance(colour, Spectral) else 1


def _levels(description: Description, metres: float) -> Iterator[tuple[Keys, float]]:
    """Roughly the radiance that each source gives, at the scene's far side."""
    yield ("ambient",), _peak(description.ambient)
    yield ("image", "background"), _peak(description.image.background)
    yield from (((*keys, "emissive"), _peak(material.emissive)) for keys, material in description.used_materials())
    for index, light in enumerate(description.lights):
        key = next(iter(light.given("radiance", "irradiance", "power", "intensity")), None)
        level = _peak(light.color) * (getattr(light, key) if key else 1)
        if isinstance(light, lights.LocalLight) and key != "radiance":
            fades = (light.falloff or ("none" if description.is_classic else "inverse_square")) == "inverse_square"
            level /= metres**2 if fades else 1
        yield ("lights", index, *([key] if key else [])), level
