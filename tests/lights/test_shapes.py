"""Every shape of light, from a speck to a body around the receiver, against integrals over directions in float64."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import qmc
from support import UP, assert_meters, assert_rays, floor, readings, scene_of, seen, unit

# All lie around the origin within a radius of about 1. Flat ones face down, and long ones run along X.
ELL = np.array([(-0.5, -0.4), (0.7, -0.4), (0.7, 0.1), (0.1, 0.1), (0.1, 0.6), (-0.5, 0.6)])
STAR = np.array([(np.cos(a), np.sin(a)) for a in np.arange(24) * np.pi / 12]) * np.tile([[0.8], [0.5]], (12, 1))
ENDS = {"from": [-0.8, 0, 0], "to": [0.8, 0, 0]}
SHAPES = {
    "rectangle": {"type": "rectangle", "size": [1.4, 0.8]},
    "disk": {"type": "disk", "radius": 0.7},
    "ell": {"type": "polygon", "vertices": np.insert(ELL, 1, 0, axis=1).tolist()},
    "star": {"type": "polygon", "vertices": np.insert(STAR, 1, 0, axis=1).tolist()},
    "sphere": {"type": "sphere", "radius": 0.4},
    "tube": {"type": "tube", "radius": 0.2, **ENDS},
    "line": {"type": "line", **ENDS},
    "box": {"type": "volume", "shape": "box", "size": [1.4, 0.5, 0.8]},
    "ball": {"type": "volume", "shape": "sphere", "radius": 0.4},
    "cylinder": {"type": "volume", "shape": "cylinder", "radius": 0.2, **ENDS},
}
OUTLINES = {"ell": ELL, "star": STAR}
FLAT, VOLUMES = ("rectangle", "disk", "ell", "star"), ("box", "ball", "cylinder")
UNDERSIDE = {"sphere": 0.4, "ball": 0.4, "tube": 0.2, "cylinder": 0.2, "box": 0.25}
METHODS = ["auto", "area", "solid_angle"]


def area_and_centroid(outline):
    following = np.roll(outline, -1, axis=0)
    doubled = outline[:, 0] * following[:, 1] - outline[:, 1] * following[:, 0]
    return doubled.sum() / 2, doubled @ (outline + following) / (3 * doubled.sum())


def inside_outline(outline, x, z):
    inside = np.zeros(len(x), bool)
    for (ax, az), (bx, bz) in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        if az != bz:
            inside ^= ((az > z) != (bz > z)) & (x < ax + (z - az) * (bx - ax) / (bz - az))
    return inside


def round_span(origin, directions, radius):
    square = (directions**2).sum(axis=1)
    middle = -(directions @ origin) / square
    half = np.sqrt(np.maximum(middle**2 - (origin @ origin - radius**2) / square, 0))
    return middle - half, middle + half


def slab_span(origin, directions, half):
    first, second = (-half - origin) / directions, (half - origin) / directions
    return np.minimum(first, second).max(axis=1), np.maximum(first, second).min(axis=1)


def radiance_along(name, origin, directions):
    """Of the light at intensity 1, by the manual's table."""
    if name in FLAT:
        distance = -origin[1] / directions[:, 1]
        x, _, z = (origin + distance[:, None] * directions).T
        faces = (distance > 0) & (origin[1] < 0)
        if name == "rectangle":
            return (faces & (abs(x) < 0.7) & (abs(z) < 0.4)) / (1.4 * 0.8)
        if name == "disk":
            return (faces & (np.hypot(x, z) < 0.7)) / (np.pi * 0.49)
        return (faces & inside_outline(OUTLINES[name], x, z)) / area_and_centroid(OUTLINES[name])[0]
    if name == "box":
        (enter, leave), volume = slab_span(origin, directions, np.array([0.7, 0.25, 0.4])), 1.4 * 0.5 * 0.8
    elif name in ("sphere", "ball"):
        (enter, leave), volume = round_span(origin, directions, 0.4), 4 / 3 * np.pi * 0.4**3
        if name == "sphere":
            return ((enter > 0) & (leave > enter)) / (np.pi * 0.16)
    else:
        enter, leave = round_span(origin[1:], directions[:, 1:], 0.2)
        start, end = slab_span(origin[:1], directions[:, :1], 0.8)
        if name == "tube":
            return ((enter > np.maximum(start, 0)) & (enter < np.minimum(leave, end))) / (0.4 * 1.6)
        enter, leave, volume = np.maximum(enter, start), np.minimum(leave, end), np.pi * 0.04 * 1.6
    return np.maximum(leave - np.maximum(enter, 0), 0) / volume


@cache
def square_points():
    return qmc.Sobol(2, seed=1).random_base2(17).T


