"""Lay an object's surface out on a map, and find the place on the surface of each texel."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from raytracer.baking.atlas import make_atlas, pack
from raytracer.baking.raster import Raster, doubled_areas, rasterise, steps
from raytracer.baking.survey import Survey
from raytracer.baking.triangles import lengths, units
from raytracer.geometry.exact import RIM, Chart
from raytracer.geometry.sections import Piece
from raytracer.geometry.shapes.disk import DiskShape
from raytracer.scene import frames

PIXELS_PER_TEXEL = 1.5
SMALLEST, LARGEST = 32, 1024  # sides of the maps whose size is not given
VAST = 6  # a floor that spans this many times `reach` is squeezed, like a plane
FEW_FACETS = 5000  # flat-shaded meshes up to this size get a chart for every facet
CREASE = 35
_UNIT_TRIANGLE = np.array([(0, 0), (1, 0), (0, 1)])


@dataclass(frozen=True)
class Layout:
    size: tuple[int, int]  # width and height
    texels: np.ndarray  # those in use, as row · width + column from the bottom
    points: np.ndarray
    normals: np.ndarray  # on the side that is baked
    steps: np.ndarray  # (texels, 2, 3): to the next column and row
    is_inside: np.ndarray  # its centre lies on the surface, and was not moved onto it
    coordinates: np.ndarray | None = None
    keys: dict[str, Any] = field(default_factory=dict)  # further keys of its `light_map`


def lay_out(survey: Survey, owner: int, resolution: int | None, detail: float = 1) -> Layout:
    """Without a `resolution`, the size suits the camera's view, times `detail`."""
    piece = survey.pieces[owner][0]
    seen = survey.seen(owner)
    # An object out of view is treated as if it stood where the camera looks.
    pixel = float(np.percentile(survey.pixel_size(seen if len(seen) else np.array([survey.camera.look_at])), 30))

    def side_for(length: float) -> int:
        return resolution or max(int(detail * min(length / (pixel * PIXELS_PER_TEXEL), LARGEST)), SMALLEST)

    may_be_floor = piece.is_endless or piece.is_rectangle or piece.shape is DiskShape
    if may_be_floor and (layout := _squeezed(survey, piece, side_for)):
        return layout
    if piece.mesh is None:
        return _of_shape(piece, survey.sides[survey.faces[owner]][0], side_for)
    return _of_mesh(survey, owner, side_for)


def _fitted(extents: np.ndarray, side_for: Callable[[float], int]) -> tuple[int, int]:
    width, height = np.maximum(np.ceil(side_for(extents.max()) * (extents / extents.max())), 4).astype(int).tolist()
    return width, height


def _of_mesh(survey: Survey, owner: int, side_for: Callable[[float], int]) -> Layout:
    triangles = survey.triangles[owner]
    sides = survey.sides[survey.faces[owner]]
    corners = triangles.corners
    uvs = triangles.uvs
    areas = lengths(triangles.area_vectors)

    def layout(flat: np.ndarray, size: tuple[int, int], raster: Raster) -> Layout:
        points = np.einsum("ni,nij->nj", raster.weights, corners[raster.triangles])
        normals = units(triangles.area_vectors * sides[:, None])[raster.triangles]
        return Layout(size, raster.texels, points, normals, steps(flat, corners)[raster.triangles], raster.is_inside)

    if uvs is not None and areas.any() and _fills_the_square(uvs, areas):
        size = _fitted(areas @ lengths(steps(uvs, corners)) / areas.sum(), side_for)
        if not len((raster := rasterise(uvs * size, corners, size)).overlapping):
            return layout(uvs * size, size, raster)
    is_faceted = len(corners) <= FEW_FACETS and not any(piece.is_smooth for piece in survey.pieces[owner])
    flat, size, raster = make_atlas(triangles, sides, 1 if is_faceted else CREASE, side_for(np.sqrt(2 * areas.sum())))
    return replace(layout(flat, size, raster), coordinates=flat / size)


def _fills_the_square(uvs: np.ndarray, areas: np.ndarray) -> bool:
    """Whether coordinates stay within a map, use a fair part of it, and starve no triangle of texels."""
    shares = np.abs(doubled_areas(uvs)) / 2
    is_starved = shares < 0.01 * areas / areas.sum()
    return bool(uvs.min() >= -1e-6 and uvs.max() <= 1 + 1e-6 and 0.2 < shares.sum() < 1.001 and not is_starved.any())


