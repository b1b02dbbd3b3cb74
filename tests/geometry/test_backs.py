"""Of two faces back to back, the one that faces a ray is the one that it meets."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import saved, scene_of

import raytracer
from raytracer.assets.meshes import load_model
from raytracer.assets.meshes.backs import backed_faces

RED, BLUE = (1, 0, 0), (0, 0, 1)


def sheet(folder, steps, kind="plain"):
    """A square in z = 0 of steps × steps quads: red from +Z, and blue from −Z, where they are cut the other way."""
    across = np.linspace(-1, 1, steps + 1)
    points = [f"v {x} {y} 0" for y in across for x in across]
    firsts = (np.arange(steps)[:, None] * (steps + 1) + np.arange(steps)).ravel() + 1
    quads = firsts[:, None] + [0, 1, steps + 2, steps + 1]
    front, back = (["f {} {} {} {}".format(*quad) for quad in each] for each in (quads, quads[:, ::-1] + len(points)))
    lines = ["mtllib a.mtl", *points, *points, "usemtl red", *front, "usemtl blue", *back]
    if kind == "vertex colours":
        lines = [*(f"{point} {colour}" for colour in ("1 0 0", "0 0 1") for point in points), *front, *back]
    mask = f"map_d {saved(folder, np.uint8([[255] * 3, [255, 0, 255], [255] * 3]))}" if kind == "cut out" else ""
    (folder / "a.mtl").write_text(f"newmtl red\nKd 1 0 0\n{mask}\nnewmtl blue\nKd 0 0 1\n{mask}\n")
    (folder / "a.obj").write_text("\n".join(lines))
    return folder / "a.obj"


@pytest.mark.parametrize(("steps", "copies", "scale"), [(1, 1, 1), (24, 1, 1), (24, 2, 1), (24, 2, 0.01)])
@pytest.mark.parametrize("kind", ["plain", "vertex colours", "cut out"])
@pytest.mark.parametrize("distance", [2, 30])
def test_each_side_shows_its_own_colour(tmp_path, steps, copies, scale, kind, distance):
    turn = Rotation.from_euler("x", 25, degrees=True)
    placed = {"type": "mesh", "file": str(sheet(tmp_path, steps, kind)), "rotate": [25, 0, 0]}
    objects = [placed | {"scale": scale, "position": [5 * copy, 0, 0]} for copy in range(copies)]
    for side, colour in ((1, RED), (-1, BLUE)):
        position = turn.apply([0.1 * distance, 0, side * distance])
        camera = {"position": position.tolist(), "look_at": [0, 0, 0], "fov": 50 * scale / distance}
        light = {"type": "directional", "direction": turn.apply([0, 0, -side]).tolist(), "irradiance": np.pi}
        scene = scene_of([light], objects, camera=camera, image={"width": 12, "height": 12})
        radiance = raytracer.render(scene, samples=2, adaptive=False, threads=1).radiance
        np.testing.assert_allclose(radiance, np.broadcast_to(colour, radiance.shape), atol=1e-3)


def test_only_doubled_faces_are_backed(tmp_path):
    """A comb, whose two sides are cut into different triangles, with a wall that stands on one of its edges."""
    outline = [(x, 2 + x % 2 + x / 9) for x in range(8, -1, -1)] + [(x, -(x % 2) - x / 7) for x in range(9)]
    numbers = list(range(1, len(outline) + 1))
    lines = [*(f"v {x} {y} 0" for x, y in outline), "v 8 2 1", "usemtl front", f"f {' '.join(map(str, numbers))}"]
    lines += ["f 2 1 -1", "usemtl back", f"f {' '.join(map(str, np.roll(numbers[::-1], 5)))}"]
    (tmp_path / "a.obj").write_text("\n".join(lines))
    model = load_model(tmp_path / "a.obj")
    assert [backed_faces(model)[part.mesh].tolist() for part in model.parts] == [[True] * 16 + [False], [True] * 16]
