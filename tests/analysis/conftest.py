from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "scenes" / "studies"


@pytest.fixture
def plant(monkeypatch):
    """Change every light on its way into the kernels, where no reference can see it."""
    from raytracer.lights.packing import LightPacker

    add_light = LightPacker.add_light

    def planted(change):
        def add_changed(self, light, *rest, **more):
            return add_light(self, light.model_copy(update=change(light)), *rest, **more)

        monkeypatch.setattr(LightPacker, "add_light", add_changed)

    return planted


@pytest.fixture
def plant_bias(plant):
    return lambda share: plant(lambda light: {"color": tuple(channel * (1 + share) for channel in light.color)})


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder; gives the exit status, standard output and standard error."""
    from raytracer.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
