"""Closest hits and shadows against a brute-force caster in float64."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from support import DOWN, UP, even_directions, from_above, glowing, matte, mesh, readings, scene_of, seen, unit

import raytracer
from raytracer.geometry import bvh
from raytracer.geometry.traversal import MOST_RAYS


def triangle_distances(triangles, origins, directions):
    """Möller and Trumbore's test, for every ray and triangle, and how far inside the triangle each crossing is."""
    a, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    offset, across = origins[:, None] - a, np.cross(directions[:, None], second)
    turned, determinant = np.cross(offset, first), (across * first).sum(axis=2)
    u, v = (offset * across).sum(axis=2) / determinant, (directions[:, None] * turned).sum(axis=2) / determinant
    distance = (turned * second).sum(axis=2) / determinant
    return np.where((np.minimum(np.minimum(u, v), 1 - u - v) >= 0) & (distance > 0), distance, np.inf)


def quadric_distances(kind, matrix, origins, directions):
    """To the unit sphere, the unit disk in y = 0, or the capped cylinder from y = −1 to 1."""
    inverse = np.linalg.inv(matrix)
    start, along = origins @ inverse[:3, :3].T + inverse[:3, 3], directions @ inverse[:3, :3].T
    found = []
    for level in {"sphere": (), "disk": (0,), "cylinder": (-1, 1)}[kind]:
        distance = (level - start[:, 1]) / along[:, 1]
        found.append(np.where(np.hypot(*(start + distance[:, None] * along)[:, ::2].T) <= 1, distance, np.inf))
    keep = (1, kind == "sphere", 1)
    a, b, c = (along**2) @ keep, (start * along) @ keep, (start**2) @ keep - 1
    for sign in () if kind == "disk" else (-1, 1):
        distance = (-b + sign * np.sqrt(np.abs(b * b - a * c))) / a
        found.append(np.where((b * b > a * c) & (abs(start[:, 1] + distance * along[:, 1]) <= 1), distance, np.inf))
    return np.where(np.array(found) > 0, found, np.inf).min(axis=0)


def write_obj(path, vertices, faces):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in np.asarray(vertices).tolist()]
    path.write_text("\n".join(lines + [f"f {a} {b} {c}" for a, b, c in np.add(faces, 1)]))
    return str(path)


class Clutter:
    """Triangle soups and quadrics, stretched, turned and mirrored. Object i has the ambient colour (i + 1)/100."""

    def __init__(self, folder, seed, is_instanced):
        random, self.objects, self.casters = np.random.default_rng(seed), [], []
        soup = np.round(random.uniform(-1, 1, (80, 1, 3)) + random.normal(0, 0.2, (80, 3, 3)), 3)
        for index, kind in enumerate(["mesh"] * 5 + ["sphere", "disk", "cylinder"] * 2):
            scale = random.uniform(0.2, 1, 3) * random.choice([-1, 1], 3)
            angle, shift = random.uniform(0, 360, 2), random.uniform(-1.5, 1.5, 3)
            steps = {"scale": scale.tolist(), "rotate_x": angle[0], "rotate_z": angle[1], "translate": shift.tolist()}
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xz", angle, degrees=True).as_matrix() * scale, shift
            thing = {"type": kind, "transform": [{key: value} for key, value in steps.items()]}
            if kind == "mesh":
                faces = np.arange(240).reshape(-1, 3)
                file = write_obj(folder / f"{0 if is_instanced else index}.obj", soup.reshape(-1, 3), faces)
                thing |= {"file": file, "shading": "flat"}
            elif kind == "cylinder":
                thing |= {"from": [0, -1, 0], "to": [0, 1, 0], "radius": 1}
            self.objects.append(thing | {"material": matte((index + 1) / 100)})
            self.casters.append((kind, matrix))
        self.soup = soup

    def distances(self, origins, directions):
        """Rays × objects."""
        return np.column_stack(
            [
                triangle_distances(self.soup @ matrix[:3, :3].T + matrix[:3, 3], origins, directions).min(axis=1)
                if kind == "mesh"
                else quadric_distances(kind, matrix, origins, directions)
                for kind, matrix in self.casters
            ]
        )


