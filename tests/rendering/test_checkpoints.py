import itertools
import math
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rendering.signals import LENS, MIRROR
from scene.specimen import LAMP, WEDGE, write_specimen, write_table

import raytracer
from raytracer.rendering import checkpoint_files, checkpoints, schedule, workers
from raytracer.rendering.checkpoints import VERSION, identity
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.workers import Executor, Threads


def render_until(task_number, scene, **options):
    """Press Ctrl-C after that many tasks. Gives the result and how many tasks started."""
    counter, execute = itertools.count(1), Executor.__call__

    def counted(self, task):
        rays = execute(self, task)
        if task.log is None and next(counter) == task_number:  # scouts are never stopped
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while not self.stop[0]:
                time.sleep(0.001)
        return rays

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Executor, "__call__", counted)
        patch.setattr(workers, "POLL_SECONDS", 0.002)
        try:
            result = raytracer.render(scene, threads=1, **options)
        except raytracer.Interrupted as stop:
            result = stop.result
    return result, next(counter) - 1


@pytest.mark.parametrize(
    "options",
    [
        {"samples": 32},
        {"samples": 32, "adaptive": False},
        {"samples": 16, "sampler": "stratified"},
        {"samples": 16, "bounces": 2, "layers": "lights,depth,shadow,samples"},
        {"noise": "0.15%"},
        {"noise": "0.3%", "adaptive": False},
    ],
    ids=str,
)
def test_a_render_interrupted_anywhere_resumes_to_the_same_bits(small_scene, checkpoint, options):
    unbroken, tasks = render_until(None, small_scene, **options)
    for share in (0.01, 0.2, 0.45, 0.6, 0.75):  # an adaptive render starts with its pilot
        checkpoint.unlink(missing_ok=True)
        so_far, _ = render_until(math.ceil(share * tasks), small_scene, checkpoint=checkpoint, **options)
        assert so_far.samples < unbroken.samples and so_far.radiance.any() and np.isfinite(so_far.radiance).all()
        render_until(2, small_scene, checkpoint=checkpoint, resume=True, **options)
        resumed = raytracer.render(small_scene, checkpoint=checkpoint, resume=True, threads=2, **options)
        assert np.array_equal(resumed.radiance, unbroken.radiance) and resumed.noise == unbroken.noise
        assert all(np.array_equal(resumed.layers[name], image) for name, image in unbroken.layers.items())


@pytest.mark.parametrize("options", [{"samples": 64, "layers": "lights"}, {"noise": "1%", "samples": 128}], ids=str)
def test_so_does_one_that_is_interrupted_among_its_paths_from_the_lights(checkpoint, options, monkeypatch):
    scene = raytracer.load_scene(Path(__file__).with_name("stored") / "lens.yaml")
    scene = scene.changed({"image.width": 48, "image.height": 36})
    unbroken = raytracer.render(scene, **options)
    add = LightImage.add
    for batch in (1, 2, 5):
        counter = itertools.count(1)

        def interrupted(image, splats, batch=batch, counter=counter):
            add(image, splats)
            if next(counter) == batch:
                signal.raise_signal(signal.SIGINT)

        checkpoint.unlink(missing_ok=True)
        monkeypatch.setattr(LightImage, "add", interrupted)
        with pytest.raises(raytracer.Interrupted):
            raytracer.render(scene, checkpoint=checkpoint, **options)
        resumed = raytracer.render(scene, checkpoint=checkpoint, resume=True, threads=1, **options)
        assert np.array_equal(resumed.radiance, unbroken.radiance) and resumed.noise == unbroken.noise
        assert all(np.array_equal(resumed.layers[name], image) for name, image in unbroken.layers.items())


@pytest.mark.parametrize("bounces", [0, 1])
def test_the_twin_repeats_no_sample_from_stage_to_stage_or_after_a_resume(
    small_scene, checkpoint, monkeypatch, bounces
):
    taken, execute = [], Executor.__call__

    def counted(self, task):
        before = task.records["count"].sum()
        counts = execute(self, task)
        taken.append((task.records["count"].sum() - before) * task.is_twin)
        return counts

    monkeypatch.setattr(Executor, "__call__", counted)
    options = {"noise": "0.01%", "adaptive": False, "bounces": bounces, "checkpoint": checkpoint}
    scene = small_scene.changed({"image.width": 12, "image.height": 9})
    raytracer.render(scene, samples=256, **options)  # its twin is asked at 16 and at 128
    raytracer.render(scene, samples=512, resume=True, **options)
    assert sum(taken) == 256 * 12 * 9


