from functools import cache

import pytest

import brdf


@pytest.fixture
def opened(tmp_path):
    """Load text or bytes from a file whose name says nothing about its format."""

    def load(content, **options):
        path = tmp_path / "specimen"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return brdf.load(path, **options)

    return load


@pytest.fixture(scope="session")
def real(shared_data):
    return cache(lambda name: brdf.load(shared_data / "brdf" / name))
