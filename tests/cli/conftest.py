import shutil

import pytest
from cli.program import STARTER

from raytracer.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a folder that holds only `scene.yaml`."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(STARTER, "scene.yaml")
    return tmp_path


@pytest.fixture
def command(capsys):
    """Gives the exit status, standard output and standard error."""
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())


@pytest.fixture
def render(command):
    return lambda *words: command("render", "scene.yaml", "--size", "32x24", "--samples", 4, *words)
