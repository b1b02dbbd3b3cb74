"""Word mistakes as `FILE:LINE: key: cause`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from raytracer.assets.reading import printable
from raytracer.errors import SceneError
from raytracer.scene.values import LARGEST, Mistake, TextLine, fold, shown, suggestion

MOST_SHOWN = 50
_EXPECTED = {
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text",
    "tuple_type": "a list",
    "dict_type": "a mapping of names to values",
    "model_type": "a mapping of keys to values",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "{ge:g} or more",
    "less_than": "less than {lt:g}",
    "less_than_equal": "within the limit of {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


def mistakes_in(error: ValidationError) -> Iterator[Mistake]:
    faults = error.errors(include_url=False)
    failed_inside = {fault["loc"][:-1] for fault in faults}
    unknown = [fault for fault in faults if fault["type"] == "extra_forbidden"][:MOST_SHOWN]
    misspelt = {(each["loc"][:-1], suggestion(each["loc"][-1], each["input"].known)) for each in unknown}
    for fault in faults:
        keys = [key for key in fault["loc"] if not re.fullmatch(r"<\w+>|\[key\]", str(key))]
        kind = fault["type"]
        value = fault["input"]
        context = fault.get("ctx", {})
        if kind == "value_error":
            yield Mistake(str(context["error"]), *keys, *getattr(context["error"], "keys", ()))
        elif kind == "extra_forbidden":
            yield Mistake(f"unknown key; {suggestion(keys[-1], value.known)}", *keys)
        elif kind == "missing":
            if (fault["loc"][:-1], f"did you mean `{keys[-1]}`?") not in misspelt:
                yield Mistake("is missing", *keys)
        elif kind == "literal_error":
            choices = [choice.strip("'") for choice in re.split(", | or ", context["expected"])]
            yield Mistake(f"cannot be {shown(value)}; {suggestion(value, choices)}", *keys)
        elif kind == "too_short" and fault["loc"] in failed_inside:
            continue  # short only because an item failed, which has its own line
        elif kind in _EXPECTED:
            yield Mistake(f"must be {_expected(kind, value, context)}, not {shown(value)}{_hint(value)}", *keys)
        else:
            yield Mistake(fault["msg"].lower(), *keys)


def _expected(kind: str, value: Any, context: dict[str, Any]) -> str:
    if isinstance(value, float) and not abs(value) <= LARGEST:
        return f"a finite number, within ±{LARGEST:g}"
    return _EXPECTED[kind].format(**context)


def _hint(value: Any) -> str:
    if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value):
        return "; write decimals with a point"
    if isinstance(value, str) and re.fullmatch(r"-?\d+\.?\d*", value):
        return "; leave out the quotes"
    return "; its minus sign must be a plain -" if isinstance(value, str) and value.startswith(("−", "–")) else ""


def located(mistake: Mistake, data: Any, source: str) -> str:
    """Follow the mistake's keys through `data` for as long as they exist, to find its line."""
    place = source
    path = ""
    for key in mistake.keys:
        if isinstance(key, TextLine):
            place = (
                f"{source}:{data.first_line + key - 1}" if hasattr(data, "first_line") and "(as" not in place else place
            )
            continue
        path += f"[{key}]" if isinstance(key, int) and not isinstance(data, dict) else f".{key}"
        if isinstance(data, dict) and key not in data:
            key = next((each for each in data if str(fold(each)) == str(key).lower()), key)
        present = key in data if isinstance(data, dict) else isinstance(data, list) and key in range(len(data))
        if present and hasattr(data, "lines"):
            place = f"{source}:{data.lines[key]}" if key in data.lines else f"{source} (as changed)"
        data = data[key] if present else None
    return printable(": ".join(part for part in (place, path.lstrip("."), str(mistake)) if part))


def refusal(mistakes: Iterable[Mistake], data: Any, source: str) -> SceneError:
    def line_number(text: str) -> int:
        return int(found[1]) if (found := re.match(r":(\d+):", text.removeprefix(source))) else 0

    lines = sorted(dict.fromkeys(located(mistake, data, source) for mistake in mistakes), key=line_number)
    more = [f"{source}: and {len(lines) - MOST_SHOWN} more"] if len(lines) > MOST_SHOWN else []
    return SceneError("\n".join(lines[:MOST_SHOWN] + more))
