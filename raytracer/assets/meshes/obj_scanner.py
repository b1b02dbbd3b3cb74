"""A kernel that reads the lines of an OBJ file which hold numbers. It leaves all else for Python to read."""

from typing import Annotated

from rayjit.entry import entry
from rayjit.language import Byte, Double, Int32, Pointer, Struct, address, double, inline, noinline, precise, view

POSITIONS, UVS, NORMALS, COLOURS = range(4)
ABSENT = -1  # a corner with no texture coordinate or no normal
FINE, SHORT_ROW, BAD_CORNER, BAD_INDEX = range(4)
EXACT_POWERS = 23  # a double holds 10⁰ to 10²² exactly
MOST_ROWS = 2**31 - 1

_SPACE, _FEED, _RETURN, _HASH, _BACKSLASH, _SLASH, _PLUS, _MINUS, _POINT, _COMMA, _ZERO = b" \n\r#\\/+-.,0"
_E, _F, _G, _N, _O, _T, _V, _CAPITAL_M = b"efgnotvM"
_LOWER_CASE = 32
_MOST_DIGITS = 19  # 64 bits hold so many
_LEADING_BIT = 1 << 52  # of a double's significand


class Excerpt(Struct):
    """A piece of the text."""

    start: Int32
    end: Int32
    line: Int32
    table: Int32
    place: Int32  # of a number in its table; of a statement among the faces


class Table(Struct):
    numbers: Pointer[Double]
    count: int  # of rows
    before: int  # rows in earlier blocks
    total: int  # rows in the file
    highest: int  # of the indices that name its rows


class Scan(Struct):
    """One block of whole lines, and what it holds. Each array has room for the most that the block could hold."""

    text: Pointer[Byte]  # it ends in a line feed, with no backslash before it
    size: int
    line: int
    is_placed: bool  # the tables' `before` and `total` are known
    tens: Annotated[Pointer[Double], EXACT_POWERS]
    fives: Annotated[Pointer[int], EXACT_POWERS]
    tables: Annotated[Pointer[Table], 4]
    coloured: Pointer[Int32]  # the vertex of each colour
    corners: Pointer[Int32]  # a row of each of the first three tables
    corner_count: int
    sizes: Pointer[Int32]
    face_count: int
    last_face_line: int
    counts_back: bool  # some index is negative, and so means nothing until the block is placed
    odd_numbers: Pointer[Excerpt]  # those that are not plain decimals
    odd_count: int
    statements: Pointer[Excerpt]
    statement_count: int
    fault: int
    culprit: Excerpt


class _Bits(Struct):
    value: int


@inline
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _ZERO + 9


@inline
def _ends_line(byte: int) -> bool:
    return byte == _FEED or byte == _RETURN


@inline
def _ends_word(byte: int) -> bool:
    return byte <= _SPACE or byte == _HASH or byte == _BACKSLASH


@inline
def _next_line(scan: Scan, at: int) -> int:
    """Step over the line's end that stands at `at`."""
    scan.line += 1
    return at + 2 if scan.text[at] == _RETURN and scan.text[at + 1] == _FEED else at + 1


@noinline
def _past_continuation(scan: Scan, backslash: int) -> int:
    """The next line's start, if this backslash is last on its own line."""
    at = backslash + 1
    while scan.text[at] <= _SPACE and not _ends_line(scan.text[at]):
        at += 1
    return _next_line(scan, at) if _ends_line(scan.text[at]) else backslash


@inline
def _next_word(scan: Scan, text: Pointer[Byte], at: int) -> int:
    """Where the statement's next word starts. With none left, where its remark starts or its line ends."""
    while True:
        byte = text[at]
        if byte == _BACKSLASH:
            past = _past_continuation(scan, at)
            if past == at:
                return at
            at = past
        elif byte > _SPACE or _ends_line(byte):
            return at
        else:
            at += 1


@inline
def _is_word(byte: int) -> bool:
    return byte > _SPACE and byte != _HASH


