"""MTL material libraries. Whatever is missing or wrong in one is a warning, and the rest is used."""

from pathlib import Path

from raytracer.assets.meshes.mtl_maps import MapStatement
from raytracer.assets.meshes.mtl_materials import Statements, interpret
from raytracer.assets.meshes.numbers import few_numbers
from raytracer.assets.meshes.textures import Textures, locate, protect
from raytracer.assets.model import FileMaterial
from raytracer.assets.reading import is_file, naming, printable, quoted, read_text
from raytracer.errors import InputError

_NUMERIC_KEYS = ("ka", "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum", "pr", "pm")
_MAP_KEYS = {f"map_{key}": key for key in ("ka", "kd", "ks", "ke", "d", "tr", "bump", "norm")}
_MAP_KEYS |= {"bump": "bump", "norm": "norm", "map_kn": "norm", "map_opacity": "d"}
_UNUSED_MAP_KEYS = ("disp", "decal", "refl")
_UNUSED_NUMERIC_KEYS = ("ps", "pc", "aniso")  # sheen, clear coat and anisotropy


class MaterialLibraries:
    """The libraries of one OBJ file. A texture is read only if a face uses it."""

    def __init__(self, model: Path, named: dict[int, str]) -> None:
        """`named` holds the argument of each `mtllib`, by line."""
        self.warnings: list[str] = []
        self._model = model
        self._statements: dict[str, Statements] = {}
        self._textures = Textures(self.warnings)
        self._all_found = bool(named)
        for argument, line in {argument: line for line, argument in named.items()}.items():
            names = _without_remark(argument)
            whole = locate(model.parent, names)
            several = [locate(model.parent, name) for name in names.split()]
            # The format means a list of names, but exporters write one name with spaces in it.
            for library in several if not is_file(whole) and any(map(is_file, several)) else [whole]:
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
        pictures = {key: self._textures.picture(each.path, each.place) for key, each in statements.maps.items()}
        material, remarks = interpret(name, statements, {key: each for key, each in pictures.items() if each})
        for remark in remarks:
            self._warn(f"{self._model}: the material {quoted(name)}: {remark}")
        return material

    def _warn(self, text: str) -> None:
        self.warnings.append(printable(text))

    def _read(self, library: Path) -> None:
        with naming(library):
            lines = read_text(library).decode().split("\n")
        statements = Statements()
        for number, line in enumerate(lines, 1):
            keyword, _, arguments = line.strip().partition(" ")
            key = keyword.lower()
            arguments = _without_remark(arguments.strip())
            values = few_numbers(arguments.partition("#")[0].removeprefix("-halo"))
            if key == "newmtl":
                statements = self._statements[arguments] = Statements()
            elif key in _NUMERIC_KEYS and values:
                statements.numbers[key] = values
                statements.unused += ["-halo"] if arguments.startswith("-halo") else []
            elif key in _NUMERIC_KEYS:
                self._warn(f"{library}:{number}: ignoring {quoted(line.strip())}, which needs numbers")
            elif key in _UNUSED_NUMERIC_KEYS and any(values):
                statements.unused.append(keyword)
            elif arguments and key != "map_aat" and (key.startswith("map_") or key in (*_MAP_KEYS, *_UNUSED_MAP_KEYS)):
                _add_map(statements, keyword, MapStatement.parse(arguments, library, number))


def _add_map(statements: Statements, keyword: str, statement: MapStatement) -> None:
    protect(statement.path)
    if key := _MAP_KEYS.get(keyword.lower()):
        statements.maps[key] = statement
        statements.unused += [f"the -t of {keyword}"] if any(statement.numbers("t", 0, 0)) else []
    else:
        statements.unused.append(keyword)


def _without_remark(name: str) -> str:
    """A `#` alone starts a remark, but 3ds Max's "Material #2" is a name."""
    return name.partition(" # ")[0].rstrip()
