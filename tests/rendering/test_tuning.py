import importlib
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

import raytracer
from raytracer.rendering.tuning import TUNING, Tuning


@pytest.fixture
def fitting(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("fit_tuning")


def test_the_constants_are_plain_numbers(fitting):
    moved = fitting.moved(TUNING, "path_cost", np.float64(2))
    assert {type(value) for record in (TUNING, moved) for value in asdict(record).values()} == {float, int}


@pytest.mark.thorough
def test_every_constant_changes_a_picture_that_the_fit_uses(fitting, tmp_path):
    descriptions = fitting.random_scenes(np.random.default_rng(0), fitting.write_pebble(tmp_path / "a.ply", 2000))
    size = {"image.width": 72, "image.height": 54}
    scenes = [raytracer.load_scene(description, size) for description in descriptions.values()]
    usual = [fitting.render_with(scene, TUNING, 64, 1) for scene in scenes]

    def has_effect(name):
        moves = [fitting.moved(TUNING, name, factor) for factor in (4, 1 / 4)]
        tries = ((moved, *pair) for moved in moves for pair in zip(scenes, usual, strict=True))
        return any(not np.array_equal(fitting.render_with(scene, moved, 64, 1), old) for moved, scene, old in tries)

    assert [name for name in fitting.CONSTANTS if not has_effect(name)] == ["lights_per_meter_path"]


def test_the_scenes_that_the_fit_uses_load(fitting, tmp_path):
    descriptions = fitting.random_scenes(np.random.default_rng(0), fitting.write_pebble(tmp_path / "a.ply", 200))
    assert descriptions and all(raytracer.load_scene(each).description.objects for each in descriptions.values())


def test_the_fit_finds_a_known_minimum_and_moves_only_what_it_is_given(fitting):
    def cost(tuning):
        wanted = {"path_cost": 8 * TUNING.path_cost, "light_cost": TUNING.light_cost / 2, "bounce_weight": 9}
        return np.exp(sum(np.log(getattr(tuning, name) / value) ** 2 for name, value in wanted.items()))

    fitted = fitting.fit(["path_cost", "light_cost"], lambda new, old: cost(new) / cost(old), lambda: False)
    assert fitted == replace(TUNING, path_cost=8 * TUNING.path_cost, light_cost=TUNING.light_cost / 2)


def test_the_fit_stops_when_time_is_up(fitting):
    assert fitting.fit(fitting.CONSTANTS, lambda new, old: 0.5, lambda: True) == TUNING


def test_the_printed_record_can_be_pasted(fitting):
    moved = fitting.moved(TUNING, "far_edge_share", 1 / 3)
    scope = {"Tuning": Tuning}
    exec(fitting.as_source(moved), scope)
    assert scope["TUNING"] == moved
