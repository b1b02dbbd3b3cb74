"""A render that signals stop, however many and whenever they come, loses nothing."""

import signal
import sys
import threading

import numpy as np
import pytest
from rendering.signals import LENS, check_two_signals, signals_at

import raytracer
from raytracer.cli import main
from raytracer.rendering.interrupts import deliver_interrupts, held_interrupts


@pytest.mark.parametrize(
    ("has_lens", "options", "seeds"),
    [
        (False, {"samples": 8, "bounces": 1}, range(20)),
        (False, {"noise": "0.01%", "samples": 32}, range(20, 35)),  # with a twin
        (True, {"noise": "0.01%", "samples": 32}, range(35, 50)),  # and with paths from the lights
    ],
)
def test_two_signals_anywhere_leave_a_checkpoint_that_resumes_to_the_same_bits(
    small_scene, checkpoint, monkeypatch, has_lens, options, seeds
):
    scene = raytracer.load_scene(LENS) if has_lens else small_scene.changed({"image.width": 16, "image.height": 12})
    check_two_signals(monkeypatch, scene, checkpoint, seeds, **options)


@pytest.mark.parametrize("gap", [1, 30, 1000, 3000, 5000])
def test_the_command_saves_every_picture_after_two(tmp_path, monkeypatch, gap):
    words = ["render", str(LENS.with_name("ball.yaml")), "--samples", "4", "--layers", "depth", "-q"]
    with signals_at(monkeypatch, [200, 200 + gap]):
        assert main([*words, "-o", str(tmp_path / "a.png"), "-o", str(tmp_path / "a.npy")]) == 130
    names = {"a.checkpoint", "a.png", "a.depth.png", "a.npy", "a.depth.npy"}
    assert {path.name for path in tmp_path.iterdir()} == names


def test_a_program_that_exits_on_a_signal_keeps_its_checkpoint(small_scene, checkpoint, monkeypatch):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    with pytest.raises(SystemExit), signals_at(monkeypatch, [200], [signal.SIGTERM]):
        raytracer.render(small_scene, samples=4, checkpoint=checkpoint, keep_after=np.inf)
    assert checkpoint.exists()


def test_a_handler_that_only_listens_lets_the_render_finish(small_scene, monkeypatch):
    heard = []
    signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    with signals_at(monkeypatch, [200]):
        result = raytracer.render(small_scene, samples=4)
    assert heard == [signal.SIGINT]
    assert np.array_equal(result.radiance, raytracer.render(small_scene, samples=4).radiance)


def test_a_held_interrupt_arrives_after_the_outer_block_and_on_no_other_thread():
    steps = []
    with pytest.raises(KeyboardInterrupt), held_interrupts():
        with held_interrupts():
            signal.raise_signal(signal.SIGINT)
        other = threading.Thread(target=lambda: steps.append(deliver_interrupts()))
        other.start()
        other.join()
        steps.append("finished")
    assert steps == [None, "finished"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
