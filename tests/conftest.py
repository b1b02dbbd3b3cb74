from pathlib import Path
from unittest import mock

import pytest

from raytracer.memos import kept_with_first_argument
from raytracer.rendering import caustic_plans


@pytest.fixture(scope="session")
def shared_data():
    """Other people's files, which the project does not ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs third-party sample files")
    return folder


@pytest.fixture(scope="session", autouse=True)
def fresh_caustics():
    """Many tests render one scene with many seeds. Its caustics follow from the scene alone, so they survey it once."""
    fresh = caustic_plans.caustics_in_picture

    @kept_with_first_argument
    def kept(prepared, bounces, may_share, threads):
        return fresh(prepared, bounces, may_share, None, threads)

    def either(prepared, bounces, may_share, tame, threads):
        return (
            kept(prepared, bounces, may_share, threads)
            if tame is None
            else fresh(prepared, bounces, may_share, tame, threads)
        )

    with mock.patch.object(caustic_plans, "caustics_in_picture", either):
        yield fresh


# The slowest variants of tests whose other variants always run.
SLOW_VARIANTS = {
    "test_a_picture_and_rays_agree_on_a_caustic": [
        "frosted, with",
        "glowing mesh",
        "linear",
        "large",
        "half",
        "grid",
        "cylinder",
    ],
    "test_a_small_lamp_shows_by_way_of_mirrors_and_glass": [
        "bulb in a ball-blurred",
        "bulb behind a slab-sharp",
        "tube in a mirror-blurred",
    ],
    "test_lossless_things_vanish_in_a_furnace": [
        "glowing room-{'type': 'lambertian'",
        "glowing room-{'type': 'glass'",
    ],
    "test_lossless_optics_pass_on_all_of_a_lamps_flux": ["frosted sheet"],
    "test_a_wire_a_fiftieth_of_a_pixel_wide_keeps_its_shadow": ["2"],
    "test_half_a_percent_of_bias_fails_every_check": ["pictures"],
    "test_pixels_full_of_edges_keep_converging": ["volume", "rectangle, "],
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name, _, variant = item.name.partition("[")
        if variant.startswith(tuple(SLOW_VARIANTS.get(name, ()))):
            item.add_marker(pytest.mark.thorough)
