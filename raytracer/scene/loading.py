"""From a file or a dict to a checked scene."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from raytracer.assets.meshes import ENDINGS as MODEL_ENDINGS
from raytracer.assets.reading import real_path
from raytracer.errors import InputError, SceneError, warn_of
from raytracer.scene import yaml_text
from raytracer.scene.changes import with_change, with_checked_sections
from raytracer.scene.description import Description
from raytracer.scene.files import Files, sources_in
from raytracer.scene.glazing import doubled_panes, impossible_panes
from raytracer.scene.messages import located, mistakes_in, refusal
from raytracer.scene.mounting import mounting_notices, unchosen_lamp_sets
from raytracer.scene.objects import Mesh
from raytracer.scene.palette import Palette
from raytracer.scene.python_values import as_data
from raytracer.scene.reach import out_of_reach
from raytracer.scene.reassigning import idle_namesakes, unknown_names
from raytracer.scene.reflectance import brdf_notices, excessive_materials
from raytracer.scene.settings import Render
from raytracer.scene.spectral_gaps import spectral_gaps
from raytracer.scene.stand_ins import PlainLight, plain_lights
from raytracer.scene.studio import studio_for, studio_notices
from raytracer.scene.values import Mistake
from raytracer.scene.viewpoints import with_viewpoints


class Lineage:
    """Shared by a scene and all that `changed` makes of it, so that they can share work."""


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Loading makes many small objects and no cycles. Searching them again and again would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """A checked scene, with every file that it names in memory. It never changes; `changed` makes another."""

    description: Description
    written: Description  # before it is `spelt_out`
    plain_lights: tuple[PlainLight, ...]  # before they are repeated
    files: Files
    source: str  # the file's name, for messages
    data: dict[str, Any]  # as written
    reading_notices: tuple[str, ...]
    lineage: Lineage = field(default_factory=Lineage)

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """What is allowed, but may not be what was meant. Some take long to find, so they wait to be asked for."""
        mounting = mounting_notices(self.plain_lights, self.description, self.files)
        found = (
            *mounting,
            *doubled_panes(self.written, self.files),
            *unchosen_lamp_sets(self.written, self.files),
            *brdf_notices(self.written, self.palette()),
        )
        return *self.reading_notices, *(located(notice, self.data, self.source) for notice in found)

    @property
    def name(self) -> str:
        return Path(self.source).stem

    def palette(self) -> Palette:
        return Palette(self.files, self.description.is_classic, self.description.render.radiometric_band)

    @_without_collecting()
    def changed(self, values: Mapping[str, Any]) -> "Scene":
        """A scene with values set by dotted keys, as in `{"lights.key.size": [2, 2]}`. None removes a key."""
        data = _with_changes(self.data, values, self.source)
        return _checked(data, self.source, self.files.for_another_scene(), earlier=self)

    def at_wavelengths(self, wavelength: Any, band: Any) -> "Scene":
        """With whichever of those keys of the `render` block is not None."""
        if wavelength is not None and band is not None:
            raise SceneError(f"{self.source}: give only one of `wavelength` and `band`")
        changes = {
            f"render.{key}": value for key, value in (("wavelength", wavelength), ("band", band)) if value is not None
        }
        return self.changed(changes) if changes else self

    def require_photometric(self, task: str) -> None:
        if band := self.description.render.radiometric_band:
            raise self.refuse(
                f"{task} works in colour, not in watts; leave this out",
                "render",
                "wavelength" if band.is_single else "band",
            )

    def settings(self, **overrides: Any) -> Render:
        """The `render` block, with those overrides that are not None."""
        own = self.description.render
        given = {key: as_data(value) for key, value in overrides.items() if value is not None}
        if key := next(iter(given.keys() & {"wavelength", "band"}), None):
            raise SceneError(f"`{key}` changes what the scene's colours mean, so set `render.{key}` in the scene")
        # Asking for one way to stop replaces the scene's others.
        replaced = {"samples", "noise", "time"} if given.keys() & {"samples", "noise", "time"} else set()
        try:
            settings = Render.model_validate(
                {key: getattr(own, key) for key in own.model_fields_set - replaced} | given
            )
        except ValidationError as error:
            raise refusal(mistakes_in(error), None, "") from None
        # A round's virtual lights would all have one wavelength.
        cannot_share = settings.bounces and settings.spectral is not False and self.description.disperses
        return settings.model_copy(update={"share_bounces": False}) if cannot_share else settings

    def refuse(self, message: str, *keys: str | int) -> SceneError:
        """An error that points at a place in the scene's file."""
        match keys:
            case "lights" | "sensors" as section, int(index), *rest:
                keys = section, self.origins(section)[index], *rest
        return refusal([Mistake(message, *keys)], self.data, self.source)

    def origins(self, section: str) -> list[int]:
        """For each light or sensor, the index in the file of the one that it comes from."""
        if section == "lights":
            return [each.origin for each in self.plain_lights for _ in range(each.light.copy_count)]
        return [index for index, sensor in enumerate(self.written.sensors) for _ in range(sensor.copy_count)]

    def to_yaml(self) -> str:
        return yaml_text.dump(self.data)

    def __repr__(self) -> str:
        return f"<Scene {self.source}: {len(self.description.objects)} objects, {len(self.description.lights)} lights>"


