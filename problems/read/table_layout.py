"""What a data table's first rows say: its separator, its header, and the job of each column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from problems.errors import InputError
from problems.read.table_numbers import is_missing, is_number, quoted
from problems.read.table_rows import MAX_COLUMNS, Layout, Row

LABEL_NAMES = ("label", "class", "species", "target", "group", "category", "y")
_ROW_NAMES = re.compile(r"|#|id|.*[ _.]id|index|idx|no\.?|nr\.?|row|row[ ._]?names?|obs|unnamed: ?0|\.\.\.1", re.I)
WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0*(?:e\+00)?)?", re.IGNORECASE)  # 1, 1.0 or numpy's 1.000e+00
ONE_COLUMN = Layout("\0")  # a separator that no text holds


@dataclass(frozen=True)
class Shape:
    layout: Layout
    first_line: int  # of the data
    header: list[str]  # empty where there is none
    width: int
    notes: list[str]

    def name(self, column: int) -> str:
        return (self.header[column] if self.header else "") or str(column + 1)


def is_comment(cells: Sequence[str]) -> bool:
    """A line that starts with #, unless that is a row's number or a spreadsheet's #DIV/0!."""
    return bool(re.match(r"#(?!N/A|[A-Z/0]+[!?]|\d)", cells[0]))


def _width(cells: Sequence[str]) -> int:
    return max(at for at, cell in enumerate(cells, 1) if cell)


def _fit(head: list[Row]) -> tuple[float, int]:
    """How much like a table of numbers the rows are when cut this way."""
    rows = [cells for _, cells in head if not is_comment(cells)] or [[""]]
    numbers = [sum(map(is_number, cells[:50])) for cells in rows]
    share = sum(count > 0 for count in numbers) / len(rows)
    common = Counter(map(len, rows)).most_common(1)[0]
    # Cutting 1,5;2,5 at its commas gives numbers too, but leaves cells such as 5;2 behind.
    torn = sum(bool(re.fullmatch(r"\d+\s*[;|\s]\s*\S.*|.*[;|\t]-?\d+", cell)) for row in rows for cell in row[:50])
    return round(share * common[1] / len(rows) / (1 + torn / len(rows)), 1), min(common[0], 2)


def find_shape(heads: Mapping[Layout, list[Row]]) -> Shape:
    layout = max(heads, key=lambda layout: _fit(heads[layout]))
    notes = []
    if layout.sheet and len(heads) > 1:
        notes.append(f"The workbook has several sheets; {quoted(layout.sheet)} was read.")
    head = heads[layout]
    if layout.separator == "," and _is_one_column(head):
        layout, head = ONE_COLUMN, [(line, [",".join(cells)]) for line, cells in head]
        notes.append("The file was read as one column with decimal commas.")
    body = [cells for _, cells in head if any(map(is_number, cells)) and not is_comment(cells)]
    if not body:
        raise InputError("no row holds a number; give a table with one row a case and one column a feature")
    width = Counter(map(_width, reversed(body))).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise InputError(f"{width:,} columns are more than the limit of {MAX_COLUMNS:,}; is each row one case?")
    numeric = [
        at for at in range(width) if 2 * sum(at < len(cells) and is_number(cells[at]) for cells in body) > len(body)
    ]

    def is_data(cells: list[str]) -> bool:
        found = [cells[at] for at in numeric if at < len(cells)]
        count = sum(map(is_number, found))
        return count > 0 and 2 * (count + sum(map(is_missing, found))) >= len(numeric) and not is_comment(cells)

    start = next((at for at, (_, cells) in enumerate(head) if is_data(cells)), None)
    if start is None:
        raise InputError("no column holds numbers; give a table with one row a case and one column a feature")
    # A line such as "Year,2024" above the header looks like data, but a full row of words follows it.
    for at in range(start + 1, min(start + 10, len(head) - 1)):
        cells = head[at][1]
        words = sum(not is_missing(cell) and not is_number(cell) for cell in cells)
        if words >= width and all(_width(above) < width or not is_data(above) for _, above in head[:at]):
            start = at + 1
            break
    if _is_numbered_header(head[start:], numeric):
        start += 1
    header_at, header = _header(head[:start], width, layout)
    if skipped := [line for line, _ in head[:start] if line != header_at]:
        lines = f"Line {skipped[0]} was" if len(skipped) == 1 else f"Lines {skipped[0]} to {skipped[-1]} were"
        notes.append(f"{lines} taken for a heading, not for data.")
    return Shape(layout, head[start][0], header, len(header) or width, notes)


def _is_one_column(head: list[Row]) -> bool:
    """A name, then 1,5 and 2,25: one column of decimal commas is saved with no separator at all."""
    (_, first), *rest = head
    texts = [",".join(cells) for _, cells in rest]
    numbers = all(re.fullmatch(r"-?\d+(,\d+)?", text) for text in texts)
    return len(first) == 1 and numbers and any("," in text for text in texts)


