"""libyaml's events, even for YAML 1.2 that it refuses: anchors such as `&wall.red`, and JSON's surrogate pairs."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

_ANCHOR = re.compile(r"(?<![^\s\[{,])[&*][^\s,\[\]{}'\"]+")
_REFUSED_IN_ANCHOR = re.compile(r"[./+=$()~^;]|[^\x00-\x7f]")
_DISGUISED = re.compile(r"-_x([0-9a-f]{6})_-")
_BACKSLASH_OR_PAIR = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")


def events_of(text: str) -> Iterator[Any]:
    """The text is rewritten only once libyaml has refused it, and its events go on from where they had got to."""
    done = 0
    is_disguised = False
    while True:
        try:
            for event in islice(yaml.parse(text, Loader=yaml.CSafeLoader), done, None):
                done += 1
                yield _undisguised(event) if is_disguised else event
            return
        except yaml.scanner.ScannerError as error:
            before = text
            if error.context in ("while scanning an anchor", "while scanning an alias"):
                text = _ANCHOR.sub(_disguised, text)
                is_disguised = True
            elif "invalid Unicode character" in str(error.problem):
                text = _BACKSLASH_OR_PAIR.sub(_joined_pair, text)
            if text == before:
                raise


def _disguised(anchor: re.Match[str]) -> str:
    return _REFUSED_IN_ANCHOR.sub(lambda character: f"-_x{ord(character[0]):06x}_-", anchor[0])


def _undisguised(event: Any) -> Any:
    """Texts too, since the `*b.c` of a formula looks like an alias."""
    for key in ("anchor", "value"):
        if text := getattr(event, key, None):
            setattr(event, key, _DISGUISED.sub(lambda code: chr(min(int(code[1], 16), 0x10FFFF)), text))
    return event


def _joined_pair(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    character = json.loads(f'"{found[1]}"')
    return f"\\U{ord(character):08x}"
