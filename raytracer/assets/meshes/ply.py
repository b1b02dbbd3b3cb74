"""Stanford PLY meshes."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brdf.text import decoded
from raytracer.assets.meshes.attributes import mended
from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.meshes.ply_elements import Container, Element, Lists, read_container
from raytracer.assets.meshes.polygons import strip_triangles, triangle_corners
from raytracer.assets.meshes.textures import Textures, locate, protect
from raytracer.assets.meshes.vertices import pick_vertices
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import FileMaterial, Map, Mesh, Model, Paint, Part
from raytracer.assets.reading import BadFile, file_size, read_text

_UV_NAMES = ("u v", "s t", "texture_u texture_v", "texture_s texture_t")
_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UNUSED_ELEMENTS = ("edge", "material")


def read_ply(path: Path, materials: bool) -> Model:
    elements, comments, has_data_left_over = _read(path)
    remarks = [f"ignoring its `{name}` rows" for name in _UNUSED_ELEMENTS if name in elements and elements[name].count]
    if has_data_left_over:
        remarks.append("holds more data than its header counts; the rest is ignored")
    mesh, texture_numbers = _mesh(elements, remarks)
    files = [locate(path.parent, name) for name in _texture_names(comments)]
    for file in files:
        protect(file)
    if files and materials and mesh.uvs is None:
        remarks.append("ignoring its texture, since it has no texture coordinates")
    warnings = [f"{path}: {remark}" for remark in remarks]
    if not (files and materials) or mesh.uvs is None:
        return Model((Part(path.stem, mesh),), warnings=tuple(warnings))

    textures = Textures(warnings)
    parts = []
    for number, piece in _pieces(mesh, texture_numbers if len(files) > 1 else None):
        if 0 <= number < len(files) and (picture := textures.picture(files[number], str(path))):
            # A scan's vertex colours are a coarse copy of its texture, or a default, and must not darken it.
            material = FileMaterial(files[number].stem, "lambertian", Paint((1.0, 1.0, 1.0), Map(picture)))
            parts.append(Part(material.name, replace(piece, colours=None), material=material))
        else:
            parts.append(Part(path.stem, piece))
    return Model(tuple(parts), warnings=tuple(warnings))


def _read(path: Path) -> Container:
    size = file_size(path)
    with path.open("rb") as file:
        head = file.read(16)
        if b"\0" not in head[:4] and head != b"ply\rformat ascii":
            file.seek(0)
            return read_container(file, size)
    text = read_text(path)  # in UTF-16, or with no line feeds
    return read_container(io.BytesIO(text), len(text))


def _texture_names(comments: list[bytes]) -> list[str]:
    words = [comment.split(maxsplit=1) for comment in comments]
    return [decoded(each[1]) for each in words if len(each) == 2 and each[0].lower() == b"texturefile"]


def _pieces(mesh: Mesh, numbers: np.ndarray | None) -> list[tuple[int, Mesh]]:
    """The triangles of each number, as a mesh of their own."""
    if numbers is None:
        return [(0, mesh)]
    pieces = []
    order = np.argsort(numbers, kind="stable")
    different, starts = np.unique(numbers[order], return_index=True)
    for number, chosen in zip(different.tolist(), np.split(order, starts[1:]), strict=True):
        used, faces = np.unique(mesh.faces[chosen].ravel(), return_inverse=True)
        pieces.append((number, pick_vertices(mesh, used, faces.reshape(-1, 3).astype(np.int32))))
    return pieces


def _mesh(elements: dict[str, Element], remarks: list[str]) -> tuple[Mesh, np.ndarray | None]:
    """Also the number of each triangle's texture, if the file gives it."""
    vertex = elements.get("vertex", Element("vertex", 0))
    face = elements.get("face", Element("face", 0))
    positions = _take_columns(vertex, "x y z")
    if positions is None:
        raise BadFile("has no vertices with x, y and z")
    if not in_range(positions):
        raise BadFile("a vertex's `x y z` holds a number that is not finite")
    if positions.dtype != np.float32:
        positions = positions.astype(float, copy=False)

    polygons = _index_lists(face)
    corners: slice | np.ndarray = slice(None)
    if polygons:
        indices = _checked(polygons.values, len(positions), lowest=0)
        if (polygons.sizes != 3).any():
            corners = triangle_corners(positions, indices, polygons.sizes).ravel()
        faces = indices[corners].reshape(-1, 3)
    elif strips := _index_lists(elements.get("tristrips", Element("tristrips", 0))):
        indices = _checked(strips.values, len(positions), lowest=-1)
        faces = strip_triangles(np.insert(indices, np.cumsum(strips.sizes), -1))
    elif face.count:
        raise BadFile("its faces have no list named `vertex_indices`")
    else:
        faces = np.empty((0, 3), np.int32)
    if not len(faces):
        raise BadFile("has no faces: it is a point cloud")

    normals = _take_attribute(vertex, "normal", remarks, "nx ny nz")
    uvs = _take_attribute(vertex, "texture coordinate", remarks, *_UV_NAMES)
    colours = _take_colours(vertex, remarks)
    mesh = Mesh(positions, faces, normals, uvs, colours, alphas=None if colours is None else _take_alphas(vertex))
    if not polygons:
        return mesh, None

    triangle_counts = np.maximum(polygons.sizes - 2, 0)
    if (corner_uvs := _corner_uvs(face, polygons, remarks)) is not None:
        mesh = _with_corner_values(mesh, "uvs", corner_uvs[corners])
    if mesh.colours is None and (colours := _take_colours(face, remarks)) is not None:
        mesh = _with_corner_values(mesh, "colours", np.repeat(colours, 3 * triangle_counts, axis=0))
        if (alphas := _take_alphas(face)) is not None:
            mesh = _with_corner_values(mesh, "alphas", np.repeat(alphas, 3 * triangle_counts))
    numbers = face.scalars.get("texnumber")
    return mesh, None if numbers is None else np.repeat(numbers.astype(np.int32), triangle_counts)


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
            return np.stack([element.scalars.pop(name) for name in spelling.split()], axis=1)
    return None


