"""Signals at seeded steps of Python, which is wherever a real one can land."""

import itertools
import random
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

import raytracer
from raytracer.rendering import images, schedule

LENS = Path(__file__).with_name("stored") / "lens.yaml"
MIRROR = {  # changes to it, after which the solver finds every chain
    "lights": [{"type": "point", "position": [0, 1, 0]}],
    "objects": [
        {"type": "plane"},
        {"type": "plane", "position": [0, 0, -1], "normal": [0, 0, 1], "material": {"type": "mirror"}},
    ],
}


@contextmanager
def signals_at(monkeypatch, steps, sent=(signal.SIGINT, signal.SIGINT)):
    """Steps are the main thread's calls and returns, from the start of sampling. Yields a count of them."""
    counter = itertools.count()
    due = dict(zip(steps, sent, strict=False))

    def step(*_):
        if number := due.get(next(counter)):
            signal.raise_signal(number)

    def run(self):
        sys.setprofile(step)
        schedule.Schedule.run(self)

    monkeypatch.setattr(images, "Schedule", type("Signalled", (schedule.Schedule,), {"run": run}))
    try:
        yield counter
    finally:
        sys.setprofile(None)
        monkeypatch.setattr(images, "Schedule", schedule.Schedule)


def check_two_signals(monkeypatch, scene, checkpoint, seeds, **options):
    def render(**more):
        return raytracer.render(scene, layers="lights,depth,shadow,samples", threads=2, **options | more)

    unbroken = render(cluster=None)
    with signals_at(monkeypatch, []) as counter:  # only now, since a first render has steps that later ones lack
        render(cluster=None)
        step_count = next(counter)
    unfinished = 0
    for seed in seeds:
        chance = random.Random(seed)
        first = chance.randrange(int(0.8 * step_count))
        second = first + round(3000 ** chance.random())
        checkpoint.unlink(missing_ok=True)
        sent = chance.choices([signal.SIGINT, signal.SIGTERM], k=2)
        with suppress(KeyboardInterrupt), signals_at(monkeypatch, [first, second], sent):
            render(checkpoint=checkpoint)
        with np.load(checkpoint) as stored:
            unfinished += not stored["finished"]
        resumed = render(checkpoint=checkpoint, resume=True, cluster=None)
        assert np.array_equal(resumed.radiance, unbroken.radiance) and resumed.noise == unbroken.noise, seed
        assert all(np.array_equal(resumed.layers[name], image) for name, image in unbroken.layers.items()), seed
    assert unfinished >= len(seeds) / 2
    assert [path.name for path in checkpoint.parent.iterdir()] == [checkpoint.name]
