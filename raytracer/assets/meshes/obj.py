"""Wavefront OBJ: from what its lines hold to meshes."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from raytracer.assets.meshes.attributes import mended
from raytracer.assets.meshes.mtl import MaterialLibraries
from raytracer.assets.meshes.obj_blocks import NOUNS, Contents, Statement, read_contents
from raytracer.assets.meshes.obj_scanner import ABSENT, COLOURS, NORMALS, POSITIONS, UVS
from raytracer.assets.meshes.polygons import triangle_corners
from raytracer.assets.meshes.surface_records import FLAT, UNGROUPED
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh, Model, Part
from raytracer.assets.reading import BadFile

_NOT_DRAWN = {
    b"l": "lines",
    b"p": "points",
    b"curv": "curves",
    b"surf": "free-form surfaces",
    b"usemap": "maps outside materials",
    b"call": "included files",
    b"#MRGB": "ZBrush colours",
}


@dataclass(frozen=True)
class _Tables:
    positions: np.ndarray
    uvs: np.ndarray
    normals: np.ndarray
    colours: np.ndarray | None  # by position


def read_obj(path: Path, materials: bool) -> Model:
    contents = read_contents(path)
    statements = contents.statements
    left_out = _left_out(statements)
    triangles = _triangles(contents)
    if not len(triangles):
        raise BadFile(
            "has no faces (lines that start with `f`)" + (f"; its {left_out} cannot be drawn" * bool(left_out))
        )
    remarks = [f"ignoring its {left_out}"] if left_out else []
    uvs, normals = (mended(contents.tables[kind], NOUNS[kind], remarks) for kind in (UVS, NORMALS))
    tables = _Tables(contents.tables[POSITIONS], uvs, normals, _colours(contents, remarks))
    warnings = [f"{path}: {remark}" for remark in remarks]

    smoothing_groups = _smoothing_groups(contents)
    # Even if they are not used, so that no output replaces them or their textures.
    libraries = MaterialLibraries(path, {each.line: each.argument for each in statements if each.keyword == b"mtllib"})
    if not materials:
        return Model((Part(path.stem, _mesh(triangles, smoothing_groups, tables)),), warnings=tuple(warnings))
    parts = []
    for name, chosen in _group_by_material(contents).items():
        mesh = _mesh(triangles[chosen], None if smoothing_groups is None else smoothing_groups[chosen], tables)
        parts.append(Part(name or path.stem, mesh, material=libraries.material(name)))
    return Model(tuple(parts), warnings=(*warnings, *libraries.warnings))


def _left_out(statements: list[Statement]) -> str:
    counts = Counter(each.keyword for each in statements if each.keyword in _NOT_DRAWN and each.argument != "off")
    return " and ".join(f"{_NOT_DRAWN[key]} ({count:,} × `{key.decode()}`)" for key, count in counts.items())


def _triangles(contents: Contents) -> np.ndarray:
    """(triangle, corner, table)."""
    corners, sizes = contents.corners, contents.sizes
    if len(sizes) and (sizes[-1] < 3 or (corners[-1] == ABSENT).sum() > (corners[-2] == ABSENT).sum()):
        raise BadFile("the last face is incomplete: the file is cut off", contents.last_face_line)
    if (sizes == 3).all():
        return corners.reshape(-1, 3, 3)
    return corners.take(triangle_corners(contents.tables[POSITIONS], corners[:, POSITIONS], sizes), axis=0)


def _colours(contents: Contents, remarks: list[str]) -> np.ndarray | None:
    if not len(contents.coloured):
        return None
    given = mended(contents.tables[COLOURS], NOUNS[COLOURS], remarks)
    colours = np.ones(contents.tables[POSITIONS].shape, np.float32)
    colours[contents.coloured] = (given / 255 if given.max() >= 2 else given).clip(0, 1)
    return colours


def _runs(contents: Contents, keyword: bytes) -> tuple[list[str], np.ndarray]:
    """The argument of each statement of a keyword, and the number of triangles before it, between, and after it."""
    switches = [each for each in contents.statements if each.keyword == keyword]
    faces = np.array([0, *(each.faces_before for each in switches), len(contents.sizes)])
    triangles = np.zeros(len(contents.sizes) + 1, np.int32)
    np.cumsum(np.maximum(contents.sizes - 2, 0), out=triangles[1:])
    return [each.argument for each in switches], np.diff(triangles[faces])


def _group_by_material(contents: Contents) -> dict[str, slice | np.ndarray]:
    """The triangles under each material's name; those before any `usemtl` are under the empty one."""
    names, lengths = _runs(contents, b"usemtl")
    runs: dict[str, list[slice]] = {}
    for name, end, length in zip(["", *names], lengths.cumsum().tolist(), lengths.tolist(), strict=True):
        if length:
            runs.setdefault(name, []).append(slice(end - length, end))
    return {name: pieces[0] if len(pieces) == 1 else np.r_[*pieces] for name, pieces in runs.items()}


def _smoothing_groups(contents: Contents) -> np.ndarray | None:
    if not any(each.keyword == b"s" for each in contents.statements):
        return None
    arguments, lengths = _runs(contents, b"s")
    numbers = {"": FLAT, "0": FLAT, "off": FLAT, "null": FLAT}
    groups = [numbers.setdefault(each.partition("#")[0].strip().lower(), len(numbers)) for each in arguments]
    return np.repeat(np.array([UNGROUPED, *groups], np.int32), lengths)


def _mesh(triangles: np.ndarray, smoothing_groups: np.ndarray | None, tables: _Tables) -> Mesh:
    """One vertex for each different (position, texture coordinate, normal)."""
    corners = triangles.reshape(-1, 3)
    firsts, faces = weld(corners)
    position_rows, uv_rows, normal_rows = corners.take(firsts, axis=0).T
    mesh = Mesh(
        vertices=tables.positions.take(position_rows, axis=0),
        faces=faces.reshape(-1, 3),
        normals=_picked(tables.normals, normal_rows),
        uvs=_picked(tables.uvs, uv_rows),
        colours=None if tables.colours is None else tables.colours.take(position_rows, axis=0),
    )
    return replace(mesh, smoothing_groups=smoothing_groups) if mesh.normals is None else mesh


def _picked(table: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    is_absent = rows == ABSENT
    if is_absent.all():
        return None
    picked = table.take(rows, axis=0)
    picked[is_absent] = 0
    return picked
