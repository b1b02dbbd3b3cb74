import errno
import shutil
from pathlib import Path

import pytest
from cli.program import STARTER

from rayjit import files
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


@pytest.fixture
def locks(monkeypatch):
    """For each file's name, how many more attempts to replace it fail."""
    remaining = {}
    replace = Path.replace

    def replace_unless_locked(path, target):
        if remaining.get(target.name, 0) > 0:
            remaining[target.name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    monkeypatch.setattr(files, "RETRY_PAUSES", [0] * len(files.RETRY_PAUSES))
    return remaining
