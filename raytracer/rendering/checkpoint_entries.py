"""A film as the entries of a numpy .npz archive, with nothing pickled. docs/long-renders.md lists them.

Records are stored field by field and row by row, so that the file does not depend on how the kernels lay them out.
"""

from typing import Any

import numpy as np

from rayjit.memory import records
from raytracer.rendering.film import Film
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.schedule import STEPS
from raytracer.rendering.sums import Pixel
from raytracer.scene.settings import MAX_LIGHT_SAMPLES, MAX_SAMPLES

VERSION = 3
_NUMBERS = ("samples", "step", "shadow_rays", "dropped_samples", "seconds")


def entries_of(film: Film) -> dict[str, Any]:
    entries: dict[str, Any] = {name: getattr(film, name) for name in _NUMBERS}
    for kind, table in _tables(film).items():
        entries |= {f"{kind}_{name}": image.reshape(table[name].shape) for name, image in film.fields(table).items()}
    entries |= {
        "version": VERSION,
        "layer_count": film.layers.shape[1],
        "layers": film.shaped(film.layers).reshape(film.layers.shape),
    }
    if film.tame is not None:
        entries["tame"] = film.tame
    if film.twin_pixels is not None:
        images = film.fields(film.twin_pixels)
        is_used = entries["twin_is_used"] = images["goal"] > 0
        entries |= {f"twin_{name}": image[is_used] for name, image in images.items()}
    for kind, image in (("light", film.light_image), ("twin_light", film.twin_light_image)):
        if image:
            entries |= {
                f"{kind}_paths": image.batches * image.batch_size,
                f"{kind}_halves": image.halves,
                f"{kind}_layers": image.layers,
            }
    return entries


def fill(film: Film, stored: Any) -> None:
    """A blank film, from entries of any version up to this one."""
    stored = _from_version_1(stored) if stored["version"] < 2 else stored
    for name, column in _columns(film).items():
        if name == "pilot_in_optics" and name not in stored:
            continue  # it only guides the planning, and older files lack it
        np.copyto(column, film.listed(stored[name].reshape(film.height, film.width, *column.shape[1:])), "no")
    film.samples = float(stored["samples"])
    film.seconds = float(stored["seconds"])
    film.step = int(stored["step"])
    film.shadow_rays = int(stored["shadow_rays"])
    film.dropped_samples = int(stored.get("dropped_samples", 0))
    film.tame = stored["tame"].astype(np.int64, casting="no").ravel() if "tame" in stored else None
    film.light_image = _light_image(stored, "light", len(film.pixels), film.layers.shape[1])
    film.twin_light_image = _light_image(stored, "twin_light", len(film.pixels), 0)
    if "twin_is_used" in stored:
        by_rows = records(Pixel, len(film.pixels)).reshape(film.height, film.width)
        is_used = stored["twin_is_used"]
        for name in by_rows.dtype.names or ():
            by_rows[name][is_used] = stored[f"twin_{name}"]
        film.twin_pixels = records(Pixel, len(film.pixels))  # aligned as the kernels need
        film.twin_pixels[:] = film.listed(by_rows)


def has_possible_counts(film: Film) -> bool:
    per_ray = film.pixels["light_samples"]
    tables = [table for table in (film.pixels, film.pilots, film.twin_pixels) if table is not None]
    return (
        0 <= film.step <= STEPS
        and 0 <= film.samples <= MAX_SAMPLES
        and 0 <= per_ray.min() <= per_ray.max() <= MAX_LIGHT_SAMPLES
        and all(table[name].min() >= 0 for table in tables for name in ("count", "goal"))
    )


def _light_image(stored: Any, kind: str, pixel_count: int, layer_count: int) -> LightImage | None:
    if f"{kind}_paths" not in stored:
        return None
    image = LightImage.blank(pixel_count, layer_count)
    image.batches = max(int(stored[f"{kind}_paths"]), 0) // image.batch_size
    np.copyto(image.halves, stored[f"{kind}_halves"], "no")
    np.copyto(image.layers, stored[f"{kind}_layers"], "no")
    return image


def _from_version_1(stored: Any) -> dict[str, Any]:
    """That had a step between pilot and picture. What it lacks is no part of the picture, so a guess will do."""
    mean = stored["pilot_mean"]
    step = int(stored["step"])
    return dict(stored) | {
        "step": step - (step >= 2),
        "pixel_direct": np.zeros_like(stored["pixel_change"]),
        "pilot_blocked": stored["pilot_light_work"],
        "pilot_corner": mean,
        "pilot_bounced": np.zeros_like(mean),
        "pilot_bounce_spread": stored["pilot_light_spread"],
    }


def _tables(film: Film) -> dict[str, np.ndarray]:
    return {"pixel": film.pixels, "pilot": film.pilots}


def _columns(film: Film) -> dict[str, np.ndarray]:
    tables = _tables(film).items()
    columns = {f"{kind}_{name}": table[name] for kind, table in tables for name in table.dtype.names or ()}
    return columns | {"layers": film.layers}
