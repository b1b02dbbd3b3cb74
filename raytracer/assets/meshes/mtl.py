"""MTL material libraries. Whatever is missing or wrong in one is a warning, and the rest is used."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np

from raytracer.assets.images import as_floats, load_picture
from raytracer.assets.model import FileMaterial, Map, Paint, Picture, Rgb, Wrap
from raytracer.assets.reading import naming, printable, quoted, read_text
from raytracer.errors import InputError

DEFAULT_DIFFUSE = 0.8
MOST_OPAQUE_GLASS = 0.5
_NUMERIC_KEYS = ("ka", "kd", "ks", "ke", "ns", "ni", "d", "tr", "illum", "pr", "pm")
_MAP_KEYS = {"map_ka": "ka", "map_kd": "kd", "map_ks": "ks", "map_ke": "ke"}
_MAP_KEYS |= {"bump": "bump", "map_bump": "bump", "norm": "norm", "map_norm": "norm", "map_kn": "norm"}
_UNUSED_MAP_KEYS = ("map_d", "map_tr", "map_ns", "map_pr", "map_pm", "disp", "decal", "refl", "map_refl")
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MAP_OPTION = re.compile(
    rf"-(s|o|t|mm|bm|boost|texres)((?: +{_NUMBER}(?= )){{1,3}}) +|-(clamp|blendu|blendv|cc|imfchan|type) +(\S+) +"
)


@dataclass
class _Statements:
    """What follows one `newmtl`."""

    numbers: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, tuple[str, Path, int]] = field(default_factory=dict)  # arguments, library, line
    unused_maps: list[str] = field(default_factory=list)

    def number(self, key: str, default: float) -> float:
        return self.numbers.get(key, [default])[0]

    def colour(self, key: str, default: float, most: float = 1) -> Rgb:
        values = self.numbers.get(key, [default])
        red, green, blue = (
            min(max(value, 0.0), most) for value in (values if len(values) >= 3 else values[:1] * 3)[:3]
        )
        return red, green, blue


class MaterialLibraries:
    """The libraries of one OBJ file. A texture is read once, and only if a face uses it."""

    def __init__(self, model: Path, named: dict[int, str]) -> None:
        """`named` holds the argument of each `mtllib`, by line."""
        self.warnings: list[str] = []
        self._model = model
        self._statements: dict[str, _Statements] = {}
        self._pictures: dict[Path, Picture | None] = {}
        self._all_found = bool(named)
        for argument, line in {argument: line for line, argument in named.items()}.items():
            names = _without_remark(argument)
            whole = _locate(model.parent, names)
            several = [_locate(model.parent, name) for name in names.split()]
            # The format means a list of names, but exporters write one name with spaces in it.
            for library in several if not _is_file(whole) and any(map(_is_file, several)) else [whole]:
                try:
                    self._read(library)
                except InputError as error:
                    self._all_found = False
                    self._warn(f"{model}:{line}: material library {error}")

    def material(self, name: str) -> FileMaterial | None:
        statements = self._statements.get(_without_remark(name))
        if statements is None:
            if self._all_found and name not in ("", "(null)", "None"):
                self._warn(f"{self._model}: no library defines the material {quoted(name)}")
            return None
        maps = {key: found for key, written in statements.maps.items() if (found := self._map(*written))}
        if "bump" in maps and _looks_like_normals(maps["bump"].picture):
            maps.setdefault("norm", maps.pop("bump"))
        material = _material(name, statements, maps)
        if material.kind != "glass" and _opacity(statements) < 1:
            self._warn(f"{self._model}: the material {quoted(name)} is slightly transparent, and is drawn opaque")
        if statements.unused_maps:
            self._warn(f"{self._model}: the material {quoted(name)}: ignoring {', '.join(statements.unused_maps)}")
        return material

    def _warn(self, text: str) -> None:
        self.warnings.append(printable(text))

    def _read(self, library: Path) -> None:
        with naming(library):
            lines = read_text(library).decode().split("\n")
        statements = _Statements()
        for number, line in enumerate(lines, 1):
            keyword, _, arguments = line.strip().partition(" ")
            key = keyword.lower()
            arguments = arguments.strip()
            if key == "newmtl":
                statements = self._statements[_without_remark(arguments)] = _Statements()
            elif key in _MAP_KEYS and arguments:
                statements.maps[_MAP_KEYS[key]] = (_without_remark(arguments), library, number)
            elif key in _UNUSED_MAP_KEYS:
                statements.unused_maps.append(keyword)
            elif key in _NUMERIC_KEYS:
                if values := _numbers(arguments.partition("#")[0].removeprefix("-halo")):
                    statements.numbers[key] = values
                else:
                    self._warn(f"{library}:{number}: ignoring {quoted(line.strip())}, which needs numbers")

    def _map(self, arguments: str, library: Path, line: int) -> Map | None:
        options = {}
        position = 0
        while option := _MAP_OPTION.match(arguments, position):
            options[option[1] or option[3]] = option[2] or option[4]
            position = option.end()
        path = _locate(library.parent, arguments[position:])
        if path not in self._pictures:
            try:
                self._pictures[path] = load_picture(path)
            except InputError as error:
                self._pictures[path] = None
                self._warn(f"{library}:{line}: texture {error}")
        picture = self._pictures[path]
        if picture is None:
            return None
        scale_u, scale_v, *_ = *_numbers(options.get("s", "")), 1.0, 1.0
        shift_u, shift_v, *_ = *_numbers(options.get("o", "")), 0.0, 0.0
        strength, *_ = *_numbers(options.get("bm", "")), 1.0
        wrap: Wrap = "clamp" if options.get("clamp", "").lower() == "on" else "repeat"
        return Map(picture, ((scale_u, 0, shift_u), (0, scale_v, shift_v)), (wrap, wrap), strength)


def _material(name: str, statements: _Statements, maps: dict[str, Map]) -> FileMaterial:
    def paint(key: str, default: float = 0, most: float = 1) -> Paint:
        colour = statements.colour(key, 1 if key in maps else default, most)
        # Many exporters write black for a colour that a map supplies. A black Ks does mean no highlight.
        if key in maps and key != "ks" and not any(colour):
            colour = (1.0, 1.0, 1.0)
        return Paint(colour, maps.get(key))

    model = statements.number("illum", 2)
    ior = statements.number("ni", 1)
    material = FileMaterial(
        name,
        "lambertian",
        diffuse=paint("kd", DEFAULT_DIFFUSE),
        specular=Paint() if model in (0, 1) else paint("ks"),
        ambient=paint("ka") if "ka" in statements.numbers or "ka" in maps else None,
        emissive=paint("ke", most=1e30),
        exponent=min(max(statements.number("ns", 10), 1.0), 1e6),
        ior=min(ior, 10.0) if ior > 1 else 1.5,
        normal_map=maps.get("norm"),
        bump_map=maps.get("bump"),
    )
    if "kd" in statements.maps and not any(material.diffuse.colour):  # its texture was lost
        material = replace(material, diffuse=Paint((DEFAULT_DIFFUSE,) * 3))

    # Exporters put `illum` 3 or 4 on plain paint too, so the colours have to agree with it.
    matte = 1.0 if "kd" in statements.maps else max(statements.colour("kd", 0))
    see_through = _opacity(statements) < MOST_OPAQUE_GLASS
    if model in (6, 7) and (see_through or ior > 1 or matte < 0.2):
        return replace(
            material, kind="glass", diffuse=Paint((1.0, 1.0, 1.0))
        )  # its Kd is what it scatters: next to none
    if see_through or (model in (4, 9) and (_opacity(statements) < 1 or (ior > 1 and matte < 0.2))):
        red, green, blue = (min(each / matte, 1.0) if matte > 0.05 else 1.0 for each in material.diffuse.colour)
        return replace(material, kind="glass", thin=True, diffuse=Paint((red, green, blue), material.diffuse.map))
    if "pr" in statements.numbers or "pm" in statements.numbers:
        metallic = statements.colour("pm", 0)[0]
        roughness = statements.colour("pr", 1)[0]
        return replace(material, kind="metallic_roughness", metallic=metallic, roughness=roughness)
    if model in (3, 5, 8) and max(material.specular.colour) > matte:
        return replace(material, kind="mirror")
    return replace(material, kind="blinn") if any(material.specular.colour) else material


def _without_remark(name: str) -> str:
    """A `#` alone starts a remark, but 3ds Max's "Material #2" is a name."""
    return name.partition(" # ")[0].rstrip()


