"""Stanford PLY meshes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.meshes.ply_elements import Element, Lists, read_elements
from raytracer.assets.meshes.polygons import strip_triangles, triangle_corners
from raytracer.assets.meshes.vertices import pick_vertices
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh, Model, Part
from raytracer.assets.reading import BadFile, file_size

_UV_NAMES = ("u v", "s t", "texture_u texture_v", "texture_s texture_t")
_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")


def read_ply(path: Path) -> Model:
    size = file_size(path)
    with path.open("rb") as file:
        elements, left_over = read_elements(file, size)
    vertex = elements.get("vertex", Element("vertex", 0))
    face = elements.get("face", Element("face", 0))
    positions = _take_columns(vertex, "x y z")
    if positions is None:
        raise BadFile("has no vertices with x, y and z")
    if positions.dtype != np.float32:
        positions = positions.astype(float, copy=False)

    corner_uvs = None
    if polygons := _index_lists(face):
        indices = _checked(polygons.values, len(positions), lowest=0)
        all_triangles = (polygons.sizes == 3).all()
        corners = slice(None) if all_triangles else triangle_corners(positions, indices, polygons.sizes).ravel()
        faces = indices[corners].reshape(-1, 3)
        if "texcoord" in face.lists and np.array_equal(face.lists["texcoord"].sizes, 2 * polygons.sizes):
            corner_uvs = face.lists["texcoord"].values.reshape(-1, 2)[corners]
    elif strips := _index_lists(elements.get("tristrips", Element("tristrips", 0))):
        indices = _checked(strips.values, len(positions), lowest=-1)
        faces = strip_triangles(np.insert(indices, np.cumsum(strips.sizes), -1))
    elif face.count:
        raise BadFile("its faces have no list named `vertex_indices`")
    else:
        faces = np.empty((0, 3), np.int32)
    if not len(faces):
        raise BadFile("has no faces: it is a point cloud")

    normals = _single(_take_columns(vertex, "nx ny nz"))
    mesh = Mesh(positions, faces, normals, _single(_take_columns(vertex, *_UV_NAMES)), _take_colours(vertex))
    if corner_uvs is not None:
        mesh = _with_corner_uvs(mesh, corner_uvs)
    warnings = (f"{path}: holds more data than its header counts; the rest is ignored",) if left_over else ()
    return Model((Part(path.stem, mesh),), warnings=warnings)


def _index_lists(element: Element) -> Lists | None:
    return element.lists.get("vertex_indices") or element.lists.get("vertex_index")


def _checked(indices: np.ndarray, vertex_count: int, lowest: int) -> np.ndarray:
    if indices.dtype.kind == "f" and (indices != np.floor(indices)).any():
        raise BadFile("a face's vertex index is not a whole number")
    for extreme in (indices.min(), indices.max()) if indices.size else ():
        if not lowest <= extreme < vertex_count:
            raise BadFile(f"a face names vertex {extreme:.0f}, but the file has {vertex_count}, counted from 0")
    return indices.view(np.int32) if indices.dtype == np.uint32 else indices.astype(np.int32, copy=False)


def _take_columns(element: Element, *spellings: str) -> np.ndarray | None:
    """Columns side by side. They leave the element, to free their memory."""
    for spelling in spellings:
        if set(spelling.split()) <= set(element.scalars):
            columns = np.stack([element.scalars.pop(name) for name in spelling.split()], axis=1)
            if not in_range(columns):
                raise BadFile(f"a vertex's `{spelling}` holds a number that is not finite")
            return columns
    return None


def _single(columns: np.ndarray | None) -> np.ndarray | None:
    return None if columns is None else columns.astype(np.float32, copy=False)


def _take_colours(vertex: Element) -> np.ndarray | None:
    for spelling in _COLOUR_NAMES:
        colours = _single(_take_columns(vertex, spelling))
        if colours is not None:
            declared = vertex.properties[spelling.split()[0]].declared
            if declared == np.uint16:
                colours /= 65535
            elif declared.kind != "f" or colours.max() >= 2:
                colours /= 255
            return colours.clip(0, 1, out=colours)
    return None


def _with_corner_uvs(mesh: Mesh, uvs: np.ndarray) -> Mesh:
    if not in_range(uvs):
        raise BadFile("a face's `texcoord` holds a number that is not finite")
    indices = mesh.faces.ravel()
    firsts, faces = weld(np.column_stack([indices, uvs]))
    return replace(pick_vertices(mesh, indices[firsts], faces.reshape(-1, 3)), uvs=uvs[firsts].astype(np.float32))