@pytest.mark.parametrize("is_instanced", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_rays_meet_the_nearest_object(tmp_path, seed, is_instanced):
    clutter, random = Clutter(tmp_path, seed, is_instanced), np.random.default_rng(seed)
    origins = random.uniform(-2, 2, (1200, 3))
    directions = unit(random.uniform(-1, 1, (1200, 3)) - origins)
    directions[:300] = np.tile(np.vstack([np.eye(3), -np.eye(3)]), (50, 1))
    with np.errstate(all="ignore"):
        distances = clutter.distances(origins, directions)
    exact = np.where(np.isfinite(distances).any(axis=1), distances.argmin(axis=1) + 1, 0)
    found = np.round(100 * seen(scene_of([], clutter.objects, ambient=1), origins, directions)[:, 0])
    assert len(set(exact)) == 12
    assert (found == exact).all()


@pytest.mark.parametrize("is_instanced", [False, True])
def test_depths(tmp_path, is_instanced):
    """Through a picture so narrow that it is one ray."""
    clutter, random = Clutter(tmp_path, 7, is_instanced), np.random.default_rng(7)
    origins = random.uniform(-2, 2, (40, 3))
    directions = unit(random.uniform(-1, 1, (40, 3)) - origins)
    exact = clutter.distances(origins, directions).min(axis=1)
    scene = scene_of([], clutter.objects, image={"width": 1, "height": 1})
    for origin, direction, distance in zip(origins, directions, exact, strict=True):
        camera = {"position": origin.tolist(), "look_at": (origin + direction).tolist(), "fov": 1e-6}
        result = raytracer.render(scene.changed({"camera": camera}), samples=1, layers="depth", threads=1)
        assert result.layers["depth"] == pytest.approx(distance if np.isfinite(distance) else 0, abs=5e-5)


@pytest.mark.parametrize("is_instanced", [False, True])
@pytest.mark.parametrize(("size", "counts"), [(0.05, (8, 8)), (1, (5, 3)), (6, (9, 8)), (2, (2, 1))], ids=str)
def test_packets_of_shadow_rays_agree_with_single_rays(tmp_path, size, counts, is_instanced):
    """A grid of points goes as one packet, and a point light as one ray."""
    clutter, random = Clutter(tmp_path, 4, is_instanced), np.random.default_rng(counts)
    places = random.uniform((-2, -2.5, -2), (2, 0.5, 2), (2500 // np.prod(counts), 3))
    x, z = np.meshgrid(*(((np.arange(count) + 0.5) / count - 0.5) * size for count in counts))
    points = np.column_stack([x.ravel(), np.ones(x.size), z.ravel()])
    offsets = (points - places[:, None]).reshape(-1, 3)
    is_clear = clutter.distances(np.repeat(places, len(points), axis=0), offsets).min(axis=1) > 1
    exact = (is_clear * unit(offsets)[:, 1]).reshape(len(places), -1)
    assert 0.1 < is_clear.mean() < 0.9

    panel = {"type": "rectangle", "position": [0, 1, 0], "size": [size, size], "points": list(counts)}
    packets = scene_of([panel | {"emission": "uniform", "falloff": "none"}], clutter.objects)
    assert readings(packets, places)[:, 0] == pytest.approx(exact.mean(axis=1), abs=1e-5)
    single = packets.changed({"lights": [{"type": "point", "position": points[0].tolist(), "falloff": "none"}]})
    assert readings(single, places)[:, 0] == pytest.approx(exact[:, 0], abs=1e-5)


@pytest.mark.parametrize("copies", [1, 2], ids=["flattened", "instanced"])
def test_slivers_are_met_in_whichever_piece_of_their_box(tmp_path, monkeypatch, copies):
    random = np.random.default_rng(5)
    shares = np.column_stack([np.zeros(300), random.uniform(0, 1, 300).round(1), np.ones(300)])[..., None]
    starts, ends = random.uniform(0.05, 0.35, (2, 300, 1, 3))
    straws = starts + shares * (ends + 1.2 - starts) + random.normal(0, 0.004, (300, 3, 3))
    file = write_obj(tmp_path / "straws.obj", straws.reshape(-1, 3), np.arange(900).reshape(-1, 3))
    objects = [{"type": "mesh", "file": file, "position": [0, 0, 9 * i], "material": matte()} for i in range(copies)]
    weights = random.dirichlet([0.7] * 3, (600, 1))
    targets = (weights @ np.tile(straws, (2, 1, 1)))[:, 0] + random.normal(0, 0.001, (600, 3))
    directions = unit(random.normal(size=(600, 3)) * [1, 1, 0.1])
    origins = targets - 3 * directions
    exact = np.isfinite(triangle_distances(straws, origins, directions)).any(axis=1)
    assert 0.3 < exact.mean() < 0.95

    counts = []
    cut = bvh.with_slivers_cut
    monkeypatch.setattr(bvh, "with_slivers_cut", lambda *given: counts.append(len(items := cut(*given))) or items)
    found = seen(scene_of([], objects, ambient=1), origins, directions)[:, 0] > 0.5
    assert max(counts) > 3000
    assert (found == exact).all()


def test_a_packet_through_more_instances_than_it_can_list():
    beads = [{"type": "sphere", "position": [x, 1, z], "radius": 0.2} for x in range(8) for z in range(8) if x != z]
    panel = {"type": "rectangle", "position": [7, 2, 7], "size": [16, 16], "points": 8, "emission": "uniform"}
    exact = sum(unit((x, 1, x))[1] for x in range(8)) / 64
    beads = [bead | {"radius": 0.02} for bead in beads]
    assert readings(scene_of([panel | {"falloff": "none"}], beads), (0, 0, 0)) == pytest.approx(exact, rel=1e-5)


def closed_mesh(folder, is_instanced):
    """A lumpy ball, as objects, and its corners and points along its edges."""
    random = np.random.default_rng(1)
    faces = ConvexHull(even_directions(300)).simplices
    vertices = np.round(even_directions(300) * random.uniform(0.97, 1.03, (300, 1)) * 4096) / 4096
    thing = {"type": "mesh", "file": write_obj(folder / "ball.obj", vertices, faces), "material": matte()}
    ends = vertices[faces], vertices[np.roll(faces, 1, axis=1)]
    targets = np.vstack([vertices, *((ends[0] + share * (ends[1] - ends[0])).reshape(-1, 3) for share in (0.5, 0.13))])
    return [thing] + [thing | {"position": [9, 0, 0]}] * is_instanced, targets


@pytest.mark.parametrize("is_instanced", [False, True])
@pytest.mark.parametrize("origin", [(0, 0, 0), (0.1, -0.3, 0.2)])
@pytest.mark.parametrize("samples", [1, MOST_RAYS])
def test_rays_at_every_vertex_and_edge_hit(tmp_path, origin, is_instanced, samples):
    """A wavefront of one ray repeated goes down the BVH as a frustum of no width."""
    objects, targets = closed_mesh(tmp_path, is_instanced)
    scene = scene_of([], objects, ambient=1)
    assert seen(scene, np.tile(origin, (len(targets), 1)), targets - origin, samples=samples).min() == 1
    assert seen(scene, 3 * targets + origin, -2 * targets - origin, samples=samples).min() == 1


@pytest.mark.parametrize("is_instanced", [False, True])
@pytest.mark.parametrize("points", [1, 3])
def test_shadow_rays_through_every_vertex_and_edge_are_blocked(tmp_path, points, is_instanced):
    objects, targets = closed_mesh(tmp_path, is_instanced)
    scene = scene_of([{"type": "volume", "size": [1e-7] * 3, "points": points}], objects)
    assert not readings(scene, 2 * targets, -targets).any()


OUTSIDE = [
    {"type": "environment"},
    {"type": "directional", "direction": [1, -1, 0.5]},
    {"type": "point", "position": [1.001, 1.001, 1.001]},
    {"type": "rectangle", "position": [0, 1.8, 0], "size": [9, 9]},
    {"type": "sphere", "position": [3, 0, 0], "radius": 1},
]
WALLS = [
    {"type": "rectangle", "position": side.tolist(), "normal": side.tolist(), "size": [2, 2]}
    for side in (*np.eye(3), *-np.eye(3))
]
ROOMS = {
    "box": [{"type": "box", "size": [2, 2, 2]}],
    "turned box": [{"type": "box", "size": [1.1, 1.1, 1.1], "rotate": [20, 30, 40]}],
    "six rectangles": WALLS,
    "six planes": [{key: value for key, value in wall.items() if key != "size"} | {"type": "plane"} for wall in WALLS],
    "sphere": [{"type": "sphere"}],
    "coarse smooth sphere": [{"type": "sphere", "tessellation": [8, 4]}],
    "cylinder": [{"type": "cylinder", "from": [0, -1, 0], "to": [0, 1, 0], "radius": 1}],
    "box with a coarse ball against its wall": [
        {"type": "box", "size": [2, 2, 2]},
        {"type": "sphere", "tessellation": [6, 3], "radius": 0.5, "position": [0.3, -0.6, 0.6]},
    ],
}


@pytest.mark.parametrize("name", ROOMS)
def test_a_sealed_room_is_exactly_black(name):
    lattice = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 3), axis=-1).reshape(-1, 3)
    directions = np.vstack([lattice[abs(lattice).max(axis=1) == 1], even_directions(3000)])
    scene = scene_of(OUTSIDE, [thing | {"material": matte()} for thing in ROOMS[name]])
    assert not seen(scene, 0 * directions, directions, samples=4, light_samples=4, bounces=3).any()


def test_normals_of_a_stretched_sphere():
    for more in ({}, {"tessellation": [256, 128]}):
        for mirror in (1, -1):
            ball = {"type": "sphere", "transform": [{"scale": [2 * mirror, 1, 1]}], **more}
            scene = scene_of([], [ball], **from_above(height=1e-5, size=1, centre=(2**0.5, 0)))
            normal = raytracer.render(scene, samples=1, layers="normal").layers["normal"]
            assert normal[0, 0] == pytest.approx([0.447214, 0.894427, 0], abs=1e-4)


def test_collapsed_faces_and_zero_normals_change_nothing():
    vertices, faces = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1), (0, 0, 0)], [(0, 1, 2), (0, 2, 3)]
    places = np.random.default_rng(1).uniform(-1, 1, (200, 3)) * (1, 0, 1) + UP
    places[:50, 2] = places[:50, 0]

    def lit(thing):
        return seen(scene_of([{"type": "point", "position": [0.3, 2, 0]}], [thing]), places, DOWN)

    clean, spoilt = lit(mesh(vertices, faces)), [(0, 0, 0), (1, 1, 2), *faces, (0, 4, 2)]
    assert clean.min() > 0
    for normals in ({}, {"normals": [[0, 0, 0]] * 5}, {"normals": [[0, 0, 0], [0, 1, 0], [0, 2, 0]] + [[0, 0, 0]] * 2}):
        assert lit(mesh(vertices, spoilt, **normals)) == pytest.approx(clean, rel=1e-5)


