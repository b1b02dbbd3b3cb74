from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Other people's files, which the project does not ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs third-party sample files")
    return folder
