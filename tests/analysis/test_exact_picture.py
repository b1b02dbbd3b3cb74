"""The exact picture against closed forms, the reference for single rays, and the renderer."""

import numpy as np
import pytest
from support import floor, from_above, glowing, matte, mesh, polygon_irradiance, saved

import raytracer
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.sampling import camera_ray

AIMED = {"position": [-0.7, 2.2, 0.4], "look_at": [0, 0, 0], "intensity": 9}
ENDS = {"from": [-1, 2, 0.3], "to": [0.4, 2.3, 0.8], "intensity": 9}
PANEL = AIMED | {"type": "rectangle", "size": [1.1, 0.6]}
POINT = {"type": "point", "position": [-0.7, 2.2, 0.4], "intensity": 9}
LIGHTS = {
    "point": POINT,
    "spot": AIMED | {"type": "spot", "angle": 25, "inner_angle": 15, "radius": 0.2},
    "panel": PANEL,
    "grid": PANEL | {"points": [3, 2]},
    "uniform": PANEL | {"emission": "uniform", "falloff": {"range": 4}},
    "disk": AIMED | {"type": "disk", "pattern": {0: 1, 40: 0.7, 80: 0}},
    "polygon": {"type": "polygon", "vertices": [[0, 2, 0], [1, 2, 0], [0.3, 2, 0.3], [0, 2, 1]], "intensity": 9},
    "sphere": POINT | {"type": "sphere", "radius": 0.4},
    "tube": ENDS | {"type": "tube", "radius": 0.1},
    "line": ENDS | {"type": "line"},
    "box": POINT | {"type": "volume", "size": [0.8, 0.5, 0.3]},
    "ball": POINT | {"type": "volume", "shape": "sphere", "radius": 0.3},
    "sun": {"type": "directional", "direction": [1, -2, -0.5], "angular_diameter": 12},
    "sky": {"type": "environment"},
}
GLOSSY = {"type": "blinn", "diffuse": [0.3, 0.2, 0.1], "specular": 0.3, "exponent": 60}
BLOCKERS = [
    {"type": "sphere", "position": [0.3, 0.6, 0], "radius": 0.3, "material": GLOSSY},
    {"type": "box", "position": [-0.5, 0.9, 0.1], "size": [0.5, 0.1, 0.4], "rotate": [10, 30, 0]},
    {"type": "cylinder", "from": [-0.2, 0.5, 0.6], "to": [0.5, 0.8, 0.7], "radius": 0.1},
    {"type": "disk", "position": [0, 1.2, -0.3], "radius": 0.25, "normal": [0.3, 1, 0]},
]


def scene_with(lights, objects, size=(16, 12), **more):
    view = {"camera": {"position": [0.4, 1.9, 3.2], "look_at": [0, 0.4, 0], "fov": 32}}
    view["image"] = {"width": size[0], "height": size[1]}
    return raytracer.load_scene(view | {"lights": lights, "objects": objects} | more)