def around(axis, cosines):
    x = unit(np.cross(axis, (0.3, 0.5, 0.81)))
    turn, sines = 2 * np.pi * square_points()[1], np.sqrt(1 - cosines**2)
    return np.column_stack([sines * np.cos(turn), sines * np.sin(turn), cosines]) @ [x, np.cross(axis, x), axis]


def over_line(position, weight):
    offsets = np.outer((np.arange(200_000) + 0.5) / 200_000 * 1.6 - 0.8, (1, 0, 0)) - position
    return (weight(unit(offsets)) / (offsets**2).sum(axis=1)).mean()


@cache
def irradiance(name, position, normal):
    position, normal = np.array(position), unit(normal)
    if name == "line":
        return over_line(position, lambda to_light: (to_light @ normal).clip(0))
    distance = np.linalg.norm(position)
    if distance < 1:
        return np.pi * radiance_along(name, position, around(normal, np.sqrt(square_points()[0]))).mean()
    depth = 1 - np.sqrt(1 - (0.86 / distance) ** 2)
    to_light = around(-position / distance, 1 - depth * square_points()[0])
    return 2 * np.pi * depth * (radiance_along(name, position, to_light) * (to_light @ normal).clip(0)).mean()


def assert_irradiance(name, meters, **settings):
    exact = [irradiance(name, *meter) for meter in meters]
    assert_meters(scene_of([SHAPES[name]]), *zip(*meters, strict=True), exact, slack=2e-3, **settings)


