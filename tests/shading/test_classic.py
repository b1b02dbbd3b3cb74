"""`lighting: classic` against its formula."""

import numpy as np
import pytest
from support import UP, assert_rays, floor, from_above, matte, mesh, picture, scene_of, seen, unit

import raytracer

QUAD = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]
FALLOFFS = [
    ("none", lambda d: 1 + 0 * d),
    ("inverse_square", lambda d: d**-2),
    ({"range": 2.5}, lambda d: (1 - d / 2.5).clip(0)),
    ({"constant": 0.5, "linear": 0.2, "quadratic": 0.1}, lambda d: 1 / (0.5 + 0.2 * d + 0.1 * d * d)),
]


def classic(lights, objects, **more):
    return scene_of(lights, objects, lighting="classic", **more)


@pytest.mark.parametrize("weight", [None, "schlick", {0: 0.3, 60: 0.4, 90: 1}], ids=str)
@pytest.mark.parametrize("kind", ["phong", "blinn"])
@pytest.mark.parametrize("seed", range(4))
def test_random_scenes_follow_the_formula(seed, kind, weight):
    random = np.random.default_rng(seed)
    colours = dict(zip(("ambient", "diffuse", "specular", "emissive"), 0.6 * random.random((4, 3)), strict=True))
    points, eye = random.uniform(-1.5, 1.5, (100, 3)) * (1, 0, 1), np.array([0.3, 1.5, 2])
    to_viewer, lights = unit(eye - points), []
    exact = colours["emissive"] + colours["ambient"] * 0.1
    for place, is_spot in (((0.2, 1, -1), False), ((-1, 1.5, 0), True), ((0, -1, -1), False)):
        own = dict(zip(("ambient", "diffuse", "specular"), 0.5 * random.random((3, 3)), strict=True))
        to_light, (falloff, law) = unit(place - points), FALLOFFS[seed]
        amount, cosine = 0.8 * law(np.linalg.norm(place - points, axis=1))[:, None], to_light[:, 1:2].clip(0)
        light = {"type": "point", "position": place, "intensity": 0.8, "falloff": falloff}
        if is_spot:
            light |= {"type": "spot", "angle": 45, "exponent": 2}
            amount = amount * (cosine > 0.5**0.5) * cosine**2
        lights.append(light | {key: value.tolist() for key, value in own.items()})
        closeness = unit(to_light + to_viewer)[:, 1] if kind == "blinn" else (to_light * to_viewer) @ (-1, 1, -1)
        specular = colours["specular"]
        if weight == "schlick":
            specular = specular + (1 - specular) * (1 - cosine) ** 5
        elif weight:
            specular = specular * np.interp(np.degrees(np.arccos(cosine)), list(weight), list(weight.values()))
        highlight = specular * own["specular"] * closeness.clip(0)[:, None] ** 12 * (cosine > 0)
        matte_terms = colours["ambient"] * own["ambient"] + colours["diffuse"] * own["diffuse"] * cosine
        exact = exact + amount * (matte_terms + highlight)
    material = {key: value.tolist() for key, value in colours.items()} | {"type": kind, "exponent": 12}
    scene = classic(lights, [floor(material | ({"specular_weight": weight} if weight else {}))], ambient=0.1)
    for shadows in (True, False):
        assert seen(scene, [eye] * 100, -to_viewer, shadows=shadows) == pytest.approx(exact.clip(0, 1), abs=2e-4)


@pytest.mark.parametrize(("shading", "exact"), [("gouraud", 0.577350), ("phong", 1), ("flat", (11 / 9) ** -0.5)])
def test_shading_modes_on_a_quad(shading, exact):
    light = {"type": "point", "position": [0, 1, 0]}
    for quad in (mesh(QUAD, [(0, 1, 2), (0, 2, 3)]), {"type": "rectangle", "size": [2, 2]}):
        scene = classic([light], [quad | {"material": matte(), "shading": shading}])
        assert seen(scene, (1e-4, 1, 0)) == pytest.approx(exact, abs=1e-5)


