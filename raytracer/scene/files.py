"""The files that a scene names, read once and then held in memory."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

import brdf
from brdf.colour import Spectrum
from brdf.models.measured import Measured
from raytracer.assets.model import Mesh, Model, Part, Picture
from raytracer.assets.reading import BadFile, admit, naming, observed, real_path
from raytracer.errors import InputError
from raytracer.memos import kept_with_first_argument
from raytracer.scene import colours, lights, materials, objects
from raytracer.scene.arrangement import Arrangement, numbered
from raytracer.scene.compounds import Solid, drawn_in
from raytracer.scene.culling import culled
from raytracer.scene.description import Description
from raytracer.scene.frames import bounds_of, moved_bounds
from raytracer.scene.values import Keys, Mistake, Section, is_a

T = TypeVar("T")
_TABLE_OPTIONS = ("columns", "angle_unit", "wavelength_unit", "quantity", "specular_azimuth", "symmetry")
Sources = list[tuple[Keys, Section]]
_NAMING_FILES = objects.Mesh, materials.Tabulated, colours.Spectral, colours.Mapped, colours.LightMap, lights.BaseLight


def path_of(name: str, folder: Path) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(name.replace("\\", "/"))))


class Files:
    """Once `read_all` has passed, no method touches the disk again, so a scene can travel to another machine."""

    def __init__(self, folder: Path, confine_to: str | os.PathLike[str] | None = None) -> None:
        self.folder = folder
        self.confine_to = None if confine_to is None else real_path(confine_to)
        self.exempt: frozenset[Path] = frozenset()  # from that: files that we wrote ourselves
        self.scene_file: Path | None = None
        self._asked: set[Path] = set()  # by readers, for the files that models name
        self.paths: dict[str, Path] = {}
        self._held: dict[Hashable, Any] = {}
        self._inherited: Files | None = None

    def for_another_scene(self) -> "Files":
        """It takes over those of these files that its own scene names, and keeps no others alive."""
        files = Files(self.folder)
        files.confine_to = self.confine_to
        files.exempt = self.exempt
        files.scene_file = self.scene_file
        files._inherited = self
        return files

    @property
    def sources(self) -> set[Path]:
        """The real path of every file that the scene reads or looked for, its own included."""
        return {*self.paths.values(), *self._asked, *filter(None, [self.scene_file])}

    def admitted(self, name: str, path: Path) -> Path:
        with naming(name), observed(self.confine_to, self.exempt):
            admit(path)
        return real_path(path)

    def _hold(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._held:
            is_inherited = self._inherited is not None and key in self._inherited._held
            self._held[key] = self._inherited._held[key] if self._inherited and is_inherited else make()
        return self._held[key]

    def _once(self, name: str, read: Callable[..., T], **options: Any) -> T:
        if self._inherited and name in self._inherited.paths:
            self.paths[name] = self._inherited.paths[name]
        if name not in self.paths:
            if any(character < " " for character in name):
                raise InputError(f"{name!r} is no file's name; put a path with backslashes in single quotes")
            path = self.admitted(name, path_of(name, self.folder))
            if not os.path.isfile(path):
                raise InputError(f"{name}: no such file (looked for {path})")
            self.paths[name] = path
        key = self.paths[name], read.__name__, *options.items()
        held, asked = self._hold(key, partial(self._read, partial(read, self.paths[name], **options)))
        self._asked |= asked
        return held

    def _read(self, read: Callable[[], T]) -> tuple[T, set[Path]]:
        with observed(self.confine_to, self.exempt) as asked:
            return read(), asked

    def model(self, thing: objects.Faceted) -> Model:
        if isinstance(thing, Solid):
            return self._hold((thing.type, thing.objects), partial(thing.build, self))
        return self._model_of_mesh(cast(objects.Mesh, thing))

    def _model_of_mesh(self, mesh: objects.Mesh) -> Model:
        from raytracer.assets.meshes import load_model

        if mesh.file:
            whole = self._once(mesh.file, load_model, materials=mesh.material is None or bool(mesh.materials))
            if not isinstance(mesh.cull_from, tuple):
                return whole
            return self._hold((whole, mesh.cull_from), partial(culled, whole, mesh.cull_from))
        return self._hold(mesh.written, partial(_written_model, mesh))

    def bounds(self, thing: objects.Faceted) -> np.ndarray:
        """The lowest and the highest corner of a box around its model, before the scene places it."""
        return _model_bounds(self.model(thing))

    def picture(self, name: str) -> Picture:
        from raytracer.assets.images import load_picture

        return self._once(name, load_picture)

    def luminaire(self, name: str) -> Any:
        from raytracer.assets.luminaires import load_luminaire

        return self._once(name, load_luminaire)

    def table(self, material: materials.Tabulated) -> Measured:
        return self._once(material.file, brdf.load, **{key: getattr(material, key) for key in _TABLE_OPTIONS})

    def coordinates(self, name: str) -> np.ndarray:
        return self._once(name, _load_coordinates)

    def spectrum(self, colour: colours.Spectral) -> Spectrum:
        if isinstance(colour.spectrum, str):
            return self._once(colour.spectrum, brdf.load_spectrum, column=colour.column)
        if colour.spectrum:
            return Spectrum.of(*zip(*colour.spectrum, strict=True))
        assert colour.blackbody
        return Spectrum.blackbody(colour.blackbody)

    def contents(self, description: Description) -> list[Any]:
        """What the description's files hold, in the order in which it names them."""
        sources = sources_in(description, has_repeats=True)
        return [read() for _, section in sources for _, read in self._readings(section)]

    def read_all(self, description: Description, sources: Sources) -> tuple[list[Mistake], list[Mistake]]:
        """The mistakes and the notices that reading the description's sources turns up."""
        mistakes = []
        notices = {}
        for keys, section in sources:
            for key, read in self._readings(section):
                try:
                    held = read()
                    if isinstance(held, Spectrum):
                        _check_spectrum(held, keys)
                except (InputError, brdf.BrdfError, OSError) as error:
                    mistakes.append(Mistake(str(error), *keys, key))
                else:
                    texts = getattr(held, "warnings", ()) + getattr(held, "notices", ())
                    notices.update({text: Mistake(text, *keys, key) for text in texts})
        mistakes = mistakes or list(self._build_solids(description))
        self._inherited = None
        return list(description.objects.in_all_alike(mistakes)), list(notices.values())

    def _build_solids(self, description: Description) -> Iterator[Mistake]:
        for keys, thing in drawn_in(description.objects):
            try:
                if is_a(thing, Solid):
                    self.model(cast(Solid, thing))
            except Mistake as mistake:
                yield Mistake(str(mistake), *keys, *mistake.keys)

    def _readings(self, section: Section) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Each key that names a file, with a call that reads it."""
        if isinstance(section, objects.Mesh):
            yield "file" if section.file else "faces", partial(self.model, section)
        elif isinstance(section, materials.Tabulated):
            yield "file", partial(self.table, section)
        elif isinstance(section, colours.Spectral):
            yield "blackbody" if section.blackbody else "spectrum", partial(self.spectrum, section)
        else:
            readers = {
                "file": self.picture,
                "texture": self.picture,
                "ies": self.luminaire,
                "coordinates": self.coordinates,
            }
            for key, read in readers.items():
                if name := vars(section).get(key):
                    yield type(section).model_fields[key].alias or key, partial(read, name)


@kept_with_first_argument
def mesh_bounds(mesh: Mesh) -> np.ndarray:
    """The lowest and the highest corner of a box around it."""
    return bounds_of(mesh.vertices).astype(float)


@kept_with_first_argument
def _model_bounds(model: Model) -> np.ndarray:
    numbers, firsts = numbered(part.mesh for part in model.parts)
    bounds = np.array([mesh_bounds(model.parts[first].mesh) for first in firsts])
    return bounds_of(moved_bounds(part_matrices(model), bounds[numbers]).reshape(-1, 3))


@kept_with_first_argument
def part_matrices(model: Model) -> np.ndarray:
    return np.array([part.matrix for part in model.parts], float)


def _check_spectrum(spectrum: Spectrum, keys: Keys) -> None:
    if "parameters" in keys[2:]:
        return  # a formula's may be anything, such as an index of refraction
    if min(spectrum.values) < 0:
        raise InputError(f"has a negative value, {min(spectrum.values):g}")
    if not is_emitted(keys) and max(spectrum.values) > 1:
        raise InputError(
            f"a share of the light lies between 0 and 1, not at {max(spectrum.values):g}; is it in percent?"
        )


def is_emitted(keys: Keys) -> bool:
    """Whether the colour at these keys is light, and not a reflectance."""
    return keys[0] not in ("materials", "objects") or "emissive" in keys[2:]


def sources_in(description: Description, has_repeats: bool = False) -> Sources:
    """The sections that may name a file or hold a spectrum. Finding them walks the whole scene."""
    sections = sections_of(description, has_repeats=has_repeats)
    return [(keys, section) for keys, section in sections if is_a(section, _NAMING_FILES)]


def sections_of(node: Any, keys: Keys = (), has_repeats: bool = False) -> Iterator[tuple[Keys, Section]]:
    """Every section under `node`, with the keys that lead to it. Without repeats, one object stands for its sort."""
    items: Iterable[tuple[Any, Any]]
    if isinstance(node, dict):
        items = node.items()
    elif isinstance(node, tuple):
        items = node.examples() if isinstance(node, Arrangement) and not has_repeats else enumerate(node)
    else:
        yield keys, node
        items = ((name, getattr(node, name)) for name in sorted(node.model_fields_set))
    for key, item in items:
        if is_a(item[0] if isinstance(item, tuple) and item else item, Section) or isinstance(item, dict):
            yield from sections_of(item, (*keys, key), has_repeats)


def _written_model(mesh: objects.Mesh) -> Model:
    from raytracer.assets.meshes.polygons import triangle_corners

    assert mesh.vertices and mesh.faces
    vertices = mesh.vertices.table
    normals, uvs, colors = (each.table.astype(np.float32) if each else None for each in mesh.written[2:])
    indices = mesh.faces.numbers.astype(np.int32)
    try:
        faces = indices[triangle_corners(vertices, indices, mesh.faces.sizes)]
    except BadFile as error:
        raise InputError(str(error)) from None
    return Model((Part("", Mesh(vertices, faces, normals, uvs, colors, colours_are_srgb=False)),))


def _load_coordinates(path: Path) -> np.ndarray:
    try:
        corners = np.array(np.lib.format.open_memmap(path, mode="r"), np.float32)
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: is not a .npy file of numbers ({error})") from None
    if corners.shape[1:] != (3, 2) or not np.isfinite(corners).all():
        raise InputError(f"{path}: must hold finite numbers of shape (triangles, 3, 2), not {corners.shape}")
    return corners
