"""Checked access to glTF's JSON, so that an error can name the key at fault."""

from typing import Any

from raytracer.assets.meshes.numbers import LARGEST
from raytracer.assets.reading import BadFile, quoted


class Entry:
    """A JSON object, and where it stands in the file."""

    def __init__(self, content: Any, place: str = "", root: "Entry | None" = None) -> None:
        if not isinstance(content, dict):
            raise BadFile(f"{place or 'the top level'}: must be a JSON object")
        self.content = content
        self.place = place
        self.root = root or self

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def error(self, key: str, cause: str) -> BadFile:
        return BadFile(f"{self._place_of(key)}: {cause}")

    def text(self, key: str, default: str | None = None) -> str:
        return self._typed(key, default, str, "text")

    def items(self, key: str) -> list[Any]:
        return self._typed(key, [], list, "a list")

    def whole(self, key: str, default: int | None = None) -> int:
        value = self.number(key, default)
        if value < 0 or value % 1 or value > 2**53:
            raise self.error(key, f"{value:g} is not a possible count or index")
        return int(value)

    def number(self, key: str, default: float | None = None) -> float:
        value = self._typed(key, default, (int, float), "a number")
        if not _is_number(value):
            raise self.error(key, "must be a finite number")
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        values = self._typed(key, list(default), list, "a list")
        if len(values) != len(default) or not all(map(_is_number, values)):
            raise self.error(key, f"must be {len(default)} finite numbers")
        return tuple(map(float, values))

    def child(self, key: str) -> "Entry":
        """Empty where the key is absent."""
        return Entry(self.content.get(key, {}), self._place_of(key), self.root)

    def children(self, key: str) -> list["Entry"]:
        return [self.at(key, index) for index in range(len(self.items(key)))]

    def extension(self, name: str) -> "Entry":
        return self.child("extensions").child(name)

    def at(self, key: str, index: Any, named_by: str = "") -> "Entry":
        """One object of the list under `key`."""
        items = self.items(key)
        if not _is_number(index) or index % 1 or not 0 <= index < len(items):
            shown = index if _is_number(index) else quoted(str(index))
            raise BadFile(f"{named_by or key}: names {key}[{shown}], but the file has {len(items)}")
        return Entry(items[int(index)], f"{self._place_of(key)}[{int(index)}]", self.root)

    def follow(self, key: str, collection: str) -> "Entry":
        """The object of a top-level list that `key` gives the index of."""
        return self.root.at(collection, self.whole(key), self._place_of(key))

    def indices(self, key: str, collection: str) -> list[int]:
        """A list of indices into a top-level list."""
        count = len(self.root.items(collection))
        for index in self.items(key):
            if type(index) is not int or not 0 <= index < count:
                self.root.at(collection, index, self._place_of(key))  # refuses all but the likes of 1.0
        return list(map(int, self.items(key)))

    def _place_of(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def _typed(self, key: str, default: Any, kind: type | tuple[type, ...], wanted: str) -> Any:
        value = self.content.get(key, default)
        if not isinstance(value, kind):
            raise self.error(key, f"must be {wanted}" if key in self else "is missing")
        return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and -LARGEST <= value <= LARGEST