def _is_numbered_header(rows: list[Row], numeric: list[int]) -> bool:
    """Such as 400,450,500,class, or the 0,1,2 that pandas writes."""
    if len(rows) < 3:
        return False
    first, below = rows[0][1], [cells for _, cells in rows[1:]]
    for at, cell in enumerate(first):
        if cell.lower() in LABEL_NAMES and not any(cells[at : at + 1] == [cell] for cells in below):
            return cell.lower() != "y" or at in numeric
    counted = [cell for cell in first if cell]
    decimals = all(sum(not cell.lstrip("-").isdigit() for cell in cells) >= 2 for cells in below[:5])
    return len(counted) > 2 and counted == [str(n) for n in range(len(counted))] and decimals


def _header(above: list[Row], width: int, layout: Layout) -> tuple[int, list[str]]:
    best: tuple[int, list[str]] = (0, [])
    for line, cells in above:
        if cells[0].startswith("#") and (cells[0] != "#" or len(cells) > width):  # as numpy.savetxt writes it
            cells = cells[1:] if cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]]
        if not any(cells) or cells[0].startswith("sep="):
            continue
        filled = sum(map(bool, cells))
        if filled < min(2, width) or 2 * filled < width or (layout.separator == " " and len(cells) > width):
            continue
        if len(set(cells) - {""}) >= len(set(best[1]) - {""}):
            best = (line, cells)
    line, header = best
    if not header:
        return best
    if len(header) == width - 1 and not layout.sheet:  # R leaves out the heading of the row names
        return line, ["", *header]
    header = header[: _width(header)]
    return line, [" ".join(cell.split()) for cell in header] + [""] * (width - len(header))


def column_named(shape: Shape, wanted: str | int, role: str) -> int:
    """A column by its heading, in any letter case, or by its number from 1."""
    text = str(wanted).strip()
    for fold in (str, str.casefold):
        found = [at for at, name in enumerate(shape.header) if fold(name) == fold(text)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {quoted(text)}; give each its own name")
        if found and not isinstance(wanted, int):
            return found[0]
    if text.isdecimal() and len(text) < 6 and 1 <= int(text) <= shape.width:
        return int(text) - 1
    if not shape.header:
        raise InputError(f"the table has no header, so give the {role} column as a number from 1 to {shape.width}")
    near = get_close_matches(text, shape.header, 1)
    mend = f"did you mean {quoted(near[0])}?" if near else f"the columns are {', '.join(shape.header[:30])}"
    raise InputError(f"there is no {role} column {quoted(text)}; {mend}")


def holds_numbers(cells: Sequence[str]) -> bool:
    """A few words among numbers are mistakes to report, not a reason to leave the column out."""
    present = [cell for cell in cells if not is_missing(cell)]
    with_unit = re.compile(r"\W{0,3}\d[\d.,]*(\s\D{1,4}|[^\w\s]|[cmk]?[mg])?")  # 5.1 cm is a number to mend, not a word
    return bool(present) and 4 * sum(is_number(c) or bool(with_unit.fullmatch(c)) for c in present) >= len(present)


def names_rows(shape: Shape, at: int, cells: Sequence[str]) -> bool:
    """Whether the column only numbers or names the rows."""
    distinct = len(set(cells)) == len(cells)
    if not holds_numbers(cells):
        return distinct and len(cells) > 3
    if not all(WHOLE.fullmatch(cell) for cell in cells):
        return False
    return bool(shape.header and _ROW_NAMES.fullmatch(shape.header[at])) and (distinct or bool(shape.header[at]))


def guess_label(shape: Shape, columns: Mapping[int, Sequence[str]], required: bool) -> int | None:
    """The column named like a label; else the one column of words; else one of a few whole numbers, at an end."""
    codes = [
        at
        for at, cells in columns.items()
        if all(WHOLE.fullmatch(cell) or is_missing(cell) for cell in cells)
        and len(set(cells)) <= max(2, len(cells) // 2)
    ]
    words = [at for at, cells in columns.items() if not holds_numbers(cells)]
    for name in LABEL_NAMES:
        for at in words + codes:
            if shape.name(at).lower() == name and (name != "y" or (required and not words) or at in words):
                return at
    if len(words) == 1:
        return words[0]
    if not required:
        return None
    ends = [at for at in codes if at in (min(columns), max(columns))]
    if not words and (len(codes) == 1 or len(ends) == 1):
        return (ends or codes)[0]
    choices = ", ".join(shape.name(at) for at in (words or codes or list(columns))[:30])
    raise InputError(f"cannot tell which column holds the classes; name the label column, one of: {choices}")
