"""Fill a map: choose where each texel's short rays land, and measure the light there.

Filtering mixes a texel with its neighbours, so one that lies just behind a wall, inside a box or under a rug would
smear its darkness, or the daylight outside, onto what is seen. Such a texel is measured at the nearest open place.
"""

from collections.abc import Callable

import numpy as np

from raytracer.baking.casting import Hits
from raytracer.baking.layouts import Layout
from raytracer.baking.survey import Survey
from raytracer.baking.triangles import dots, lengths, units

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]  # rays' origins and directions → light
SPOTS = np.array([(1, 3), (3, -1), (-1, -3), (-3, 1)]) / 8  # within a texel, on a turned grid, to smooth hard shadows
HEIGHT = 0.01  # of rays above the surface, in texels
TEXELS_AT_ONCE = 1 << 15
_NEIGHBOURS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def fill(survey: Survey, layout: Layout, measure: Measure, advance: Callable[[float], object]) -> np.ndarray:
    """The map, rows × columns × 3 with its top row first. `advance` is told each share of it that is done."""
    from scipy import ndimage

    width, height = layout.size
    is_inside = np.zeros((height, width), bool)
    is_inside.flat[layout.texels] = layout.is_inside
    is_central = ndimage.binary_erosion(is_inside, np.ones((3, 3))).ravel()[layout.texels]
    light = np.zeros((height * width, 3), np.float32)
    is_known = np.zeros(height * width, bool)
    for start in range(0, len(layout.texels), TEXELS_AT_ONCE):
        run = slice(start, start + TEXELS_AT_ONCE)
        normals = layout.normals[run]
        steps = layout.steps[run]
        origins, is_clear, lands = _starts(survey, layout.points[run], normals, steps)
        spots = _spots(survey, origins, normals, steps * (is_clear & is_central[run])[:, None, None])
        found = measure(spots[lands].reshape(-1, 3), np.repeat(-normals[lands], len(SPOTS), axis=0))
        texels = layout.texels[run][lands]
        light[texels] = found.reshape(-1, len(SPOTS), 3).mean(axis=1)
        is_known[texels] = True
        advance(len(origins) / len(layout.texels))
    image = light.reshape(height, width, 3)
    if is_known.any():
        gaps = ~is_known.reshape(height, width)
        image = image[tuple(ndimage.distance_transform_edt(gaps, return_distances=False, return_indices=True))]
    return image[::-1].copy()


def _spots(survey: Survey, origins: np.ndarray, normals: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Several starts within each texel, but for those that would slip under something."""
    spots = origins[:, None] + SPOTS @ steps
    headroom = survey.cast(spots.reshape(-1, 3), np.repeat(normals, len(SPOTS), axis=0)).distance
    is_covered = headroom.reshape(-1, len(SPOTS)) < lengths(steps).min(axis=1, keepdims=True)
    return np.where(is_covered[..., None], origins[:, None], spots)


def _starts(
    survey: Survey, points: np.ndarray, normals: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each texel's ray starts, whether nothing stands near it, and whether it lands on the surface."""
    cast = survey.cast
    spacing = lengths(steps).min(axis=1)
    heights = np.maximum(HEIGHT * spacing, cast.clearance(points))
    origins = points + normals * heights[:, None]
    hits = cast(origins, -normals)
    lands = survey.scatters[hits.piece] & (hits.distance < 2 * heights)

    def move_to(chosen: np.ndarray, places: np.ndarray, farthest: np.ndarray) -> np.ndarray:
        """Those that find an open surface there, which faces the same way."""
        below = cast(places, -normals[chosen])
        is_open = survey.scatters[below.piece] & ~survey.is_from_behind(below) & (below.distance < farthest)
        is_open &= dots(below.normal, normals[chosen]) > 0.9
        origins[chosen[is_open]] = places[is_open]
        lands[chosen[is_open]] = True
        return chosen[is_open]

    is_clear = np.ones(len(points), bool)
    nearest = np.full(len(points), np.inf)
    escapes = np.zeros_like(points)
    for neighbour in _NEIGHBOURS:
        step = np.array(neighbour) @ steps
        reach = lengths(step)
        directions = np.where(reach[:, None] > 0, units(step), normals)
        hits = cast(origins, directions)
        is_near = hits.distance < 1.2 * reach
        is_clear &= ~is_near
        near = np.flatnonzero(is_near & (hits.distance < nearest))
        near = near[survey.is_from_behind(Hits(*(field[near] for field in hits)))]
        nearest[near] = hits.distance[near]
        escapes[near] = origins[near] + directions[near] * (hits.distance + 5 * heights)[near, None]

    covered = np.flatnonzero(cast(origins, normals).distance < spacing)
    walled = np.flatnonzero(np.isfinite(nearest))
    above = points[covered] + normals[covered] * spacing[covered, None]
    is_clear[move_to(covered, above, (spacing - heights)[covered])] = False
    move_to(walled, escapes[walled], (spacing + heights)[walled])
    return origins, is_clear, lands
