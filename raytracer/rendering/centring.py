"""Where to centre the kernels' coordinates.

Single precision is best near the origin, so the origin belongs in what the camera sees. But geometry is packed in these
coordinates, and a large scene takes long to pack. Its origin therefore stays in its middle, and leaves only for a view
so close that rounding could show. The choice follows from the scene's values alone, never from earlier views.
"""

import numpy as np

from raytracer.geometry.sections import Pieces
from raytracer.geometry.space import Space
from raytracer.ranks import quantile
from raytracer.rendering.camera import half_view, starting_depth
from raytracer.scene import frames
from raytracer.scene.description import Description

MOST_RECENTRED = 2000  # triangles and shapes; so few are packed again in a millisecond or two
VIEWS_IN_A_STEP = 128  # half-widths of the view; that far out, rounding is 1/100 pixel if the view is 1,000 wide


def space_and_depth(
    description: Description, pieces: Pieces, light_boxes: np.ndarray, centre: np.ndarray | None
) -> tuple[Space, float]:
    """With the depth at which the camera's rays start. `centre` is that of the meters, if it is for them."""
    camera = description.camera
    is_endless = pieces.is_endless
    boxes = pieces.corners[~is_endless] if is_endless.any() else pieces.corners
    corners = np.concatenate([boxes, light_boxes])
    planes = [(matrix[:3, 3], frames.unit(np.linalg.inv(matrix)[2, :3])) for matrix in pieces.matrices[is_endless]]
    depth = starting_depth(camera, description.image, corners, np.reshape(planes, (-1, 2, 3)))
    origin = camera.position + depth * camera.axes[2] if centre is None else centre
    feet = [origin + normal * ((point - origin) @ normal) for point, normal in planes]
    landmarks = np.concatenate([corners.reshape(-1, 3), np.reshape(feet, (-1, 3))])
    if centre is None and len(landmarks):
        origin = origin.clip(*frames.bounds_of(landmarks))
    if pieces.weight <= MOST_RECENTRED:
        return Space.around(origin, landmarks), depth
    bounds = pieces.bounds[~is_endless]
    if centre is None:
        middle = np.array([quantile(axis, 0.5) for axis in ((bounds[:, 0] + bounds[:, 1]) / 2).T])
        step = 2.0 ** np.ceil(np.log2(VIEWS_IN_A_STEP * _half_width_seen(description, bounds, depth)))
        origin = middle + step * np.round((origin - middle) / step)
    return Space.around(origin, bounds.reshape(-1, 3)), depth


def _half_width_seen(description: Description, bounds: np.ndarray, depth: float) -> float:
    """Of the view, about where it first meets something."""
    camera = description.camera
    half = float(half_view(camera, description.image).max())
    if camera.height:
        return half
    nearest_whole_piece = np.abs(bounds - camera.position).max(axis=(1, 2)).min()
    return min(half, 1) * max(depth, min(camera.distance, nearest_whole_piece)) or camera.distance
