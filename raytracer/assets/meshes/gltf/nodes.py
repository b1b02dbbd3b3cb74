"""glTF's node tree, and the cameras and lights on it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.reading import BadFile, quoted

_IDENTITY = tuple(np.eye(4).ravel().tolist())


def placed_nodes(root: Entry) -> Iterator[tuple[Entry, np.ndarray]]:
    """The nodes of the default scene, each with its matrix to the model's space."""
    if root.items("scenes"):
        tops = root.at("scenes", root.whole("scene", 0), "scene").follow_all("nodes", "nodes")
    else:
        nodes = root.children("nodes")
        children = {child.place for node in nodes for child in node.follow_all("children", "nodes")}
        tops = [node for node in nodes if node.place not in children]
    waiting = [(node, np.eye(4)) for node in reversed(tops)]
    seen = set()
    while waiting:
        node, parent_matrix = waiting.pop()
        # glTF demands a tree. That also keeps a small file from multiplying itself without end.
        if node.place in seen:
            raise BadFile(f"{node.place}: is its own ancestor, or has two parents")
        seen.add(node.place)
        matrix = parent_matrix @ _local_matrix(node)
        if not in_range(matrix):
            raise BadFile(f"{node.place}: its transform is not finite")
        yield node, matrix
        waiting += [(child, matrix) for child in reversed(node.follow_all("children", "nodes"))]


def is_collapsed(matrix: np.ndarray) -> bool:
    """A scale of zero is how animations hide things."""
    axes = matrix[:3, :3]
    return not abs(np.linalg.det(axes)) > 1e-14 * np.linalg.norm(axes, axis=0).prod()


def scene_camera(camera: Entry, matrix: np.ndarray) -> dict[str, Any]:
    position = matrix[:3, 3]
    # Far from the origin, a step of one unit would be lost in rounding.
    target = position + _forward(matrix) * max(1, 1e-3 * np.abs(position).max())
    view = {"position": position.tolist(), "look_at": target.tolist(), "up": _unit(matrix[:3, 1]).tolist()}
    if camera.text("type") == "orthographic":
        lens = camera.child("orthographic")
        if lens.number("ymag") == 0:
            raise lens.error("ymag", "must not be 0")
        return view | {"type": "orthographic", "height": 2 * abs(lens.number("ymag"))}
    lens = camera.child("perspective")
    if not 0 < lens.number("yfov") < math.pi:
        raise lens.error("yfov", "must be between 0 and π")
    return view | {"fov": math.degrees(lens.number("yfov"))}


def scene_light(light: Entry, matrix: np.ndarray) -> dict[str, Any]:
    """glTF's units, candela and lux, are ours. Its `range` is only a hint for real-time culling."""
    kind = light.text("type")
    colour = [max(0.0, channel) for channel in light.numbers("color", (1, 1, 1))]
    strength = max(0.0, light.number("intensity", 1))
    position = matrix[:3, 3].tolist()
    direction = _forward(matrix).tolist()
    if kind == "directional":
        return {"type": kind, "direction": direction, "color": colour, "irradiance": strength}
    point = {"type": kind, "position": position, "color": colour, "intensity": strength}
    if kind == "point":
        return point
    if kind != "spot":
        raise light.error("type", f"{quoted(kind)} is not point, spot or directional")
    cone = light.child("spot")
    outer = min(max(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 1e-3), 90.0)
    inner = min(max(math.degrees(cone.number("innerConeAngle", 0)), 0.0), outer)
    return point | {"direction": direction, "angle": outer, "inner_angle": inner}


def _local_matrix(node: Entry) -> np.ndarray:
    matrix = np.eye(4)
    if "matrix" in node:
        matrix[:3] = np.reshape(node.numbers("matrix", _IDENTITY), (4, 4)).T[:3]
        return matrix
    x, y, z, w = node.numbers("rotation", (0, 0, 0, 1))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation = np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w or 1)
    matrix[:3, :3] = rotation * node.numbers("scale", (1, 1, 1))
    matrix[:3, 3] = node.numbers("translation", (0, 0, 0))
    return matrix


def _forward(matrix: np.ndarray) -> np.ndarray:
    return 0.0 - _unit(matrix[:3, 2])


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector)
