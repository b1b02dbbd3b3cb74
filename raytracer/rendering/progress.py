"""A progress bar over a film."""

import time
from typing import Any

from raytracer.rendering.film import Film
from raytracer.rendering.schedule import Aim

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


class Progress:
    """Shows the current stage, since a render to a noise level does not know its total."""

    def __init__(self, name: str, film: Film, aim: Aim, wanted: bool) -> None:
        self.name = name
        self.film = film
        self.aim = aim
        self.wanted = wanted
        self.started = time.monotonic()
        self.bar: Any = None
        self.stage = ""

    def update(self) -> None:
        if not self.wanted:
            return
        film = self.film
        stride = len(self.film.pixels) // 8192 | 1
        some = (film.pilots if film.is_piloting else film.pixels)[::stride]
        cost = 1 if film.is_piloting else 8.0 + some["light_samples"]
        share = (some["count"] * cost).sum() / max((some["goal"] * cost).sum(), 1)
        stage = f"{self.name}, {'pilot' if film.is_piloting else f'{film.samples:.0f} samples'}"
        if self.aim.seconds:
            stage = self.name
            share = (time.monotonic() - self.started) / self.aim.seconds
        if stage != self.stage:
            from tqdm.auto import tqdm

            self.close()
            self.stage = stage
            self.bar = tqdm(
                desc=stage, total=1000, initial=int(1000 * share), bar_format=_FORMAT, leave=False, disable=None
            )
        self.bar.update(int(1000 * min(share, 1)) - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
