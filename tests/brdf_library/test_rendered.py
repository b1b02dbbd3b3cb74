"""Tables in the renderer, and the example tables."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import brdf
import raytracer
from brdf.colour import WAVELENGTHS, emission_to_rgb

SCENES = Path(__file__).parents[2] / "scenes" / "brdf"
BALL_ON_A_FLOOR = """
camera: {position: [0, 1.6, 3], look_at: [0, 0.4, 0], fov: 32}
image: {width: 24, height: 18}
materials: {tried: MATERIAL}
lights:
  - {type: point, position: [-1.2, 2.6, 0.6], intensity: 10}
  - {type: rectangle, position: [1, 1.5, -3], look_at: [0, 0, 0], size: [0.8, 0.8], intensity: 10}
objects:
  - {type: plane, material: tried}
  - {type: sphere, position: [0, 0.5, 0], radius: 0.5, material: tried}
"""


@pytest.mark.parametrize("kind", [brdf.Phong, brdf.Blinn])
def test_a_table_renders_like_its_formula(tmp_path, kind):
    def render(material):
        (tmp_path / "scene.yaml").write_text(BALL_ON_A_FLOOR.replace("MATERIAL", material))
        return raytracer.render(raytracer.load_scene(tmp_path / "scene.yaml"), samples=4096, adaptive=False).radiance

    brdf.save(kind(diffuse=(0.4, 0.2, 0.1), specular=0.3, exponent=200), tmp_path / "table.npz")
    formula = render(f"{{type: {kind.__name__}, diffuse: [0.4, 0.2, 0.1], specular: 0.3, exponent: 200}}")
    table = render("{type: tabulated, file: table.npz}")
    assert np.sqrt(np.mean((table - formula) ** 2)) < 0.01 * formula.mean()


def test_the_example_tables_are_what_their_script_makes_and_are_plausible():
    for name, table in runpy.run_path(SCENES / "make_tables.py")["tables"]().items():
        assert np.allclose(brdf.load(SCENES / f"{name}.npz").values, table.values, rtol=2e-3, atol=1e-7)
        assert table.values.min() >= 0 and table.albedo([0, 60, 85], 0, 550).max() < 1


def test_the_metamers_match_in_daylight_alone():
    paints = [brdf.load(SCENES / f"{name}_paint.npz") for name in ("smooth", "wavy")]
    assert np.allclose(*(paint.evaluate(0, 0, 45, 0) for paint in paints), rtol=1e-3)
    lamp = np.isin(WAVELENGTHS, (436, 545, 611))
    smooth, wavy = (emission_to_rgb(lamp * paint.evaluate(0, 0, 45, 0, WAVELENGTHS)) for paint in paints)
    assert wavy[0] / wavy[1] > 1.5 * smooth[0] / smooth[1]