def meters_nearby(name):
    low = -UNDERSIDE.get(name, 0)
    return [
        ((0.3, -4, 0.9), UP),
        ((0.1, low - 1, -0.2), (0.4, 1, 0.3)),
        ((-0.2, low - 0.45, 0.1), (1, 0.3, 0.2)),  # its horizon cuts the light
        ((1.1, low - 0.4, 0.3), (-1, 0.8, 0)),
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", SHAPES)
def test_meters_nearby(name, method):
    assert_irradiance(name, meters_nearby(name), light_sampling=method, light_samples=16)


@pytest.mark.parametrize("sampler", ["stratified", "random"])
@pytest.mark.parametrize("name", SHAPES)
def test_other_samplers(name, sampler):
    assert_irradiance(name, meters_nearby(name)[1:2], sampler=sampler, light_samples=7, samples=15)


@pytest.mark.parametrize("light_samples", [1, 3, 65, 100])
def test_any_number_of_light_samples(light_samples):
    assert_irradiance("box", meters_nearby("box")[:2], light_samples=light_samples, samples=5)


@pytest.mark.parametrize("gap", [0.03, 1e-3])
@pytest.mark.parametrize("name", SHAPES)
def test_meters_that_nearly_touch(name, gap):
    low = -UNDERSIDE.get(name, 0) - gap
    places = [(0, low, 0), (0.01, low, 0.01)] + [(0.69, low, 0.05)] * (name not in ("sphere", "ball"))
    meters = [(place, normal) for place in places for normal in (UP, (-1, 0.5, -0.2))]
    assert_irradiance(name, meters, light_samples=16)


@pytest.mark.parametrize("name", VOLUMES)
def test_meters_inside_a_volume(name):
    places = [(0, 0, 0), (0.2, 0.1, -0.1), (0, -UNDERSIDE[name], 0)]
    assert_irradiance(name, [(place, normal) for place in places for normal in (UP, (1, 0.2, 0))], light_samples=16)


@pytest.mark.parametrize("name", ["line", *VOLUMES])
def test_meters_on_the_axis_beyond_an_end(name):
    assert_irradiance(name, [((x, 0, 0), (-1, 0.2, 0)) for x in (0.85, 1.5, 3)], light_samples=16)


@pytest.mark.parametrize("name", [*FLAT, "sphere", "tube"])
def test_no_light_behind_or_within_a_surface(name):
    scene = scene_of([SHAPES[name]])
    assert not readings(scene, [(0, 0.1, 0)] * 2, [UP, (0, -1, 0)], samples=64).any()


def far_field(name, towards):
    """The intensity towards a unit vector."""
    return max(-towards[1], 0) if name in FLAT else np.hypot(*towards[1:]) if name == "tube" else 1.0


def centre_of(name):
    return np.insert(area_and_centroid(OUTLINES[name])[1], 1, 0) if name in OUTLINES else np.zeros(3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", SHAPES)
def test_a_shrinking_light_tends_to_its_point_source(name, method):
    offsets = np.array([(0, -1, 0), (0.6, -0.64, 0.48)])
    exact = [far_field(name, each) * -each[1] for each in offsets]
    for scale in (3e-3, 1.3e-3, 7e-4, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-13):
        scene = scene_of([SHAPES[name] | {"scale": scale}])
        slack = 2e-5 + scale * (name in ("sphere", "tube")) / 2  # their surfaces stand nearer than their centres
        assert_meters(scene, centre_of(name) + offsets, UP, exact, slack, light_sampling=method, light_samples=16)


@pytest.mark.parametrize("name", SHAPES)
def test_scale_zero_is_exactly_the_point_source(name):
    offsets = unit(np.random.default_rng(2).normal(size=(40, 3)))
    scene = scene_of([SHAPES[name] | {"scale": 0, "intensity": 8}])
    exact = [2 * far_field(name, each) for each in offsets]
    assert readings(scene, centre_of(name) + 2 * offsets, -offsets)[:, 0] == pytest.approx(exact, abs=1e-5)


NO_LENGTH = {"from": [0, 0, 0], "to": [0, 0, 0]}


@pytest.mark.parametrize(
    "light",
    [
        {"type": "rectangle", "size": [0, 0]},
        {"type": "rectangle", "size": [1e-3, 0]},
        {"type": "disk", "radius": 0},
        {"type": "polygon", "vertices": [[0, 0, 0]] * 3},
        {"type": "sphere", "radius": 0},
        {"type": "line", **NO_LENGTH},
        {"type": "tube", "radius": 0, **NO_LENGTH},
        {"type": "tube", "radius": 1e-3, **NO_LENGTH},
        {"type": "tube", "radius": 0, "from": [-1e-3, 0, 0], "to": [1e-3, 0, 0]},
        {"type": "volume", "size": [0, 0, 0]},
        {"type": "volume", "size": [1e-3, 0, 1e-3]},
        {"type": "volume", "shape": "sphere", "radius": 0},
        {"type": "volume", "shape": "cylinder", "radius": 1e-3, **NO_LENGTH},
    ],
    ids=str,
)
@pytest.mark.parametrize("method", METHODS)
def test_zero_size_is_a_point_source(light, method):
    assert readings(scene_of([light]), (0, -2, 0), samples=64, light_sampling=method) == pytest.approx(0.25, rel=1e-4)


@pytest.mark.parametrize(
    "light",
    [
        {"type": "volume", "size": [1.6, 0, 0]},
        {"type": "volume", "shape": "cylinder", "radius": 0, **ENDS},
        {"type": "rectangle", "size": [1.6, 0], "emission": "uniform"},
        {"type": "rectangle", "size": [1.6, 1e-6], "emission": "uniform"},
    ],
    ids=str,
)
def test_a_light_without_width_is_a_line(light):
    meters = meters_nearby("line")
    exact = [irradiance("line", *meter) for meter in meters]
    assert_meters(scene_of([light]), *zip(*meters, strict=True), exact, light_samples=16)


@pytest.mark.parametrize("name", [name for name in SHAPES if name != "line"])
def test_rays_see_its_radiance(name):
    random = np.random.default_rng(3)
    for origin in np.array([(0.3, -2, 1), (2, 0.3, 0.1), (0.1, 0.05, 0.02)]):
        directions = unit(random.uniform(-0.8, 0.8, (200, 3)) - origin)
        values = seen(scene_of([SHAPES[name]]), [origin] * 200, directions)[:, 0]
        assert values == pytest.approx(radiance_along(name, origin, directions), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("exponent", "gap"), [(12, 0.1), (300, 0.6), (5000, 1.5)])
@pytest.mark.parametrize("name", SHAPES)
def test_highlights(name, exponent, gap):
    """The mirror direction points at the light's middle, and then at its rim."""
    point = np.array([0.1, -UNDERSIDE.get(name, 0) - gap, -0.5 * gap])
    rim = {"rectangle": 0.4, "box": 0.5, "disk": 0.7, "ell": 0.6, "star": 0.7, "line": 0.01}.get(name)
    mirrored = unit(np.array([(0, 0, 0), (0, 0, rim or UNDERSIDE[name])]) - point)
    exact = []
    for axis in mirrored:
        if name == "line":
            lobe = over_line(point, lambda to_light, axis=axis: (to_light @ axis).clip(0) ** exponent * to_light[:, 1])
            lobe *= (exponent + 2) / (2 * np.pi)
        else:
            to_light = around(axis, square_points()[0] ** (1 / (exponent + 1)))
            lobe = (radiance_along(name, point, to_light) * to_light[:, 1].clip(0)).mean()
            lobe *= (exponent + 2) / (exponent + 1)
        exact.append(0.6 * lobe + 0.3 / np.pi * irradiance(name, tuple(point), UP))
    material = {"type": "phong", "diffuse": 0.3, "specular": 0.6, "exponent": exponent}
    scene = scene_of([SHAPES[name]], [floor(material, position=point.tolist())])
    directions = mirrored * (1, -1, 1)
    assert_rays(scene, point - 0.01 * directions, directions, exact, slack=2e-3, light_samples=8)
