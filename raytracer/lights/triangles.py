"""Draw points evenly from a set of triangles, as well stratified however finely they are cut."""

from typing import Any

import numpy as np

from rayjit.language import Vec, inline
from rayjit.memory import Memory, records
from raytracer.lights.records import Light, Triangle
from raytracer.sampling.distribution import chance_of, choose_cell, pack_distribution
from raytracer.sampling.warps import square_to_triangle


def pack_triangles(memory: Memory, corners: np.ndarray) -> tuple[dict[str, Any], float]:
    """The fields of `Light`, and the area. Triangles go in strips, so that u and v each run along the surface."""
    corners = _without_repeats(corners)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    corners = corners[areas > 0]
    normals = normals[areas > 0]
    areas = areas[areas > 0]
    if not len(areas):
        return {}, 0.0
    centres = corners.mean(axis=1) - corners.mean(axis=(0, 1))
    # Where the spread is alike both ways, as on a square, strips should follow an edge rather than a diagonal.
    spread = centres.T @ centres
    edge = min(corners[0] - np.roll(corners[0], 1, axis=0), key=np.linalg.norm)
    spread += 0.01 * np.trace(spread) * np.outer(edge, edge) / (edge @ edge)
    along, across = (centres @ np.linalg.eigh(spread)[1][:, :0:-1]).T
    columns = int(np.ceil(np.sqrt(len(areas))))
    order = np.argsort(along, kind="stable")
    order = order[np.lexsort((across[order], np.arange(len(order)) // columns))]
    packed = records(Triangle, -(-len(areas) // columns) * columns)
    for index, name in enumerate("abc"):
        packed[name][: len(order), :3] = corners[order, index]
    packed["normal"][: len(order)] = np.column_stack([normals / (2 * areas[:, None]), areas / areas.sum()])[order]
    choices = pack_distribution(memory, packed["normal"][:, 3].reshape(-1, columns))
    return {"triangles": packed, "triangle_count": len(order), "choices": choices}, float(areas.sum())


def _without_repeats(corners: np.ndarray) -> np.ndarray:
    """A face that a file lists twice is seen once, so it must shine once."""
    faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    turned = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return corners[np.sort(np.unique(turned, axis=0, return_index=True)[1])]


@inline
def point_on_triangles(light: Light, u: float, v: float) -> tuple[Vec, Vec, float]:
    """A point, its normal, and a weight that differs from 1 only by the rounding of the chances."""
    cell = choose_cell(light.choices, u, v)
    triangle = light.triangles[cell.row * light.choices.columns + cell.column]
    first, second = square_to_triangle(cell.u, cell.v)
    point = triangle.c + (triangle.a - triangle.c) * first + (triangle.b - triangle.c) * second
    return point, triangle.normal, triangle.normal.w / chance_of(light.choices, cell.row, cell.column)