def test_a_resumed_render_keeps_the_tame_classes_of_its_checkpoint(checkpoint):
    """Without any, the paths from the lights carry what the solver would."""
    scene = raytracer.load_scene(LENS, MIRROR)
    raytracer.render(scene, samples=2, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        entries = dict(stored)
    assert entries["tame"].size and not entries["light_halves"].any()
    with checkpoint.open("wb") as file:
        np.savez(file, **entries | {"tame": np.zeros(0, np.int64)})
    raytracer.render(scene, samples=256, checkpoint=checkpoint, resume=True)
    with np.load(checkpoint) as stored:
        assert not stored["tame"].size and stored["light_halves"].any()


def test_an_early_interrupt_of_a_long_render_leaves_a_whole_picture(small_scene, checkpoint, monkeypatch):
    monkeypatch.setattr(schedule, "_FIRST_PASS_WORK", 2**13)
    run = Threads.run

    def one_pass(self, tasks, should_pause):
        run(self, tasks, should_pause)
        raise KeyboardInterrupt

    monkeypatch.setattr(Threads, "run", one_pass)
    with pytest.raises(raytracer.Interrupted) as stop:
        raytracer.render(small_scene, samples=4096, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        assert stored["pilot_count"].max() <= 4 and stop.value.result.radiance.all()


@pytest.mark.parametrize("adaptive", [True, False])
def test_resuming_adds_samples_to_a_finished_render(small_scene, checkpoint, adaptive):
    options = {"checkpoint": checkpoint, "adaptive": adaptive}
    first = raytracer.render(small_scene, samples=8, **options)
    again, tasks = render_until(None, small_scene, samples=8, resume=True, **options)
    assert tasks == 0 and np.array_equal(again.radiance, first.radiance)
    brighter = small_scene.changed({"image.exposure": 1})
    more = raytracer.render(brighter, samples=64, resume=True, **options)
    assert more.samples == pytest.approx(64, rel=0.05) and more.noise < first.noise / 2
    if not adaptive:
        assert np.array_equal(more.radiance, raytracer.render(small_scene, samples=64, adaptive=False).radiance)


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        ({"lights.key.intensity": 36}, {}),
        ({"image.width": 30, "image.height": 40}, {}),
        ({}, {"seed": 1}),
        ({}, {"bounces": 1}),
        ({}, {"layers": "depth"}),
    ],
)
def test_the_checkpoint_of_another_render_is_refused_and_left_alone(small_scene, checkpoint, changes, options):
    raytracer.render(small_scene, samples=2, checkpoint=checkpoint)
    saved = checkpoint.read_bytes()
    with pytest.raises(raytracer.InputError, match=r"another scene|other `--layers`"):
        raytracer.render(small_scene.changed(changes), samples=4, checkpoint=checkpoint, resume=True, **options)
    assert checkpoint.read_bytes() == saved


def test_a_damaged_checkpoint_is_refused_and_left_alone(small_scene, checkpoint):
    scene = small_scene.changed({"image.width": 4, "image.height": 3})  # so that most damage falls on the headers
    expected = raytracer.render(scene, samples=2, checkpoint=checkpoint).radiance
    whole, chance, refused = checkpoint.read_bytes(), random.Random(0), 0
    for trial in range(300):
        at = chance.randrange(len(whole)) if trial else 0
        damaged = whole[:at] + (bytes([whole[at] ^ 1 << trial % 8]) + whole[at + 1 :] if trial % 10 else b"")
        checkpoint.write_bytes(damaged)
        try:
            result = raytracer.render(scene, samples=2, checkpoint=checkpoint, resume=True)
        except raytracer.InputError as error:
            assert "is damaged" in str(error) and "\n" not in str(error) and checkpoint.read_bytes() == damaged
            refused += 1
        else:  # a byte that means nothing, such as one of a date
            assert np.array_equal(result.radiance, expected)
    assert refused > 150


