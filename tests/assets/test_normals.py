import numpy as np
import pytest
from assets.samples import CUBE_TRIANGLES, CUBE_VERTICES

from raytracer.assets.meshes.normals import with_smooth_normals
from raytracer.assets.model import Mesh

CUBE = Mesh(CUBE_VERTICES, np.int32(CUBE_TRIANGLES), uvs=np.float32(CUBE_VERTICES[:, :2]))


def grid(points):
    rows, columns, _ = points.shape
    a = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    faces = np.stack([a, a + 1, a + columns, a + 1, a + columns + 1, a + columns], axis=1)
    return Mesh(points.reshape(-1, 3), faces.reshape(-1, 3).astype(np.int32))


def lathe(radii, heights):
    """Sixteen sides, with a doubled seam and collapsed faces on the axis, as generators make them."""
    turn, radii = np.linspace(0, 2 * np.pi, 17), np.array(radii, float)[:, None]
    return grid(np.stack(np.broadcast_arrays(radii * np.cos(turn), np.c_[heights], radii * np.sin(turn)), axis=-1))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def face_normals(mesh):
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    return np.cross(b - a, c - a)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e12, 0), (1, 1e9)])
def test_a_cube_stays_flat(scale, shift):
    smooth = with_smooth_normals(Mesh(CUBE.vertices * scale + shift, CUBE.faces, uvs=CUBE.uvs))
    assert len(smooth.vertices) == 24
    np.testing.assert_allclose(smooth.normals[smooth.faces], np.repeat(face_normals(CUBE)[:, None], 3, 1), atol=1e-6)
    np.testing.assert_array_equal(smooth.uvs[smooth.faces], CUBE.uvs[CUBE.faces])


def test_with_no_crease_a_cubes_corners_point_along_its_diagonals():
    np.testing.assert_allclose(with_smooth_normals(CUBE, 180).normals, unit(CUBE_VERTICES - 0.5), atol=1e-6)


def test_a_coarse_sphere_is_smooth_over_its_seam_and_poles():
    polar = np.linspace(0, np.pi, 9)
    sphere = lathe(np.sin(polar), np.cos(polar))
    smooth = with_smooth_normals(sphere)
    np.testing.assert_array_equal(smooth.faces, sphere.faces)
    faces = sphere.faces[np.linalg.norm(face_normals(sphere), axis=1) > 1e-9]
    np.testing.assert_allclose(smooth.normals[faces], sphere.vertices[faces], atol=0.03)


def test_a_capped_cylinder_keeps_its_rim():
    cylinder = lathe([0, 1, 1, 0], [1, 1, -1, -1])
    smooth, flat = with_smooth_normals(cylinder), face_normals(cylinder)
    normals, corners = smooth.normals[smooth.faces], smooth.vertices[smooth.faces]
    cap, wall = np.abs(flat[:, 1]) > 1e-6, np.hypot(flat[:, 0], flat[:, 2]) > 1e-6
    np.testing.assert_allclose(normals[cap], corners[cap] * [0, 1, 0], atol=1e-6)
    np.testing.assert_allclose(normals[wall], corners[wall] * [1, 0, 1], atol=1e-6)


def test_faces_of_no_area_change_nothing():
    vertices = np.vstack([CUBE_VERTICES, [0, 0, 0.5]])
    spoilt = with_smooth_normals(Mesh(vertices, np.int32([*CUBE_TRIANGLES, [0, 0, 0], [0, 7, 7], [0, 8, 1]])))
    clean = with_smooth_normals(CUBE)
    assert np.isfinite(spoilt.normals).all()
    np.testing.assert_array_equal(spoilt.normals[spoilt.faces[:12]], clean.normals[clean.faces])


def slow_corner_normals(mesh, crease_degrees):
    flat = unit(face_normals(mesh))
    faces = [set(face) for face in mesh.faces.tolist()]
    result = np.zeros((len(faces), 3, 3))
    for (first, corner), vertex in np.ndenumerate(mesh.faces):
        side = [first]
        for face in side:
            for other in np.flatnonzero((mesh.faces == vertex).any(axis=1)):
                gentle = flat[face] @ flat[other] >= np.cos(np.radians(crease_degrees))
                if other not in side and len(faces[face] & faces[other]) == 2 and gentle:
                    side.append(other)
            a, b = unit(mesh.vertices[list(faces[face] - {vertex})] - mesh.vertices[vertex])
            result[first, corner] += np.arccos(a @ b) * flat[face]
    return unit(result)


@pytest.mark.parametrize("crease_degrees", [15, 40, 70])
def test_rough_ground_matches_a_plain_search(crease_degrees):
    ground = grid(np.dstack([*np.mgrid[:9, :9], np.random.default_rng(crease_degrees).normal(0, 0.35, (9, 9))]))
    smooth = with_smooth_normals(ground, crease_degrees)
    np.testing.assert_array_equal(smooth.vertices[smooth.faces], ground.vertices[ground.faces])
    np.testing.assert_allclose(smooth.normals[smooth.faces], slow_corner_normals(ground, crease_degrees), atol=1e-5)
