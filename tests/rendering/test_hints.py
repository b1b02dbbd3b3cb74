import pytest

import raytracer

LAMP = {"type": "point", "position": [0, 3, 0], "intensity": 50}
FROM_ABOVE = {"position": [0, 0.5, 0.01], "look_at": [0, 0, 0], "fov": 20}
FLOOR = {"type": "plane"}
ROOF = {"type": "rectangle", "position": [0, 1, 0], "size": 2}
GLASS = {"type": "glass"}


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([FLOOR | {"material": {"type": "mirror"}}, ROOF | {"position": [9, 1, 0]}], "only mirrors or glass"),
        ([{"type": "sphere", "radius": 0.2, "material": GLASS}], "only mirrors or glass"),
        ([FLOOR, ROOF], "in shadow, which only bounced light reaches"),
        ([FLOOR, {"type": "sphere", "position": [0, 3, 0], "radius": 0.2}], "inside an opaque object"),
    ],
)
def test_a_black_picture_names_its_cause(objects, cause):
    assert cause in hint({"lights": [LAMP], "objects": objects})


def test_a_polished_metal_needs_a_bounce():
    metal = FLOOR | {"material": {"type": "phong", "diffuse": 0, "specular": 0.9, "exponent": 5000}}
    assert "polished metal" in hint({"lights": [LAMP | {"position": [3, 0.5, 0]}], "objects": [metal, ROOF]})


def test_light_that_the_samples_missed_is_not_blamed_on_the_scene():
    slit = {"type": "rectangle", "size": [1, 1e-4], "position": [0, 0, 0.01], "rotate": [0, 20, 0]}
    backdrop = FLOOR | {"position": [0, -1, 0], "material": {"type": "lambertian", "diffuse": 0}}
    assert "raise `--samples`" in hint({"lights": [LAMP], "objects": [slit, backdrop]}, samples=1)


def hint(scene, samples=4):
    scene = raytracer.load_scene(scene | {"camera": FROM_ABOVE, "image": {"width": 16, "height": 12}})
    return raytracer.render(scene, samples=samples).hint()