@_without_collecting()
def load_scene(
    source: Scene | str | os.PathLike[str] | Mapping[str, Any],
    changes: Mapping[str, Any] | None = None,
    *,
    up: Literal["y", "z"] | None = None,
    confine_to: str | os.PathLike[str] | None = None,
) -> Scene:
    """Read and check a scene file, or a dict of the same form. A model's file gives a studio scene around it.

    `changes` are applied first, as by `Scene.changed`. `up` is the axis that is up in a model's file.
    With `confine_to`, no file outside that folder is read, now or by `Scene.changed`.
    """
    if isinstance(source, Scene):
        return source.changed(changes or {})
    _check_source(source)
    name = "scene" if isinstance(source, Mapping) else os.fspath(source)
    if up not in (None, "y", "z"):
        raise SceneError(f"{name}: `up` must be y or z, not {up!r}")
    if up and not _is_model(name):
        raise SceneError(f"{name}: `--up` is for a model's file; in a scene, write `up: {up}` at the top or on a mesh")
    files = Files(Path(name).absolute().parent, confine_to)
    if isinstance(source, Mapping):
        return _announced(_checked(_with_changes(as_data(source), changes or {}, name), name, files))
    return _announced(_from_file(name, files, up, changes or {}))


def _check_source(source: object) -> None:
    if hasattr(source, "scene"):
        raise SceneError("a scene is needed, not what was made from one; that has it as `.scene`")
    if not isinstance(source, Mapping | str | os.PathLike):
        raise SceneError(f"a scene is a file's path, a dict, or what `load_scene` returns, not {type(source).__name__}")
    if isinstance(source, str) and "\n" in source.strip():
        raise SceneError("a scene's text is no path: save it to a file, or pass `yaml.safe_load(text)`")


def _announced(scene: Scene) -> Scene:
    for notice in scene.notices:
        warn_of(notice)
    return scene


def load_written(path: Path, beside: Iterable[Path], original: Scene) -> Scene:
    """A scene that was just written from another. It is confined as that was, but for its own new files."""
    files = Files(path.absolute().parent, original.files.confine_to)
    files.exempt = original.files.exempt | {real_path(each) for each in (path, *beside)}
    return _from_file(os.fspath(path), files, None, {})


def _is_model(name: str) -> bool:
    return Path(name).suffix.lower() in MODEL_ENDINGS


def _from_file(name: str, files: Files, up: str | None, changes: Mapping[str, Any]) -> Scene:
    try:
        files.scene_file = files.admitted(name, Path(name))
    except InputError as error:
        raise SceneError(str(error)) from None
    if _is_model(name):
        return _studio(name, files, up, changes)
    try:
        with open(name, "rb") as file:
            data = yaml_text.parse(file.read(yaml_text.MAX_BYTES + 1), name)
    except OSError as error:
        raise SceneError(f"{name}: cannot be read: {error.strerror}") from None
    if data is None:
        raise SceneError(f"{name}:1: the file is empty; `raytracer new` writes a scene to start from")
    if not isinstance(data, dict):
        raise SceneError(f"{name}:1: a scene is a mapping with keys such as `camera`, `lights` and `objects`")
    return _checked(_with_changes(data, changes, name), name, files)