def assert_renderer_agrees(scene, samples=4096, bias=1):
    """In each pixel, and in the whole picture to well within 1%."""
    truth = raytracer.exact(scene, error=1e-3)
    assert truth.covered.mean() > 0.98, truth.notes()
    runs = np.array(
        [raytracer.render(scene, samples=samples // 8, seed=seed, adaptive=False).radiance for seed in range(8)]
    )
    apart = (bias * runs.astype(float) - truth.radiance)[:, truth.covered]
    level = np.nanmean(truth.radiance)
    errors = apart.std(axis=0, ddof=1) / 8**0.5
    missed = np.nanmax(truth.radiance) * 2 / samples  # all runs may miss a sliver
    assert (np.abs(apart.mean(axis=0)) <= 9 * errors + truth.bound[truth.covered, None] + missed).all()
    means = apart.mean(axis=(1, 2))
    allowed = 6 * means.std(ddof=1) / 8**0.5 + np.nanmean(truth.bound) + 1e-4 * level
    assert abs(means.mean()) < allowed < 0.007 * level


@pytest.mark.parametrize("name", LIGHTS)
def test_pixel_centres_match_the_reference_for_single_rays(name):
    scene = scene_with([LIGHTS[name] | {"visible": False}], [floor(), *BLOCKERS], (7, 5))
    picture = raytracer.exact(scene, centre=True)
    reference = Reference(scene)
    compared = 0
    for row, column in list(np.ndindex(5, 7))[::2]:
        try:
            wanted = reference.radiance(*camera_ray(scene, column + 0.5, row + 0.5)).value
        except NoReference:
            continue
        compared += 1
        assert picture.radiance[row, column] == pytest.approx(
            wanted, abs=picture.bound[row, column] + 1e-4 * picture.radiance.max()
        )
    assert compared >= 12
    assert picture.error < 3e-4


def test_a_pixel_is_the_mean_of_lamberts_formula():
    corners = np.array([[-0.5, 1, -0.5], [0.5, 1, -0.5], [0.5, 1, 0.5], [-0.5, 1, 0.5]])
    light = {"type": "rectangle", "position": [0, 1, 0], "radiance": 1}
    scene = from_above(height=2, size=1, elevation=0.5) | {"lights": [light], "objects": [floor(matte(1))]}
    nodes, weights = np.polynomial.legendre.leggauss(12)
    values = [[polygon_irradiance(corners, [x, 0, z], [0, 1, 0]) for x in nodes] for z in nodes]
    picture = raytracer.exact(scene)
    assert picture.radiance.dtype == np.float64
    assert abs(picture.radiance[0, 0, 0] - weights @ values @ weights / 4 / np.pi) < picture.bound[0, 0] < 1e-4


@pytest.mark.parametrize("kind", ["sphere", "disk"])
def test_the_pixels_of_a_round_shape_add_up_to_its_area(kind):
    thing = {"type": kind, "position": [0.113, 0, -0.07], "radius": 0.61, "material": matte(1)}
    picture = raytracer.exact(from_above(height=2, size=13) | {"ambient": 1, "objects": [thing]})
    assert picture.radiance.mean() * 4 == pytest.approx(np.pi * 0.61**2, rel=2e-5)


def test_the_shadow_of_a_hair_is_not_missed():
    hair = {"type": "rectangle", "position": [0.123, 7, 0], "size": [4e-3, 50], "rotate": [0, 20, 0]}
    sun = {"type": "directional", "irradiance": np.pi}
    picture = raytracer.exact(from_above(height=2, size=4) | {"lights": [sun], "objects": [floor(matte(1)), hair]})
    assert (1 - picture.radiance.mean()) * 4 == pytest.approx(8e-3 / np.cos(np.radians(20)), rel=0.02)


def test_where_two_objects_meet_is_found_without_an_edge():
    sunk = {"type": "sphere", "position": [0.05, -0.8, 0.02], "radius": 1, "material": matte(1)}
    picture = raytracer.exact(from_above(height=2, size=9) | {"ambient": 1, "objects": [floor(matte(0)), sunk]})
    assert picture.radiance.mean() * 4 == pytest.approx(np.pi * 0.36, rel=1e-4)


def test_a_checker_is_averaged_right_up_to_the_horizon():
    view = {"camera": {"position": [0.3, 1, 0], "look_at": [3, 1, -7], "fov": 20}, "image": {"width": 12, "height": 8}}
    picture = raytracer.exact(view | {"ambient": 1, "objects": [floor(matte({"checker": [0, 1], "scale": 3}))]})
    assert (picture.radiance[:4] == 0).all()
    assert picture.radiance[4] == pytest.approx(0.5, abs=2e-3)
    assert picture.covered.all()


def textured(folder):
    random = np.random.default_rng(0)
    image = {"texture": saved(folder, random.random((6, 5, 3))), "scale": 0.7}
    bumps = {"file": saved(folder, random.random((3, 3, 3)), "bumps"), "strength": 8}
    ball = BLOCKERS[0] | {"material": GLOSSY | {"diffuse": {"checker": [0.1, [0.2, 0.6, 0.3]], "scale": [3, 2]}}}
    can = BLOCKERS[2] | {"material": {"type": "ggx", "base_color": image, "metallic": 0.5}}
    return [floor(matte(image)), ball, can, BLOCKERS[1] | {"material": matte(0.6, bump_map=bumps)}]


SMOOTH = {"type": "sphere", "position": [0, 0.6, 0], "radius": 0.55, "tessellation": [8, 5], "material": GLOSSY}
MIRRORED = SMOOTH | {"transform": [{"scale": [-1.3, 0.8, 1]}]}
PAINTED = mesh([[-1, 0.2, 1], [1, 0.2, 1], [0, 1.2, -1]], [[0, 1, 2]], colors=np.eye(3))
CLASSIC = {"lighting": "classic", "ambient": 0.1}
LAMP = POINT | {"intensity": 0.9, "ambient": 0.1, "specular": [1, 0.5, 0.2]}
WARD = "0.1 + exp(-((dot(H, X) / 0.2)**2 + (dot(H, Y) / 0.5)**2))"
SCENES = {
    "textures": lambda folder: scene_with([PANEL], textured(folder)),
    "textures, classic": lambda folder: scene_with([LAMP | {"intensity": 2}], textured(folder), **CLASSIC),
    "smooth": lambda _: scene_with([PANEL, POINT], [floor(), MIRRORED]),
    "vertex colours": lambda _: scene_with([LIGHTS["sun"]], [floor(), PAINTED], ambient=[0.1, 0, 0.2]),
    "gouraud": lambda _: scene_with([LAMP], [floor(), SMOOTH | {"shading": "gouraud"}], **CLASSIC),
    "flat": lambda _: scene_with([LAMP], [floor(), SMOOTH | {"shading": "flat"}], **CLASSIC),
    "classic sky": lambda _: scene_with(
        [{"type": "environment", "radiance": 0.5, "ambient": 0.3}], [floor(), BLOCKERS[1]], **CLASSIC
    ),
    "anisotropic": lambda _: scene_with([POINT], [floor({"type": "formula", "f": WARD}, north=[1, 0, 1])]),
    "spectral": lambda _: scene_with(
        [PANEL | {"color": {"blackbody": 2500}}],
        [floor(matte({"spectrum": {400: 0.9, 550: 0.1, 700: 0.7}})), BLOCKERS[0]],
    ),
    "emissive": lambda _: scene_with([], [floor(), BLOCKERS[0], BLOCKERS[1] | {"material": glowing(2)}]),
    "lights in view": lambda _: scene_with(
        [
            LIGHTS["ball"] | {"position": [0.3, 1.3, 0], "intensity": 0.3},
            PANEL | {"position": [-0.4, 0.7, -1], "intensity": 1},
        ],
        [floor(), BLOCKERS[2]],
    ),
    "a panel through things": lambda _: scene_with(
        [PANEL | {"position": [0.2, 0.7, 0.2], "visible": False}],
        [floor(), *(each | {"material": matte(0)} for each in BLOCKERS)],
    ),
    "lights in the floor": lambda _: scene_with(
        [LIGHTS[name] | {"position": [x, 0.1, 0], "intensity": 0.2} for name, x in (("sphere", -0.6), ("box", 0.6))],
        [floor()],
        (8, 6),
    ),
    "millimetres": lambda _: scene_with(
        [LIGHTS["tube"] | {"falloff": {"constant": 1, "linear": 500}}], [floor(), BLOCKERS[1]], unit="mm"
    ),
}


@pytest.mark.parametrize("name", SCENES)
def test_the_renderer_converges_to_it(name, tmp_path):
    assert_renderer_agrees(SCENES[name](tmp_path))


def spotted(folder):
    pixels = np.full((32, 32, 3), 0.01)
    pixels[9, 20] = 30
    return saved(folder, pixels)


def grooved(folder):
    heights = np.ones((64, 64, 3))
    heights[:, 21] = 0
    return saved(folder, heights)


WIRE = {"type": "cylinder", "from": [-3, 0.9, 0.33], "to": [3, 0.9, 0.33], "radius": 0.01}
ALONG_WIRE = {"type": "line", "from": [-0.5, 3, 0], "to": [0.5, 3, 0], "intensity": 9}
TWO_CHECKERS = matte({"checker": [0.2, 0.7]}, ambient={"checker": [0, 1], "scale": 8})


@pytest.mark.parametrize(
    "parts",
    [
        lambda folder: {"lights": [PANEL | {"texture": spotted(folder)}], "objects": [floor()]},
        lambda folder: {"lights": [POINT], "objects": [floor(matte(bump_map=grooved(folder)))]},
        lambda _: {"lights": [POINT], "objects": [floor(TWO_CHECKERS)], "ambient": 0.3},
        lambda _: {"lights": [ALONG_WIRE], "objects": [floor(), WIRE]},
        lambda _: {"lights": [POINT], "objects": [floor(), BLOCKERS[0] | {"position": [0.06, -0.298, 0.05]}]},
        lambda _: {
            "lights": [AIMED | {"type": "spot", "angle": 2.5, "look_at": [0.06, 0, 0.05]}],
            "objects": [floor()],
        },
    ],
    ids=["a spot on a light", "a groove", "a second checker", "a wire along a line", "a cap", "a beam"],
)
def test_detail_between_the_nodes_is_not_missed(parts, tmp_path):
    assert_renderer_agrees(raytracer.load_scene(from_above(height=1, size=4, elevation=0.5) | parts(tmp_path)), 1 << 16)


def test_a_planted_bias_would_be_seen(tmp_path):
    with pytest.raises(AssertionError):
        assert_renderer_agrees(SCENES["smooth"](tmp_path), bias=1.01)


def test_a_meshs_own_materials_count(tmp_path):
    (tmp_path / "two.mtl").write_text(
        "newmtl red\nKd 0.8 0.1 0.1\nKs 0.2 0.2 0.2\nNs 30\nnewmtl blue\nKd 0.1 0.1 0.8\n"
    )
    (tmp_path / "two.obj").write_text(
        "mtllib two.mtl\nv -1 0 1\nv 1 0 1\nv 1 0.8 -1\nv -1 0 -1\nusemtl red\nf 1 2 3\nusemtl blue\nf 1 3 4\n"
    )
    assert_renderer_agrees(scene_with([PANEL], [{"type": "mesh", "file": tmp_path / "two.obj"}]))


@pytest.mark.parametrize("seed", range(4))
def test_a_pixel_is_the_mean_of_its_quarters_within_the_bounds(seed):
    random = np.random.default_rng(seed)
    things = [each | {"rotate": random.uniform(0, 180, 3)} for each in BLOCKERS]
    lights = [LIGHTS[name] for name in ("point", ("panel", "line", "polygon", "grid")[seed])]
    coarse = raytracer.exact(scene_with(lights, [floor(), *things], (12, 9)), error=1e-3)
    fine = raytracer.exact(scene_with(lights, [floor(), *things], (24, 18)))
    apart = np.abs(fine.radiance.reshape(9, 2, 12, 2, 3).mean(axis=(1, 3)) - coarse.radiance).max(axis=2)
    shares = apart / (coarse.bound + fine.bound.reshape(9, 2, 12, 2).mean(axis=(1, 3)))
    assert (shares < 1).mean() > 0.95
    assert shares.max() < 4
    assert np.sqrt((apart**2).mean()) < coarse.error * coarse.radiance.mean()


def test_the_bits_do_not_depend_on_the_threads():
    scene = scene_with([PANEL], [floor(), *BLOCKERS])
    assert np.array_equal(raytracer.exact(scene, threads=1).radiance, raytracer.exact(scene, threads=3).radiance)


@pytest.mark.parametrize(
    ("thing", "more", "reason"),
    [
        (BLOCKERS[0] | {"name": "veil", "material": matte(opacity=0.5)}, {}, "`veil` has an opacity"),
        (BLOCKERS[0] | {"name": "ball", "material": {"type": "mirror"}}, CLASSIC, "`ball` is a mirror"),
        ({"type": "rectangle", "material": matte(0.1)}, {}, "lie in one plane"),
    ],
)
def test_pixels_with_no_answer_are_marked_with_the_reason(thing, more, reason, tmp_path):
    with pytest.warns(raytracer.Hint, match=reason):
        picture = raytracer.exact(scene_with([POINT], [floor(), thing], **more))
    assert 0.5 < picture.covered.mean() < 1
    assert reason in str(picture)
    assert np.array_equal(np.isnan(np.load(picture.save(tmp_path / "a.npy"))).all(axis=2), ~picture.covered)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"render": {"bounces": 2}}, "render.bounces: the exact picture holds direct light only"),
        ({"camera": {"aperture": 0.1}}, "no depth of field"),
        ({"objects": [floor({"type": "mirror"})], "camera": {"position": [0, 9, 1]}}, "no pixel has an exact answer"),
        ({"objects": [floor(glowing())]}, "glows"),
    ],
)
def test_scenes_with_no_exact_picture_are_refused(more, words):
    with pytest.raises(raytracer.InputError, match=words):
        raytracer.exact({"lights": [POINT], "objects": [floor()], "image": {"width": 4, "height": 3}} | more)


def test_the_command_keeps_64_bits_and_the_bounds(command, examples):
    words = "exact", examples / "penumbra.yaml", "--size", "20x12", "-o", "a.npy", "-o", "a.png", "--bounds", "b.npy"
    status, printed, _ = command(*words)
    assert (status, "error under 0.0" in printed) == (0, True)
    assert np.load("a.npy").dtype == np.float64
    assert 0 < np.load("b.npy").max() < 1e-3
    assert command("exact", examples / "penumbra.yaml", "--bounds", "b.png")[0] == 2
