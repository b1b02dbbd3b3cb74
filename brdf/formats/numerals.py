"""Numbers as each country writes them. Where 12,345 could be twelve or twelve thousand, nothing is guessed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from brdf.errors import LineError

_GAPS = "'’\u00a0\u202f"  # between thousands
_GROUPED = rf"[1-9]\d{{0,2}}((,\d{{3}})+(\.\d*)?|(\.\d{{3}})+(,\d*)?|([{_GAPS}]\d{{3}})+([.,]\d*)?)"
_NUMBER = re.compile(rf"[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+−]?\d+)?|{_GROUPED}|nan|inf)\s*%?", re.IGNORECASE)
_DOUBTFUL = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_OTHER_MARK = {".": ",", ",": "."}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """That of the first number which leaves no doubt about it."""
    return next(filter(None, map(_certain_mark, cells)), None)


def _certain_mark(cell: str) -> str | None:
    marks = re.findall("[.,]", cell)
    if not marks or not is_number(cell) or _DOUBTFUL.fullmatch(cell.strip()):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else _OTHER_MARK[marks[-1]]


def to_numbers(cells: list[str], lines: Sequence[int], name: str, usual_mark: str | None = None) -> np.ndarray:
    """Finite numbers, which may be percentages. `usual_mark` is the decimal mark that the rest of a sheet suggests."""
    numbers = None
    if usual_mark != ",":
        with suppress(ValueError):
            numbers = np.array(cells, float)
    if numbers is None:
        texts = [checked_numeral(cell, line, name) for cell, line in zip(cells, lines, strict=True)]
        mark = _column_mark(texts, lines, name, usual_mark)
        plain = str.maketrans(f"{mark}−", ".-", f"{_OTHER_MARK[mark]}{_GAPS}%")
        numbers = np.array([float(text.translate(plain)) / (100 if text.endswith("%") else 1) for text in texts])
    for i in np.flatnonzero(~np.isfinite(numbers))[:1]:
        cause = f"{name} is {cells[i].strip()[:40]}, which is not a finite number"
        raise LineError(lines[i], f"{cause}; leave out rows that were not measured")
    return numbers


def checked_numeral(cell: str, line: int, name: str) -> str:
    text = cell.strip()
    if not is_number(text):
        raise LineError(line, f"{name} is {text[:40]!r}, which is not a number" if text else f"{name} is empty")
    return text


def _column_mark(texts: list[str], lines: Sequence[int], name: str, usual_mark: str | None) -> str:
    certain = decimal_mark(texts)
    # An instrument writes its decimals in every cell, whereas only some cells would have thousands.
    has_fixed_points = all("." in text for text in texts)
    fallback = "," if any("," in text for text in texts) else "."
    mark = certain or ("." if has_fixed_points else usual_mark or fallback)
    strangers = [i for i, text in enumerate(texts) if _OTHER_MARK[mark] in text]
    proofs = {_certain_mark(texts[i]) for i in strangers}
    if not strangers or proofs - {None} == {mark}:
        return mark
    first = next((i for i in strangers if _certain_mark(texts[i]) == _OTHER_MARK[mark]), strangers[0])
    text = texts[first][:40]
    if certain:
        raise LineError(lines[first], f"{name} mixes decimal points with commas, so {text!r} is unclear")
    whole = text.replace(_OTHER_MARK[mark], "")
    advice = f"write {whole}, or {text}0 for the decimal, and save the file without separators of thousands"
    raise LineError(lines[first], f"{name} is {text!r}, which could be a decimal or thousands; {advice}")