def _studio(name: str, files: Files, up: str | None, changes: Mapping[str, Any]) -> Scene:
    mesh = Mesh.model_construct(None, file=Path(name).name)
    try:
        subject = Path(name).name, files.model(mesh), files.bounds(mesh), up
    except InputError as error:
        raise SceneError(str(error)) from None
    scene = _checked(_with_changes(studio_for(*subject), changes, name), name, files)
    own = f"{name}: objects[0].file: "  # the user wrote no such key
    notices = *(each.removeprefix(own) for each in scene.reading_notices), *studio_notices(*subject)
    return replace(scene, reading_notices=notices)


def as_scene(source: Scene | str | os.PathLike[str] | Mapping[str, Any]) -> Scene:
    return source if isinstance(source, Scene) else load_scene(source)


@_without_collecting()
def scene_from_dict(
    data: Mapping[str, Any],
    folder: str | os.PathLike[str] = ".",
    name: str = "scene",
    *,
    confine_to: str | os.PathLike[str] | None = None,
) -> Scene:
    """Check a dict in the form of a scene file. The files that it names are relative to `folder`."""
    if not isinstance(data, Mapping):
        raise SceneError(f"`scene_from_dict` takes a dict, not {type(data).__name__}; `load_scene` opens a file")
    return _announced(_checked(as_data(data), name, Files(Path(folder).absolute(), confine_to)))


def _with_changes(data: Any, values: Mapping[str, Any], source: str) -> Any:
    if not (isinstance(values, Mapping) and all(isinstance(key, str | tuple) for key in values)):
        raise SceneError(f'{source}: changes are a dict of dotted keys and values, as in {{"camera.fov": 30}}')
    for key, value in values.items():
        data = with_change(data, key, as_data(value), source)
    return data


def _checked(data: dict[str, Any], source: str, files: Files, earlier: Scene | None = None) -> Scene:
    try:
        description = Description.model_validate(
            with_checked_sections(data, earlier.data, earlier.written) if earlier else data
        )
    except ValidationError as error:
        mistakes = list(mistakes_in(error))
        raise refusal(mistakes + _further_mistakes(data, mistakes, files), data, source) from None
    description = with_viewpoints(description)
    sources = sources_in(description)
    mistakes, notices = files.read_all(description, sources)
    mistakes = [
        *description.mistakes(),
        *(mistakes or description.objects.in_all_alike(unknown_names(description, files))),
    ]
    palette = Palette(files, description.is_classic)
    if not mistakes:
        mistakes, remarks = spectral_gaps(description, sources, files)
        mistakes += impossible_panes(description, palette)
        notices += remarks
    if mistakes:
        raise refusal(mistakes, data, source)
    try:
        plain = tuple(plain_lights(description, data, files))
    except Mistake as mistake:
        raise refusal([mistake], data, source) from None
    if mistakes := out_of_reach(description, [(each.origin, each.light) for each in plain], files):
        raise refusal(mistakes, data, source)
    notices += [*idle_namesakes(description, files), *excessive_materials(description, palette)]
    notes = tuple(located(notice, data, source) for notice in (*description.notices(), *notices))
    spelt_out = description.spelt_out(tuple(each.light for each in plain))
    return Scene(spelt_out, description, plain, files, source, data, notes, earlier.lineage if earlier else Lineage())


_HARMLESS: dict[str, Any] = {
    "lights": {"type": "point"},
    "objects": {"type": "plane"},
    "sensors": {"position": [0, 0, 0]},
}
_HARMLESS["materials"] = {"type": "lambertian"}


def _further_mistakes(data: dict[str, Any], mistakes: list[Mistake], files: Files) -> list[Mistake]:
    """Put harmless items in place of the faulty ones, so that one check also finds the missing files and names."""
    try:
        for keys in dict.fromkeys(mistake.keys[:2] for mistake in mistakes[:100]):
            harmless = _HARMLESS.get(str(keys[0])) if len(keys) == 2 else None
            data = with_change(data, keys if harmless else keys[:1], harmless, "")
        description = Description.model_validate(data)
    except (ValidationError, SceneError, IndexError):
        return []
    return [*description.mistakes(), *files.read_all(description, sources_in(description))[0]]
