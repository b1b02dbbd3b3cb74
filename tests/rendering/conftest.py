import signal

import pytest
from cli.program import STARTER

import raytracer


@pytest.fixture(autouse=True)
def signals_interrupt():
    """As in the program. A background job inherits Ctrl-C ignored."""
    previous = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in previous.items():
        signal.signal(number, handler)


@pytest.fixture(scope="module")
def small_scene():
    return raytracer.load_scene(STARTER, {"image.width": 40, "image.height": 30})


@pytest.fixture
def checkpoint(tmp_path):
    return tmp_path / "a.checkpoint"
