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
    def kept(prepared, bounces, connects, threads):
        return fresh(prepared, bounces, connects, None, threads)

    def either(prepared, bounces, connects, tame, threads):
        return (
            kept(prepared, bounces, connects, threads)
            if tame is None
            else fresh(prepared, bounces, connects, tame, threads)
        )

    with mock.patch.object(caustic_plans, "caustics_in_picture", either):
        yield fresh