def test_gouraud_clamps_at_the_vertices():
    light = {"type": "point", "position": [-1, 0.5, 1], "intensity": 3}
    scene = classic([light], [mesh(QUAD[:3], [(0, 1, 2)], material=matte(), shading="gouraud")])
    weights = np.random.default_rng(1).dirichlet((1, 1, 1), 20)
    at_vertices = (3 * unit(np.subtract(light["position"], QUAD[:3]))[:, 1]).clip(0, 1)
    assert seen(scene, weights @ QUAD[:3] + UP)[:, 0] == pytest.approx(weights @ at_vertices, abs=1e-5)


@pytest.mark.parametrize("shading", ["flat", "gouraud"])
def test_a_convex_mesh_does_not_shadow_itself(shading):
    ball = {"type": "sphere", "tessellation": [16, 8], "shading": shading, "material": matte()}
    scene = classic([{"type": "directional", "direction": [-1, -0.4, 0.3]}], [ball], **from_above(size=48))
    lit, unshadowed = (picture(scene, 1, shadows=shadows) for shadows in (True, False))
    assert lit == pytest.approx(unshadowed, abs=0.1)


def test_a_shadow_leaves_the_ambient_terms_and_emission_lights_nothing():
    shade = {"type": "disk", "position": [0, 1, 0], "normal": [0, -1, 0], "material": matte(emissive=1)}
    light = {"type": "point", "position": [0, 2, 0], "ambient": 0.2, "diffuse": 0.5}
    scene = classic([light], [floor(matte(0.5)), shade], ambient=0.1)
    assert seen(scene, (0, 0.5, 0)) == pytest.approx(0.15)
    assert seen(scene, (0, 0.5, 0), shadows=False) == pytest.approx(0.4)


@pytest.mark.parametrize("method", ["auto", "area"])
def test_an_area_light_is_the_mean_of_its_points(method):
    """Half of it is hidden."""
    x, z = np.meshgrid(*[(np.arange(200) + 0.5) / 100 - 1] * 2)
    cosines = 1 / np.sqrt(1 + x * x + z * z)
    light = {"type": "rectangle", "position": [0, 1, 0], "size": [2, 2], "ambient": 0.2}
    shade = {"type": "rectangle", "position": [1, 0.5, 0], "size": [2, 2]}
    exact = 0.8 * (0.2 * cosines + cosines**2 * (x < 0)).mean()
    scene = classic([light], [floor(matte(0.8)), shade])
    assert_rays(scene, (0, 0.1, 0), (0, -1, 0), exact, light_samples=32, light_sampling=method)


def test_many_lights_all_count():
    lights = [{"type": "point", "position": [0, 1 + i, 0], "intensity": 0.01, "ambient": 1} for i in range(30)]
    assert seen(classic(lights, [floor()]), (0, 0.5, 0)) == pytest.approx(0.6, rel=1e-5)


def test_colour_codes_are_display_values():
    scene = classic([{"type": "directional"}], [floor(matte("#808080"))], **from_above())
    assert raytracer.render(scene, samples=1).display() == pytest.approx(128 / 255, abs=1e-5)


def test_terms_are_separate_images_that_sum_to_the_whole():
    material = {"type": "blinn", "ambient": 0.5, "diffuse": [0.3, 0, 0], "specular": [0, 0.2, 0], "emissive": 0.05}
    scene = classic([{"type": "directional", "ambient": 0.1}], [floor(material)], ambient=0.2, **from_above())
    result = raytracer.render(scene, samples=2, layers="terms,lights")
    exact = {"ambient": [0.15] * 3, "diffuse": [0.3, 0, 0], "specular": [0, 0.2, 0], "emissive": [0.05] * 3}
    for name, colour in exact.items():
        assert result.layers[name][3, 3] == pytest.approx(colour, abs=1e-5)
    assert sum(result.layers[name] for name in exact) == pytest.approx(result.radiance, abs=1e-5)
    assert sum(result.layers[name] for name in result.layers.keys() - exact) == pytest.approx(result.radiance, abs=1e-5)
