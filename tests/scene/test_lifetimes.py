"""A scene never changes, and what is made from it lasts no longer than it does."""

import gc
import weakref

import numpy as np
from support import floor, from_above, matte, picture, saved, scene_of

from raytracer.rendering.preparation import prepare
from raytracer.rendering.surfaces import surfaces_of


def test_rendering_leaves_a_scene_as_it_was_and_keeps_its_work_until_the_scene_goes():
    scene = scene_of([{"type": "directional"}], [floor(), {"type": "box"}], **from_above())
    before = dict(vars(scene))
    picture(scene)
    assert vars(scene) == before
    assert prepare(scene, 1) is prepare(scene, 1)
    made = weakref.ref(prepare(scene, 1)), weakref.ref(surfaces_of(scene))
    del scene, before
    gc.collect()
    assert [each() for each in made] == [None, None]


def test_a_changed_scene_shares_the_files_that_it_still_names_and_frees_the_others(tmp_path):
    kept, first, second = (saved(tmp_path, np.full((2, 2), 0.5), name) for name in ("kept", "first", "second"))
    objects = [floor(matte({"texture": first})), {"type": "box", "material": matte({"texture": kept})}]
    scene = scene_of([{"type": "directional"}], objects, **from_above())
    picture(scene)
    pictures = {name: weakref.ref(scene.files.picture(name)) for name in (kept, first)}
    scene = scene.changed({"objects.0.material.diffuse.texture": second})
    picture(scene)
    gc.collect()
    assert pictures[first]() is None
    assert pictures[kept]() is scene.files.picture(kept)
    assert set(scene.files.paths) == {kept, second}
