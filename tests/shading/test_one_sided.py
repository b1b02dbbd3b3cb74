import base64
import json

import numpy as np
import pytest

import raytracer


def triangles(path, faces, double_sided):
    """Each face is the same triangle in z = 0: its corner order, and its colour."""
    corners = np.float32([[-9, -9, 0], [9, -9, 0], [0, 9, 0]])
    data = np.concatenate([corners[::order] for order, _ in faces]).tobytes()
    numbers = range(len(faces))
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteOffset": 36 * i, "byteLength": 36} for i in numbers],
        "accessors": [{"bufferView": i, "componentType": 5126, "count": 3, "type": "VEC3"} for i in numbers],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorFactor": [*rgb, 1]}, "doubleSided": double_sided} for _, rgb in faces
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": i}, "material": i} for i in numbers]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    path.write_text(json.dumps(document))
    return {"type": "mesh", "file": str(path)}


RED, GREEN, BACKGROUND = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@pytest.mark.parametrize(
    ("faces", "double_sided", "seen"),
    [
        ([(1, RED)], False, RED),
        ([(-1, RED)], False, BACKGROUND),
        ([(-1, RED)], True, RED),
        ([(-1, RED), (1, GREEN)], False, GREEN),
        ([(1, GREEN), (-1, RED)], False, GREEN),
    ],
)
def test_the_camera_looks_through_the_back_of_a_one_sided_gltf_material(tmp_path, faces, double_sided, seen):
    scene = {
        "ambient": 1,
        "camera": {"position": [0.5, 0.3, 3]},
        "image": {"width": 8, "height": 8, "background": BACKGROUND},
        "objects": [triangles(tmp_path / "faces.gltf", faces, double_sided)],
    }
    assert np.allclose(raytracer.render(scene, samples=4).radiance, seen)