def _opacity(statements: _Statements) -> float:
    """`d` wins, since programs disagree on which way `Tr` runs."""
    return statements.number("d", 1 - statements.number("tr", 0))


def _numbers(text: str) -> list[float]:
    """Nothing, unless every word is a finite number."""
    try:
        values = [float(word.strip(",").replace(",", ".")) for word in text.split()]
    except ValueError:
        return []
    return values if all(map(math.isfinite, values)) else []


def _looks_like_normals(picture: Picture) -> bool:
    """Blender and others name normal maps as `map_Bump`. Heights are grey; tangent-space normals average to blue."""
    step = max(1, min(picture.pixels.shape[:2]) // 64)
    red, green, blue = np.mean(as_floats(Picture(picture.pixels[::step, ::step]), srgb=False), axis=(0, 1))
    return bool(blue > max(red, green) + 0.1)


def _locate(folder: Path, written: str) -> Path:
    """Names come from other computers: with backslashes, another letter case, or a folder that only they had."""
    name = PurePosixPath(re.sub(r"[\\/]+", "/", written.strip().strip('"')))
    if _is_file(folder / name):
        return folder / name
    for start in range(max(0, len(name.parts) - 3), len(name.parts)):
        found = folder
        for part in name.parts[start:]:
            found = _child_in_any_case(found, part)
        if _is_file(found):
            return found
    return folder / name


def _child_in_any_case(folder: Path, name: str) -> Path:
    try:
        return min(child for child in folder.iterdir() if child.name.lower() == name.lower())
    except (OSError, ValueError):
        return folder / name


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long, or a folder that may not be searched
        return False