@noinline
def _note(scan: Scan, excerpt: Excerpt, start: int, table: int, place: int) -> int:
    """Fill in the word at `start`, and return its end."""
    end = start + 1
    while not _ends_word(scan.text[end]):
        end += 1
    excerpt.start = start
    excerpt.end = end
    excerpt.line = scan.line
    excerpt.table = table
    excerpt.place = place
    return end


@inline
def _digits(text: Pointer[Byte], at: int, value: int) -> tuple[int, int]:
    """Append the digits at `at` to `value`, which may wrap. Returns their end too."""
    while _is_digit(text[at]):
        value = value * 10 + text[at] - _ZERO
        at += 1
    return value, at


@inline
def _past_sign(text: Pointer[Byte], at: int) -> int:
    return at + 1 if text[at] == _MINUS or text[at] == _PLUS else at


@noinline
@precise
def _divide_exactly(scan: Scan, whole: int, places: int, result: Pointer[Double]) -> bool:
    """Round whole / 10^places rightly, for an unsigned `whole` that no double holds. It fails in rare cases.

    An estimate is off by a few steps at most. Its remainder is therefore small, and integers that wrap still give it.
    """
    result[0] = (double(whole) + (2.0**64 if whole < 0 else 0.0)) / scan.tens[places]
    bits = view(_Bits, address(result))
    significand = bits.value & _LEADING_BIT - 1 | _LEADING_BIT
    shift = 1075 - (bits.value >> 52) - places
    if not (0 <= shift < 64 and _LEADING_BIT + 4 < significand < 2 * _LEADING_BIT - 4):
        return False
    divisor = scan.fives[places]
    remainder = (whole << shift) - significand * divisor
    bits.value += (2 * remainder + divisor) // (2 * divisor)
    return True


@inline
@precise
def _read_decimal(scan: Scan, text: Pointer[Byte], start: int, result: Pointer[Double]) -> int:
    """Returns the number's end, or `start` if this cannot give the very double that is nearest to it."""
    first = _past_sign(text, start)
    whole, at = _digits(text, first, 0)
    count = at - first
    places = 0
    if text[at] == _POINT or text[at] == _COMMA:
        whole, end = _digits(text, at + 1, whole)
        places = end - at - 1
        count += places
        at = end
    if count == 0:
        return start
    while count > _MOST_DIGITS and (text[first] == _ZERO or not _is_digit(text[first])):
        count -= 1 if text[first] == _ZERO else 0
        first += 1
    if text[at] | _LOWER_CASE == _E:
        first = _past_sign(text, at + 1)
        exponent, at = _digits(text, first, 0)
        if not 0 < at - first < 4:
            return start
        places += exponent if text[first - 1] == _MINUS else -exponent
    if count > _MOST_DIGITS or abs(places) >= EXACT_POWERS or not _ends_word(text[at]):
        return start
    if 0 <= whole <= 2 * _LEADING_BIT:  # one operation on exact operands rounds rightly (Clinger 1990)
        result[0] = double(whole) / scan.tens[places] if places >= 0 else double(whole) * scan.tens[-places]
    elif places < 0 or not _divide_exactly(scan, whole, places, result):
        return start
    result[0] = -result[0] if text[start] == _MINUS else result[0]
    return at


@inline
@precise
def _read_row(scan: Scan, text: Pointer[Byte], start: int, kind: int) -> int:
    """Every row is three numbers wide. A vertex's fourth to sixth are a row of colour."""
    at = _next_word(scan, text, start)
    count = 0
    odd_count = scan.odd_count
    while _is_word(text[at]) and count < (6 if kind == POSITIONS else 3):
        which = kind if count < 3 else COLOURS
        place = 3 * scan.tables[which].count + (count if count < 3 else count - 3)
        end = _read_decimal(scan, text, at, scan.tables[which].numbers + place)
        if end == at:
            end = _note(scan, scan.odd_numbers[scan.odd_count], at, which, place)
            scan.odd_count += 1
        count += 1
        odd_count = scan.odd_count if count <= 3 or count == 6 else odd_count
        at = _next_word(scan, text, end)
    scan.odd_count = odd_count  # a weight, or half a colour, is not used
    table = scan.tables[kind]
    if count < (1 if kind == UVS else 3):
        scan.fault = SHORT_ROW
        _note(scan, scan.culprit, start - 1, kind, count)
    elif count == 1:
        table.numbers[3 * table.count + 1] = 0.0
    elif count == 6:
        scan.coloured[scan.tables[COLOURS].count] = table.count
        scan.tables[COLOURS].count += 1
    table.count += 1
    return at