def charts_of(piece: Piece) -> list[Chart]:
    return piece.shape.charts(lengths(piece.matrix[:3, :3].T), **piece.own) if piece.shape else []


def _of_shape(piece: Piece, side: int, side_for: Callable[[float], int]) -> Layout:
    """Each face has a rectangle of the map; a single face has all of it, which makes its own coordinates the map's."""
    charts = charts_of(piece)
    extents = np.array([chart.size for chart in charts])
    if len(charts) > 1:
        origins, spans, size = pack(extents, side_for(max(extents.max(), np.sqrt(2 * extents.prod(axis=1).sum()))))
    else:
        size = _fitted(extents[0], side_for)
        origins = np.zeros((1, 2))
        spans = np.array([size], float)
    parts = []
    for (shape, _, is_round), origin, span in zip(charts, origins, spans, strict=True):
        columns, rows = np.mgrid[tuple(map(slice, origin.astype(int), np.ceil(origin + span).astype(int)))]
        u, v = ((np.column_stack([columns.ravel(), rows.ravel()]) + 0.5 - origin) / span).T
        points, normals = shape(u, v)
        du, dv = 0.5 / span
        moves = np.stack([shape(u + du, v)[0] - shape(u - du, v)[0], shape(u, v + dv)[0] - shape(u, v - dv)[0]], axis=1)
        is_inside = np.hypot(2 * u - 1, 2 * v - 1) < RIM if is_round else np.abs(2 * v - 1) < 1
        normals = units(normals @ np.linalg.inv(piece.matrix[:3, :3])) * side
        points = frames.moved(piece.matrix, points)
        moves = moves @ piece.matrix[:3, :3].T
        parts.append(((rows * size[0] + columns).ravel(), points, normals, moves, is_inside))
    texels, points, normals, moves, is_inside = map(np.concatenate, zip(*parts, strict=True))
    coordinates = (origins[:, None] + _UNIT_TRIANGLE * spans[:, None]) / size if len(charts) > 1 else None
    return Layout(size, texels, points, normals, moves, is_inside, coordinates)


def _squeezed(survey: Survey, piece: Piece, side_for: Callable[[float], int]) -> Layout | None:
    """A plane or a vast floor, with the finest texels around what the camera sees; None for a floor of modest size."""
    is_endless = piece.is_endless
    seen = survey.seen(piece.owner)
    sizes = lengths(piece.matrix[:3, :2].T)
    inverse = np.linalg.inv(piece.matrix)
    unit = np.ones(2) if is_endless else sizes  # of the map's coordinates, in those of the unit shape
    if len(seen) > 1:
        places = frames.moved(inverse, seen)[:, :2] * unit
        centre = np.median(places, axis=0)
        reach = np.percentile(np.abs(places - centre).max(axis=1), 60)
    else:
        centre = frames.moved(inverse, survey.camera.look_at)[:2] * unit
        reach = survey.camera.distance * (unit / sizes).mean()
    centre = centre.astype(np.float32)
    reach = float(f"{reach:.3g}")
    if not is_endless and sizes.min() < VAST * reach:
        return None

    side = side_for(6 * reach * (sizes / unit).mean())
    squeezed = (np.stack(np.meshgrid(np.arange(side), np.arange(side)), axis=-1).reshape(-1, 2) + 0.5) / side * 2 - 1
    local = (centre + reach * squeezed / (1 - np.abs(squeezed))) / unit
    spacing = 2 * reach / side / (1 - np.abs(squeezed)) ** 2 / unit
    if is_endless:
        within = local
        coordinates = None
    elif piece.mesh is None:
        within = local / np.maximum(lengths(local) / RIM, 1)[:, None]
        coordinates = np.array([(2 * _UNIT_TRIANGLE - 1) * unit] * 3)
    else:
        within = local.clip(-RIM, RIM)
        coordinates = piece.mesh.vertices[piece.mesh.faces][..., :2] * unit
    faces = survey.faces[piece.owner]
    front = units(inverse[2, :3] if piece.mesh is None else survey.fronts[faces.start])
    return Layout(
        (side, side),
        np.arange(side * side),
        frames.moved(piece.matrix, np.column_stack([within, np.zeros(len(within))])),
        np.broadcast_to(front * survey.sides[faces.start], (len(within), 3)),
        spacing[..., None] * piece.matrix[:3, :2].T,
        (within == local).all(axis=1),
        coordinates,
        {"centre": [float(str(value)) for value in centre], "reach": reach},
    )