def test_thousands_of_coincident_and_nested_triangles():
    """Both are the worst case for a tree's depth."""
    sizes = np.concatenate([np.ones(3000), 0.97 ** np.arange(1, 2000)])
    vertices = np.multiply.outer(sizes, [(0, 0, 0), (0, 0, 1), (1, 0, 0)]).reshape(-1, 3)
    scene = scene_of([], [mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), shading="flat")], ambient=1)
    assert seen(scene, [(0.2, 1, 0.2), (1e-6, 1, 1e-6), (0.7, 1, 0.7)])[:, 0] == pytest.approx([0.7, 0.7, 0])


def test_the_front_of_a_mirrored_instance(tmp_path):
    objects, _ = closed_mesh(tmp_path, False)
    faces = ConvexHull(even_directions(300)).simplices
    a, b, c = np.moveaxis(even_directions(300)[faces], 1, 0)
    faces = np.where((np.cross(b - a, c - a) * a).sum(axis=1, keepdims=True) > 0, faces, faces[:, ::-1])
    ball = objects[0] | {"file": write_obj(tmp_path / "round.obj", even_directions(300), faces)}
    for material, exact in ((glowing(), 1), ({"type": "glass", "ior": 1.5}, 1.5**2)):
        balls = [ball | {"material": material, "scale": [sign, 1, 1], "position": [3 * sign, 0, 0]} for sign in (1, -1)]
        scene = scene_of([{"type": "environment"}] * (exact != 1), balls)
        origins = [(3, 2 * (exact == 1), 0), (-3, 2 * (exact == 1), 0)]
        assert seen(scene, origins, samples=256) == pytest.approx(exact, rel=1e-3)