def _take_attribute(element: Element, noun: str, remarks: list[str], *spellings: str) -> np.ndarray | None:
    columns = _take_columns(element, *spellings)
    return None if columns is None else mended(columns.astype(np.float32, copy=False), noun, remarks)


def _take_colours(element: Element, remarks: list[str]) -> np.ndarray | None:
    for spelling in _COLOUR_NAMES:
        if (colours := _take_attribute(element, "colour", remarks, spelling)) is not None:
            return _as_shares(colours, element.properties[spelling.split()[0]].declared)
    return None


def _take_alphas(element: Element) -> np.ndarray | None:
    """Exporters with nothing to say fill the column with full alpha, or with zero."""
    for name in ("alpha", "diffuse_alpha"):
        if name in element.scalars:
            stored = np.nan_to_num(element.scalars[name].astype(np.float32), nan=255)
            alphas = _as_shares(stored, element.properties[name].declared)
            return alphas if alphas.any() and alphas.min() < 1 else None
    return None


def _as_shares(values: np.ndarray, declared: np.dtype) -> np.ndarray:
    if declared == np.uint16:
        values /= 65535
    elif declared.kind != "f" or values.max() >= 2:
        values /= 255
    return values.clip(0, 1, out=values)


def _corner_uvs(face: Element, polygons: Lists, remarks: list[str]) -> np.ndarray | None:
    """A face may list none."""
    if "texcoord" not in face.lists or not len(face.lists["texcoord"].values):
        return None
    sizes, values = face.lists["texcoord"]
    if ((sizes != 0) & (sizes != 2 * polygons.sizes)).any():
        remarks.append("ignoring its faces' `texcoord`, which should hold two numbers for each corner")
        return None
    uvs = np.zeros((len(polygons.values), 2), values.dtype)
    uvs[np.repeat(sizes != 0, polygons.sizes)] = mended(values.reshape(-1, 2), "texture coordinate", remarks)
    return uvs


def _with_corner_values(mesh: Mesh, attribute: str, values: np.ndarray) -> Mesh:
    """A vertex is copied for each different value that its corners have."""
    indices = mesh.faces.ravel()
    firsts, faces = weld(np.column_stack([indices, values]))
    changes: dict[str, Any] = {attribute: values[firsts].astype(np.float32)}
    return replace(pick_vertices(mesh, indices[firsts], faces.reshape(-1, 3)), **changes)
