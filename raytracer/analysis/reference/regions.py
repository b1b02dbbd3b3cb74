"""Sums and differences of flat regions whose edges coincide but for rounding, as those of neighbouring facets do.

In plain floating point, GEOS can take two such neighbours for one and the same. On a fine grid it cannot.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference.errors import NoReference

_GRID = 2.0**-47  # as a share of the largest coordinate
_SLIVER = 1e-9  # as a share of the distance from the eye


def _grid_for(*regions: Any) -> float:
    largest = max(np.abs(shapely.get_coordinates(region)).max(initial=1e-100) for region in regions)
    return float(_GRID * 2 ** np.ceil(np.log2(largest)))


def _on_grid(operation: Callable[..., Any], *regions: Any) -> Any:
    try:
        return _areas(operation(*regions, grid_size=_grid_for(*regions)), 0)
    except shapely.errors.GEOSException:
        raise NoReference("the outlines of mirrors, glass and shadows are too fine for double precision") from None


def union(regions: Any) -> Any:
    return regions[0] if len(regions) == 1 else _on_grid(shapely.union_all, regions)


def intersection(first: Any, second: Any) -> Any:
    return _on_grid(shapely.intersection, first, second)


def difference(first: Any, second: Any) -> Any:
    return _on_grid(shapely.difference, first, second)


def repaired(region: Any) -> Any:
    """Moving a region's corners can make edges cross that were a hair apart."""
    return region if region.is_valid else _areas(shapely.make_valid(region, method="structure"), 0)


def without_slivers(region: Any, distance: float) -> Any:
    """Drop the hairlines that rounding leaves where two edges coincide, seen from about this far."""
    return _areas(region, max(_SLIVER * distance, 2 * _grid_for(region)))


def _areas(region: Any, least_width: float) -> Any:
    parts = shapely.get_parts(region)
    parts = parts[shapely.area(parts) > least_width * shapely.length(parts)]
    return parts[0] if len(parts) == 1 else shapely.multipolygons(parts) or shapely.Polygon()


def quadrilateral_around(region: Any) -> np.ndarray:
    """(4, 2) corners in order. A triangle repeats one."""
    corners = shapely.get_coordinates(region.convex_hull)
    return (corners if len(corners) <= 5 else shapely.get_coordinates(shapely.oriented_envelope(region)))[:4]