@pytest.mark.parametrize(
    ("entry", "value", "cause"), [("version", VERSION + 1, "upgrade"), ("samples", np.nan, "impossible")]
)
def test_a_newer_or_impossible_checkpoint_is_refused(small_scene, checkpoint, entry, value, cause):
    raytracer.render(small_scene, samples=2, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        entries = dict(stored) | {entry: value}
    with checkpoint.open("wb") as file:
        np.savez(file, **entries)
    with pytest.raises(raytracer.InputError, match=cause):
        raytracer.render(small_scene, samples=2, checkpoint=checkpoint, resume=True)


def names_beside(checkpoint):
    return sorted(path.name for path in checkpoint.parent.iterdir())


@pytest.mark.parametrize("last_task", [None, 20], ids=["finished", "unfinished"])
def test_a_checkpoint_is_replaced_only_by_more_work(small_scene, checkpoint, caplog, last_task):
    render_until(last_task, small_scene, samples=32, checkpoint=checkpoint)
    saved = checkpoint.read_bytes()
    raytracer.render(small_scene, samples=2, checkpoint=checkpoint)
    render_until(2, small_scene, samples=64, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == saved and "holds more of this render" in caplog.text
    raytracer.render(small_scene, samples=64, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        assert stored["samples"] == 64
    assert names_beside(checkpoint) == ["a.checkpoint"]


@pytest.mark.parametrize(("other", "is_damaged"), [({"seed": 1}, False), ({"layers": "depth"}, False), ({}, True)])
def test_any_other_checkpoint_is_set_aside(small_scene, checkpoint, caplog, other, is_damaged):
    raytracer.render(small_scene, samples=4, checkpoint=checkpoint, **other)
    saved = bytearray(checkpoint.read_bytes())
    saved[saved.index(b"pixel_total") + 1000] ^= is_damaged
    checkpoint.write_bytes(saved)
    for _ in range(2):
        raytracer.render(small_scene, samples=2, checkpoint=checkpoint)
    assert names_beside(checkpoint) == ["a.1.checkpoint", "a.checkpoint"]
    assert checkpoint.with_name("a.1.checkpoint").read_bytes() == saved
    assert f"a.1.checkpoint ({len(saved) / 1000:.1f} kB)" in caplog.text


def test_so_is_one_that_another_process_saves_meanwhile(small_scene, checkpoint, monkeypatch):
    raytracer.render(small_scene, samples=2, checkpoint=checkpoint)
    run = schedule.Schedule.run

    def run_beside_another(self):
        monkeypatch.undo()
        run(self)
        checkpoint.write_bytes(b"another's")

    monkeypatch.setattr(schedule.Schedule, "run", run_beside_another)
    raytracer.render(small_scene, samples=4, checkpoint=checkpoint, resume=True)
    assert checkpoint.with_name("a.1.checkpoint").read_bytes() == b"another's"


@pytest.mark.parametrize(("cheap_seconds", "kept"), [(np.inf, [1, 3, 6, 7, 8]), (0, range(1, 9))])
def test_many_edits_keep_the_newest_the_largest_the_costly_and_the_users_own(
    small_scene, checkpoint, monkeypatch, cheap_seconds, kept
):
    monkeypatch.setattr(checkpoint_files, "CHEAP_SECONDS", cheap_seconds)
    raytracer.render(small_scene, samples=1, checkpoint=checkpoint.with_name("a.1.checkpoint"))
    for seed in range(2, 10):
        raytracer.render(small_scene, samples=8 if seed == 3 else 1, seed=seed, checkpoint=checkpoint)
    assert names_beside(checkpoint) == [*(f"a.{number}.checkpoint" for number in kept), "a.checkpoint"]
    again = raytracer.render(small_scene, samples=1, seed=3, checkpoint=checkpoint.with_stem("a.3"), resume=True)
    assert again.samples > 7


def test_a_large_checkpoint_is_named_with_its_size(small_scene, checkpoint, monkeypatch, caplog):
    raytracer.render(small_scene, samples=1, checkpoint=checkpoint)
    assert not caplog.text
    monkeypatch.setattr(checkpoints, "LARGE_BYTES", 100_000)
    raytracer.render(small_scene, samples=1, checkpoint=checkpoint)
    assert f"{checkpoint} ({checkpoint.stat().st_size / 1000:.1f} kB)" in caplog.text


def identity_of(path):
    scene = raytracer.load_scene(path)
    return identity(scene, scene.settings())


def test_identity_is_the_same_after_rendering_and_in_another_process_and_folder(tmp_path):
    scene = raytracer.load_scene(write_specimen(tmp_path / "here"))
    raytracer.render(scene, samples=2)
    code = (
        "import sys, raytracer; from raytracer.rendering.checkpoints import identity\n"
        "scene = raytracer.load_scene(sys.argv[1]); print(identity(scene, scene.settings()))"
    )
    words = [sys.executable, "-c", code, write_specimen(tmp_path / "there")]
    other = subprocess.check_output(words, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert other.strip() == identity(scene, scene.settings())


def test_identity_changes_with_every_file(tmp_path):
    path = write_specimen(tmp_path)
    pixels = np.array(Image.open(tmp_path / "wood.png"))
    edits = [
        lambda: None,
        lambda: (tmp_path / "wedge.obj").write_text(WEDGE.replace("v 0 0 1", "v 0 0 1.001")),
        lambda: Image.fromarray(pixels.reshape(4, 2, 3)).save(tmp_path / "wood.png"),
        lambda: Image.fromarray(pixels ^ 1).save(tmp_path / "wood.png"),
        lambda: write_table(tmp_path / "paint.npz", 0.51),
        lambda: (tmp_path / "lamp.ies").write_text(LAMP.replace("100 60", "100 61")),
    ]
    seen = set()
    for edit in edits:
        edit()
        seen.add(identity_of(path))
    assert len(seen) == len(edits)
