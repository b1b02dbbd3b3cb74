import pytest

import raytracer


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load text or bytes as the file `s.yaml`."""
    monkeypatch.chdir(tmp_path)

    def loaded(content, changes=None):
        (tmp_path / "s.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return raytracer.load_scene("s.yaml", changes)

    return loaded


@pytest.fixture
def refusal(load):
    def refused(content, changes=None):
        with pytest.raises(raytracer.SceneError) as caught:
            load(content, changes)
        return str(caught.value)

    return refused
