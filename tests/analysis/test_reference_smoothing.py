"""The reference knows which faces of an OBJ the renderer shades flat."""

import pytest
from support import scene_of

from raytracer.analysis.reference.world import World


@pytest.mark.parametrize(
    ("statement", "ridge", "is_flat"), [("", 0.1, False), ("s off", 0.1, True), ("", 1, True), ("s 1", 1, False)]
)
def test_smoothing_groups_overrule_the_crease_angle(tmp_path, statement, ridge, is_flat):
    roof = tmp_path / "roof.obj"
    roof.write_text(f"v 0 {ridge} 1\nv 0 {ridge} -1\nv 1 0 0\nv -1 0 0\n{statement}\nf 1 3 2\nf 1 2 4\n")
    assert World(scene_of([], [{"type": "mesh", "file": roof}])).is_flat_at(0) == is_flat
