"""Scenes and meshes for the benchmarks, made from formulas."""

from pathlib import Path
from typing import Any

import numpy as np

Scene = dict[str, Any]


def write_pebble(path: Path, triangles: int) -> Path:
    """A lumpy ball of radius about 0.5 that rests on y = 0, as binary PLY."""
    rows = int((triangles / 4) ** 0.5)
    theta, phi = np.meshgrid(np.linspace(0, np.pi, rows + 1), np.arange(2 * rows) * np.pi / rows, indexing="ij")
    x, y, z = (each.astype("f4") for each in (np.sin(theta) * np.cos(phi), np.cos(theta), np.sin(theta) * np.sin(phi)))
    radius = (
        0.5
        + 0.09 * np.sin(5 * x + 1) * np.sin(6 * y) * np.cos(4 * z)
        + 0.012 * np.sin(31 * x + 23 * y) * np.sin(27 * z)
    )
    vertices = np.stack([x * radius, y * radius, z * radius], axis=-1).reshape(-1, 3)
    vertices[:, 1] -= vertices[:, 1].min()
    here = np.arange(len(vertices), dtype="i4").reshape(theta.shape)
    east = np.roll(here, -1, axis=1)
    faces = np.zeros(4 * rows * rows, [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"] = 3
    faces["corners"] = np.stack([here[:-1], east[:-1], east[1:], here[:-1], east[1:], here[1:]], axis=-1).reshape(-1, 3)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    path.write_bytes("\n".join(header).encode() + vertices.astype("<f4").tobytes() + faces.tobytes())
    return path


def matte(*colour: float) -> dict[str, Any]:
    return {"type": "lambertian", "diffuse": list(colour)}


def panel(position: list[float], side: float, intensity: float, **more: Any) -> dict[str, Any]:
    return {"type": "rectangle", "position": position, "size": [side, side], "intensity": intensity} | more


KEY = panel([1.6, 2.8, 1.2], 1.1, 24, look_at=[0, 0, 0])
CLAY = matte(0.65, 0.5, 0.4)


def on_a_floor(objects: list[dict[str, Any]], lights: list[dict[str, Any]]) -> Scene:
    return {
        "camera": {"position": [0.4, 1.7, 3.3], "look_at": [0, 0.35, 0], "fov": 34},
        "image": {"width": 320, "height": 240},
        "lights": lights,
        "objects": [{"type": "rectangle", "size": [14, 14], "material": matte(0.6, 0.6, 0.6)}, *objects],
    }


def block(x: float, z: float, size: list[float], turn: float, lift: float = 0.002) -> dict[str, Any]:
    position = [x, size[1] / 2 + lift, z]
    return {"type": "box", "position": position, "size": size, "rotate": [0, turn, 0], "material": CLAY}


def pebble(file: Path, x: float = 0, z: float = 0, scale: float = 1, turn: float = 0) -> dict[str, Any]:
    placed = {"position": [x, 0, z], "scale": scale, "rotate": [0, turn, 0]}
    return {"type": "mesh", "file": str(file), "shading": "flat", "material": CLAY} | placed


def ceiling_of_panels(side: int) -> list[dict[str, Any]]:
    places = ((np.arange(side) + 0.5) / side * 10 - 5).tolist()
    strengths = np.random.default_rng(1).lognormal(0, 0.8, (side, side)) * 60 / side**2
    return [panel([x, 2.4, z], 2 / side, strengths[i, j]) for i, x in enumerate(places) for j, z in enumerate(places)]


ARCH = [
    block(-0.75, 0, [0.25, 0.8, 0.25], 0),
    block(0.05, 0, [0.25, 0.8, 0.25], 0),
    block(-0.35, 0, [1.25, 0.15, 0.35], 0, lift=0.805),
    block(0.8, 0.4, [0.45, 0.45, 0.45], 35),
]


def room() -> Scene:
    white = matte(0.72, 0.72, 0.7)
    sides = {1: matte(0.15, 0.25, 0.6), -1: matte(0.65, 0.35, 0.08)}
    walls = [([0, 0, 0], [0, 1, 0], white), ([0, 2.4, 0], [0, -1, 0], white), ([0, 1.2, -1.2], [0, 0, 1], white)]
    walls += [([1.2 * side, 1.2, 0], [-side, 0, 0], colour) for side, colour in sides.items()]
    objects = [
        {"type": "rectangle", "position": at, "normal": normal, "size": [2.4, 2.4], "material": colour}
        for at, normal, colour in walls
    ]
    # An object, since a light of Mitsuba's has a body too, and takes up some of the light that bounces.
    lamp = {"type": "rectangle", "position": [0, 2.39, 0.6], "normal": [0, -1, 0], "size": [0.5, 0.5]}
    lamp["material"] = white | {"emissive": 16}
    return {
        "camera": {"position": [0, 1.1, 3.2], "look_at": [0, 0.9, 0], "fov": 40},
        "image": {"width": 256, "height": 256},
        "render": {"bounces": 5},
        "objects": [*objects, *ARCH, lamp],
    }


def varnished(*colour: float, roughness: float = 0.35) -> dict[str, Any]:
    return {"type": "ggx", "diffuse": list(colour), "specular": 0.04, "roughness": roughness}


def _slab(low: Any, high: Any, material: dict[str, Any]) -> dict[str, Any]:
    low, high = np.array([low, high], float)
    return {"type": "box", "position": ((low + high) / 2).tolist(), "size": (high - low).tolist(), "material": material}


def _table(x: float, z: float, width: float, top: dict[str, Any], legs: dict[str, Any]) -> list[dict[str, Any]]:
    feet = [(x + across * (width / 2 - 0.06), z + along * 0.3) for across in (-1, 1) for along in (-1, 1)]
    slabs = [_slab([a - 0.025, 0.002, b - 0.025], [a + 0.025, 0.72, b + 0.025], legs) for a, b in feet]
    return [*slabs, _slab([x - width / 2, 0.721, z - 0.38], [x + width / 2, 0.76, z + 0.38], top)]


def furnished_room(file: Path, seed: int, has_windows: bool) -> Scene:
    """Varnished tables with pebbles on them, lit by sun and sky through two windows, or else by a hanging uplight."""
    random = np.random.default_rng(seed)
    paint = matte(0.75, 0.72, 0.66) if has_windows else varnished(0.7, 0.68, 0.62, roughness=0.5)
    wood = varnished(0.45, 0.28, 0.14, roughness=random.uniform(0.3, 0.4))
    metal = {"type": "ggx", "diffuse": 0, "specular": 0.6, "roughness": 0.5}
    objects = [_slab([-2.7, -0.2, -3.2], [2.7, 0, 3.2], wood), _slab([-2.7, 2.8, -3.2], [2.7, 3, 3.2], paint)]
    objects += [_slab([-2.7, 0, z], [2.7, 2.8, z + 0.2], paint) for z in (-3.2, 3)]
    objects += [_slab([2.5, 0, -3], [2.7, 2.8, 3], paint)]
    sill, lintel = random.uniform([0.8, 2.1], [1, 2.4]).tolist()
    piers = [(-3, -2.2), (-1, 0), (1.2, 3)] if has_windows else [(-3, 3)]
    objects += [_slab([-2.7, sill, start], [-2.5, lintel, end], paint) for start, end in piers]
    objects += [_slab([-2.7, 0, -3], [-2.5, sill, 3], paint), _slab([-2.7, lintel, -3], [-2.5, 2.8, 3], paint)]
    for x, z in (np.array([[-1.2, -1.8], [1.1, -1.5], [-0.6, 0.2]]) + random.uniform(-0.25, 0.25, (3, 2))).tolist():
        objects += _table(x, z, random.uniform(1, 1.5), wood, metal)
        stone = pebble(file, x, z, 0.35, random.uniform(0, 360))
        objects.append(stone | {"position": [x, 0.76, z], "material": varnished(*random.uniform(0.1, 0.7, 3).tolist())})
    sun = {"type": "directional", "direction": [0.7, -0.6, random.uniform(-0.4, 0.2)], "irradiance": 20}
    lamp = {"type": "rectangle", "position": [0.3, 2.2, -0.6], "normal": [0, 1, 0], "size": [0.3, 0.3]}
    return {
        "camera": {"position": [1.6, 1.5, 2.8], "look_at": [-0.6, 1.1, -2], "fov": 55},
        "image": {"width": 256, "height": 192},
        "render": {"bounces": "unlimited"},
        "lights": [sun, {"type": "environment", "color": [0.8, 0.9, 1], "radiance": 4}] if has_windows else [],
        "objects": objects if has_windows else [*objects, lamp | {"material": CLAY | {"emissive": 150}}],
    }


def race_scenes(folder: Path) -> dict[str, Scene]:
    file = write_pebble(folder / "pebble.ply", 70_000)
    crowd = [pebble(file, 0.6 * i - 0.9, 0.6 * j - 0.9, 0.45, 40 * i + 75 * j) for i in range(4) for j in range(4)]
    tubes = [
        {"type": "tube", "from": [x, 2.4, -0.7], "to": [x, 2.4, 0.8], "radius": 0.02, "intensity": 8} for x in (-1, 1)
    ]
    return {
        "arch": on_a_floor(ARCH, [KEY]),
        "pebble": on_a_floor([pebble(file)], [KEY]),
        "crowd": on_a_floor(crowd, [KEY]),
        "tubes": on_a_floor([pebble(file)], tubes),
        "ceiling": on_a_floor(ARCH, ceiling_of_panels(12)),
        "room": room(),
        "glossy": furnished_room(file, 0, has_windows=False),
        "windowed": furnished_room(file, 0, has_windows=True),
    }
