"""Glossy surfaces whose shading normal is tilted keep their energy."""

import numpy as np
import pytest
from support import assert_agrees, assert_rays, floor, level_square, matte, saved, scene_of, seen, settled, unit

FURNACE = [{"type": "environment", "radiance": 1}]


def metal(roughness, **more):
    return {"type": "ggx", "base_color": 1, "metallic": 1, "roughness": roughness, **more}


def towards_x(degrees):
    """Directions that lean from +Y towards +X."""
    angles = np.radians(degrees)
    return np.stack([np.sin(angles), np.cos(angles), 0 * angles], axis=-1)


def leaning(folder, key, degrees):
    """A map that tilts a floor's normal towards +X."""
    x, y, z = towards_x(degrees)
    if key == "normal_map":
        return {key: saved(folder, np.tile(0.5 + 0.5 * np.array([x, z, y]), (2, 2, 1)))}
    ramp = np.tile(1 - (np.arange(64) + 0.5) / 64, (2, 1))
    return {key: {"file": saved(folder, ramp), "strength": 100 * x / y, "offset": [0.5, 0.5]}}


def ggx_times_cosine(roughness, normal, viewer, lights):
    """For a white metal, from Heitz's formulas."""
    square = roughness**4
    rise = lights @ normal
    slope = unit(lights + viewer) @ normal
    facets = square / (np.pi * (slope**2 * (square - 1) + 1) ** 2)
    hidden = sum(np.sqrt(1 + square * (1 / cosine**2 - 1)) for cosine in (rise, viewer @ normal)) / 2
    return np.where(rise > 0, facets / (4 * hidden * (viewer @ normal)), 0)


def ggx_albedo(roughness, cosine):
    rises, turns = np.meshgrid((np.arange(1000) + 0.5) / 1000, (np.arange(500) + 0.5) / 500 * np.pi)
    ring = np.sqrt(1 - rises**2)
    lights = np.stack([ring * np.cos(turns), rises, ring * np.sin(turns)], axis=-1)
    return (
        2 * np.pi * ggx_times_cosine(roughness, towards_x(0), towards_x(np.degrees(np.arccos(cosine))), lights).mean()
    )


@pytest.mark.parametrize("key", ["normal_map", "bump_map"])
@pytest.mark.parametrize("roughness", [0.35, 0.7])
@pytest.mark.parametrize("tilt", [30, 65])
def test_mapped_metal_in_a_furnace_shows_its_albedo_from_every_side(tmp_path, key, roughness, tilt):
    viewers = towards_x([-80, -45, 0, 45, 80])
    scene = scene_of(FURNACE, [floor(metal(roughness, **leaning(tmp_path, key, tilt)))])
    exact = [ggx_albedo(roughness, cosine) for cosine in np.abs(viewers @ towards_x(tilt))]
    assert_rays(scene, viewers, -viewers, exact, slack=1e-3)


@pytest.mark.parametrize("glossy", [metal(0.4), {"type": "phong", "diffuse": 0, "specular": 0.9, "exponent": 30}])
def test_bounces_from_mapped_metal_keep_their_energy(tmp_path, glossy):
    def under_a_lit_dome(material, viewers):
        dome = {"type": "sphere", "radius": 3, "material": matte(1)}
        lamp = {"type": "point", "position": [0, 0, 0], "intensity": 9 * np.pi}
        # The plate is too small to shade the dome, and the lamp in its plane cannot light it.
        plate = {"type": "disk", "position": [0.5, 0, 0], "radius": 0.01, "material": material}
        return settled(scene_of([lamp], [dome, plate]), viewers + plate["position"], -viewers, kind="ray", bounces=1)

    tilted, errors = under_a_lit_dome(glossy | leaning(tmp_path, "normal_map", 50), towards_x([0, 20]))
    level, level_errors = settled(
        scene_of(FURNACE, [floor(glossy)]), *[towards_x([50, 30]) * s for s in (1, -1)], kind="ray"
    )
    assert_agrees(tilted, np.hypot(errors, level_errors) / np.sqrt(2), level)


def test_a_mapped_slope_reflects_a_lamp_by_way_of_the_plate_as_a_real_one_does(tmp_path):
    normal, viewer, sun = towards_x([55, 0, 70])
    scene = scene_of(
        [{"type": "directional", "direction": (-sun).tolist()}],
        [floor(metal(0.3, **leaning(tmp_path, "normal_map", 55)))],
    )
    exact = ggx_times_cosine(0.3, normal, viewer, np.array([sun, sun * (1, -1, 1)])).sum()
    assert seen(scene, viewer, -viewer)[0] == pytest.approx(exact, rel=1e-3)


def test_the_matte_part_of_a_mapped_plastic_shades_like_a_matte_surface(tmp_path):
    lights = [{"type": "directional", "direction": [-1, -0.2, 0]}]
    maps = leaning(tmp_path, "normal_map", 50)
    plastic, plain = (
        seen(scene_of(lights, [floor(material | maps)]), (0, 1, 0))
        for material in ({"type": "phong", "diffuse": 0.5, "specular": 1e-6}, matte(0.5))
    )
    assert plastic == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize("bend", [(-1, -1), (-1, 0.1), (1, 1)], ids=["dish", "saddle", "dome"])
def test_coarse_smooth_metal_in_a_furnace_shows_its_albedo(tmp_path, bend):
    corners = level_square(2, 0)[::-1]
    normals = unit(corners * (bend[0], 0, bend[1]) + (0, 1.5, 0))
    lines = [f"{word} {x} {y} {z}" for word, rows in (("v", corners), ("vn", normals)) for x, y, z in rows]
    (tmp_path / "facet.obj").write_text("\n".join([*lines, "f 1//1 2//2 3//3"]))
    scene = scene_of(FURNACE, [{"type": "mesh", "file": str(tmp_path / "facet.obj"), "material": metal(0.35)}])
    weights = np.array([(0.8, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8), (0.3, 0.3, 0.4)])
    viewer = towards_x(40)
    exact = [ggx_albedo(0.35, cosine) for cosine in unit(weights @ normals[:3]) @ viewer]
    assert_rays(scene, weights @ corners[:3] + viewer, -viewer, exact, slack=1e-3)
