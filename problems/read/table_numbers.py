"""Cells as floats. Whether 1,234 is a thousand or a little over one is settled by the file's other numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from problems.errors import InputError
from problems.read.table_rows import strip

NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
NO_NUMBER = NO_LABEL | {"-", "--", "–", "—", ".", "none", "n.a.", "missing"}

_OTHER = {".": ",", ",": "."}
_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’ \u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DOUBTFUL = r" *[+-]?[1-9]\d{0,2}[.,]\d{3} *"
_DECISIVE = re.compile(rf"^(?!{_DOUBTFUL}$).*[.,]", re.MULTILINE)


def _bare(cell: str) -> str:
    return strip(cell).replace("−", "-").removesuffix("%").rstrip()


def is_number(cell: str) -> bool:
    text = _bare(cell)
    return len(text) < 400 and bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def is_missing(cell: str) -> bool:
    return strip(cell).lower() in NO_NUMBER


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


@dataclass
class NumberColumn:
    """Converts one column, a block at a time, and keeps the evidence on what its points and commas mean."""

    name: str
    thousands: str = ""  # the mark known to group thousands
    decimal: set[str] = field(default_factory=set)  # marks seen where they can only be decimal
    grouping: set[str] = field(default_factory=set)  # marks seen where they can only group
    doubtful: dict[str, tuple[int, str]] = field(default_factory=dict)  # by mark: the first line and cell

    def convert(self, cells: Sequence[str], lines: Sequence[int]) -> NDArray[np.float64]:
        """Missing values come back as NaN."""
        text = "\n".join(cells)
        marks = [mark for mark in ".," if mark in text]
        if len(marks) < 2 and not self.thousands and "_" not in text and text.count("\n") < len(cells):
            pointed = text.replace(",", ".").split("\n") if marks == [","] else cells
            try:
                values = np.fromiter(map(float, pointed), np.float64, len(cells))
            except ValueError:
                pass
            else:
                if np.isfinite(values).all():
                    for mark in set(marks) - self.decimal:
                        if _DECISIVE.search(text):
                            self.decimal.add(mark)
                        else:
                            self.doubtful.setdefault(mark, next(pair for pair in zip(lines, cells) if mark in pair[1]))
                    return values
        return np.fromiter(map(self._one, cells, lines), np.float64, len(cells))

    def _one(self, cell: str, line: int) -> float:
        if is_missing(cell):
            return math.nan
        if not is_number(cell):
            raise InputError(
                f"line {line}, column {self.name}: {quoted(cell)} is not a number; "
                "write a plain number such as 1.5, or delete the row"
            )
        text = _bare(cell)
        if re.fullmatch(_DOUBTFUL, text):
            self.doubtful.setdefault(text[-4], (line, cell))
            text = text.replace(self.thousands, "")
        else:
            if grouped := _GROUPED.fullmatch(text):
                self.grouping.add(grouped[1])
                text = text.replace(grouped[1], "")
            self.decimal.update(mark for mark in ".," if mark in text)
        value = float(text.replace(",", "."))
        if math.isinf(value):
            raise InputError(f"line {line}, column {self.name}: {quoted(cell)} is too large; use a larger unit")
        return value / 100 if "%" in cell else value


def thousands_marks(columns: Sequence[NumberColumn], separator: str) -> list[str]:
    """For each column, the mark that turned out to group thousands in cells such as 1,234, or ''."""

    def meanings(mark: str, witnesses: Sequence[NumberColumn]) -> set[str]:
        found = {"decimal" for column in witnesses if mark in column.decimal}
        if any(mark in column.grouping for column in witnesses):
            found.add("thousands")
        return found

    marks = []
    for column in columns:
        marks.append("")
        for mark, (line, cell) in column.doubtful.items():
            found = meanings(mark, [column]) or meanings(mark, columns)
            other_is_decimal = "decimal" in meanings(_OTHER[mark], columns)
            # Only a file with semicolons is likely to come from a country where points group thousands.
            if not found and other_is_decimal and (mark == "," or separator == ";"):
                found = {"thousands"}
            if not found and mark == "." and separator != ";" and not other_is_decimal:
                found = {"decimal"}
            if len(found) != 1:
                text = _bare(cell)
                raise InputError(
                    f"line {line}, column {column.name}: {quoted(cell)} may mean {text.replace(mark, '')} or "
                    f"{text.replace(mark, '.')}; save the table without thousands separators, "
                    f"or write {text}0 if the mark is decimal"
                )
            if found == {"thousands"}:
                marks[-1] = mark
    return marks
