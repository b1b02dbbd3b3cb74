"""A film on disk: a numpy .npz archive of plain numbers. docs/long-renders.md lists its entries."""

import dataclasses
import hashlib
import itertools
import logging
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from brdf.files import replacing
from raytracer.errors import InputError
from raytracer.rendering.film import Film
from raytracer.rendering.schedule import STEPS
from raytracer.scene.loading import Scene
from raytracer.scene.settings import MAX_LIGHT_SAMPLES, Render

VERSION = 1
INTERVAL_SECONDS = 20.0
_NUMBERS = ("samples", "step", "shadow_rays", "seconds")
# These change nothing in the sums, so a resumed render may differ in them.
_FREE = {"samples", "noise", "time", "exposure", "tonemap", "sensors", "render", "schema_address"}
_log = logging.getLogger("raytracer")


def identity(scene: Scene, settings: Render) -> str:
    """A hash of all that the sums depend on. Values left at their defaults do not count, so new keys change nothing."""
    digest = hashlib.sha256()

    def feed(thing: Any) -> None:
        if isinstance(thing, np.ndarray):
            digest.update(np.ascontiguousarray(thing).data)
        elif isinstance(thing, BaseModel):
            fields = type(thing).model_fields
            feed(sorted((k, v) for k, v in vars(thing).items() if k not in _FREE and v != fields[k].default))
        elif dataclasses.is_dataclass(thing):
            feed([getattr(thing, each.name) for each in dataclasses.fields(thing) if each.name != "warnings"])
        elif isinstance(thing, dict | list | tuple):
            for item in thing.items() if isinstance(thing, dict) else thing:
                feed(item)
            digest.update(b";")
        else:
            digest.update(repr(thing).encode())

    feed([scene.description, settings, scene.files.contents(scene.description)])
    return digest.hexdigest()


class Checkpoint:
    def __init__(self, path: Path, scene: Scene, settings: Render) -> None:
        self.path, self.scene, self.settings = path, scene, settings
        self.is_ours = False
        self.due = time.monotonic() + INTERVAL_SECONDS
        self._identity = ""

    @property
    def identity(self) -> str:
        self._identity = self._identity or identity(self.scene, self.settings)
        return self._identity

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def restore(self, film: Film) -> None:
        """Fill a blank film from the file."""
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if (version := int(stored["version"])) > VERSION:
                    raise InputError(f"{self.path}: has format version {version}; upgrade raytracer to resume it")
                if str(stored["identity"]) != self.identity:
                    raise InputError(f"{self.path}: is the checkpoint of another scene, size, seed or `render` block")
                if stored["layer_count"] != film.layers.shape[1]:
                    raise InputError(f"{self.path}: was made with other `--layers`; resume with the same")
                for name, column in _columns(film).items():
                    np.copyto(column, stored[name].reshape(column.shape), "no")
                film.samples, film.seconds = float(stored["samples"]), float(stored["seconds"])
                film.step, film.shadow_rays = int(stored["step"]), int(stored["shadow_rays"])
        except InputError:
            raise
        except (
            OSError,
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(f"{self.path}: is damaged, or is no checkpoint ({error})") from None
        per_ray, counts = film.pixels["light_samples"], np.r_[film.pixels["count"], film.pilots["count"]]
        if not (
            0 <= film.step <= STEPS and 0 <= per_ray.min() <= per_ray.max() <= MAX_LIGHT_SAMPLES and counts.min() >= 0
        ):
            raise InputError(f"{self.path}: is damaged: its counts are impossible")
        self.is_ours = True

    def save(self, film: Film, is_finished: bool = False) -> None:
        """A failure is only a warning: the render goes on, and the last checkpoint stays as it was."""
        started = time.monotonic()
        entries: dict[str, Any] = {name: getattr(film, name) for name in _NUMBERS} | _columns(film)
        entries |= {
            "version": VERSION,
            "identity": self.identity,
            "finished": is_finished,
            "layer_count": film.layers.shape[1],
        }
        try:
            with replacing(self.path) as scratch, scratch.open("wb") as file:
                np.savez(file, **entries)
                self._set_aside_unfinished_work()
            self.is_ours = True
        except OSError as error:
            _log.warning("%s: the checkpoint could not be saved: %s", self.path, error.strerror)
        self.due = time.monotonic() + max(INTERVAL_SECONDS, 50 * (time.monotonic() - started))

    def _set_aside_unfinished_work(self) -> None:
        """A forgotten `--resume` must not cost a night's render."""
        if self.is_ours or not self.path.exists():
            return
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if stored["finished"]:
                    return
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            pass
        names = (self.path.with_suffix(f".{number}{self.path.suffix}") for number in itertools.count(1))
        aside = self.path.rename(next(name for name in names if not name.exists()))
        _log.warning("An unfinished checkpoint was in the way. It is now %s", aside)


def _columns(film: Film) -> dict[str, np.ndarray]:
    """Field by field, so that the file does not depend on how the kernels lay them out."""
    tables = {"pixel": film.pixels, "pilot": film.pilots}
    columns = {f"{kind}_{name}": table[name] for kind, table in tables.items() for name in table.dtype.names or ()}
    return columns | {"layers": film.layers}