@inline
def _row_named(scan: Scan, table: Table, index: int) -> int:
    """Indices count from 1, or, when negative, back from the face's own line. A wrong one gives less than 0."""
    if index < 0:
        scan.counts_back = True
        return table.before + table.count + index
    table.highest = max(table.highest, index)
    return index - 1 if index <= table.total else ABSENT


@inline
def _read_corner(scan: Scan, text: Pointer[Byte], start: int, rows: Pointer[Int32]) -> int:
    rows[UVS] = rows[NORMALS] = ABSENT
    at = start
    for kind in range(3):
        first = _past_sign(text, at)
        size, end = _digits(text, first, 0)
        if (end == first and first > at) or not (text[end] == _SLASH or _ends_word(text[end])):
            break
        size = size if end - first < _MOST_DIGITS else MOST_ROWS + 1
        # Some exporters number texture coordinates or normals that they never write.
        if kind == POSITIONS or (size != 0 and scan.tables[kind].total != 0):
            row = _row_named(scan, scan.tables[kind], -size if text[at] == _MINUS else size)
            rows[kind] = row
            if row < 0 and (scan.is_placed or size == 0):
                scan.fault = BAD_INDEX
                _note(scan, scan.culprit, start, kind, 0)
        if text[end] != _SLASH:
            return end
        at = end + 1
    scan.fault = BAD_CORNER
    return _note(scan, scan.culprit, start, 0, 0)


@inline
def _read_face(scan: Scan, text: Pointer[Byte], start: int) -> int:
    scan.last_face_line = scan.line
    at = _next_word(scan, text, start)
    count = scan.corner_count
    while _is_word(text[at]) and scan.fault == FINE:
        at = _next_word(scan, text, _read_corner(scan, text, at, scan.corners + 3 * count))
        count += 1
    scan.sizes[scan.face_count] = count - scan.corner_count
    scan.face_count += 1
    scan.corner_count = count
    return at


@inline
def _statement_end(scan: Scan, text: Pointer[Byte], at: int) -> int:
    """A backslash in a remark continues nothing."""
    has_remark = False
    while not _ends_line(text[at]):
        has_remark |= text[at] == _HASH
        at = at + 1 if has_remark or text[at] != _BACKSLASH else max(_past_continuation(scan, at), at + 1)
    return at


@inline
def _may_matter(first: int, second: int) -> bool:
    """By its first two bytes. The names of groups and objects do not, nor any remark but ZBrush's `#MRGB`."""
    if first == _HASH:
        return second == _CAPITAL_M
    return first > _SPACE and not ((first == _G) | (first == _O) and second <= _SPACE)


@entry
def scan_obj(scan: Scan) -> None:
    """It stops at the first fault."""
    text = scan.text
    at = 0
    while at < scan.size and scan.fault == FINE:
        at = _next_word(scan, text, at)
        first = text[at]
        second = text[at + 1] if first > _SPACE else 0
        if first == _F and second <= _SPACE:
            at = _read_face(scan, text, at + 1)
        elif first == _V and (second <= _SPACE or ((second == _T) | (second == _N) and text[at + 2] <= _SPACE)):
            kind = POSITIONS if second <= _SPACE else UVS if second == _T else NORMALS
            at = _read_row(scan, text, at + (1 if kind == POSITIONS else 2), kind)
        elif _may_matter(first, second):
            statement = scan.statements[scan.statement_count]
            scan.statement_count += 1
            _note(scan, statement, at, 0, scan.face_count)
            at = statement.end = _statement_end(scan, text, at)
        at = _next_line(scan, _statement_end(scan, text, at))
