import numpy as np
import pytest
from assets.samples import CUBE_TRIANGLES, CUBE_VERTICES, write
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from raytracer.assets.meshes import load_model, parallel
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


def extruded(outline, angle=0.7):
    """A profile drawn out 3 long, turned off the axes and rounded as a text file would be. Also the turn."""
    x, y = np.transpose(outline)
    turn = Rotation.from_rotvec(angle * unit(np.array([1.0, 2, 3]))).as_matrix()
    points = np.stack([np.c_[x, y, np.full(len(x), z)] for z in (3, 0)])
    return grid(np.round(points @ turn.T, 6)), turn


def corner_normals(mesh, **options):
    smooth = with_smooth_normals(mesh, **options)
    np.testing.assert_array_equal(smooth.vertices[smooth.faces], mesh.vertices[mesh.faces])
    return smooth.normals[smooth.faces]


def assert_flat(mesh, faces=slice(None)):
    flat = np.repeat(unit(face_normals(mesh))[:, None], 3, axis=1)
    np.testing.assert_allclose(corner_normals(mesh)[faces], flat[faces], atol=1e-3)


@pytest.mark.parametrize("degrees", [3, 15, 30, 39])
@pytest.mark.parametrize("width", [0.01, 0.2])
@pytest.mark.parametrize("strips", [1, 30])
def test_a_bevel_and_the_faces_beside_it_stay_flat(degrees, width, strips):
    first, second = (np.array([np.cos(each), -np.sin(each)]) for each in np.radians([degrees, 2 * degrees]))
    top = [(x, 0) for x in np.linspace(-1, 0, strips + 1)]
    assert_flat(extruded([*top, width * first, width * first + second])[0])


@pytest.mark.parametrize("steps", [3, 8, 24])
def test_a_fillet_is_round_and_blends_into_its_flat_faces(steps):
    angles = np.linspace(0, np.pi / 2, steps + 1)
    arc = np.c_[np.sin(angles), np.cos(angles)]
    mesh, turn = extruded([(-1, 0.1), *(0.1 * arc), (0.1, -1)])
    exact = np.tile(np.c_[[arc[0], *arc, arc[-1]], np.zeros(steps + 3)], (2, 1)) @ turn.T
    normals = corner_normals(mesh)
    np.testing.assert_allclose(normals * np.sign(normals[0, 0] @ exact[0]), exact[mesh.faces], atol=1e-3)


def test_a_shaft_stays_straight_up_to_its_chamfer():
    shaft = lathe([0.95, 1, 1], [5.1, 5, 0])
    wall = shaft.faces[32:]
    np.testing.assert_allclose(corner_normals(shaft)[32:], shaft.vertices[wall] * [1, 0, 1], atol=1e-6)


def test_an_uneven_scan_has_no_creases():
    points = unit(np.random.default_rng(2).normal(size=(2000, 3)))
    faces = ConvexHull(points).simplices.astype(np.int32)
    inwards = np.linalg.det(points[faces]) < 0
    faces[inwards] = faces[inwards, ::-1]
    smooth = with_smooth_normals(Mesh(points, faces))
    np.testing.assert_array_equal(smooth.faces, faces)
    assert np.degrees(np.linalg.norm(smooth.normals - points, axis=1)).mean() < 2


@pytest.mark.parametrize("crease_degrees", [40, 180])
def test_each_side_of_a_doubled_sheet_is_smoothed_as_if_alone(crease_degrees):
    front = lathe([1, 1], [1, -1])
    both = Mesh(front.vertices, np.vstack([front.faces, front.faces[:, ::-1]]))
    outwards = front.vertices[front.faces] * [1, 0, 1]
    normals = corner_normals(both, crease_degrees=crease_degrees)
    np.testing.assert_allclose(normals, np.vstack([outwards, -outwards[:, ::-1]]), atol=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "rise", "is_smooth"),
    [
        ("s 1", "", 2, True),
        ("s 1", "s 2", 0.1, False),
        ("s off", "", 0.1, False),
        ("s 1", "s 0", 0.1, False),
        ("", "", 0.1, True),
        ("", "", 2, False),
    ],
)
def test_smoothing_groups_overrule_angles(tmp_path, first, second, rise, is_smooth):
    vertices = "".join(f"v {x} {rise * (x == 0)} {z}\n" for z in (1, -1) for x in (-1, 0, 1))
    path = write(tmp_path, "a.obj", f"{vertices}{first}\nf 1 2 5 4\n{second}\nf 2 3 6 5\n")
    roof = load_model(path, materials=False).parts[0].mesh
    on_ridge = roof.vertices[roof.faces][..., 0] == 0
    flat = np.repeat(unit(face_normals(roof))[:, None], 3, axis=1)
    normals = corner_normals(roof)
    normals = np.where(normals.any(axis=2, keepdims=True), normals, flat)
    np.testing.assert_allclose(normals, np.where(on_ridge[..., None] & is_smooth, [0, 1, 0], flat), atol=1e-6)
    np.testing.assert_allclose(corner_normals(roof, crease_degrees=180)[on_ridge][:, 1], 1, atol=1e-6)


def test_threads_change_nothing(monkeypatch):
    heights = np.random.default_rng(3).integers(0, 2, (30, 30)) * 0.5
    ground = grid(np.dstack([*np.mgrid[:30, :30], heights]))
    alone = with_smooth_normals(ground)
    monkeypatch.setattr(parallel, "FEWEST_SHARED", 1)
    monkeypatch.setattr(parallel, "thread_count", lambda: 3)
    shared = with_smooth_normals(ground)
    np.testing.assert_array_equal(shared.faces, alone.faces)
    np.testing.assert_array_equal(shared.normals, alone.normals)
