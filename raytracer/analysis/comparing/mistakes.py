"""A usual mistake, by name."""

from typing import NamedTuple


class Mistake(NamedTuple):
    name: str  # for scripts
    text: str

    def __str__(self) -> str:
        return self.text
