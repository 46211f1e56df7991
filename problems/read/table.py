"""The one table reader: `read_cells` for sheets of text, `read_numbers` for data."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from problems.errors import InputError
from problems.read.table_layout import (
    WHOLE,
    Shape,
    column_named,
    find_shape,
    guess_label,
    holds_numbers,
    is_comment,
    names_rows,
)
from problems.read.table_numbers import NO_LABEL, NumberColumn, is_missing, is_number, quoted, thousands_marks
from problems.read.table_rows import MAX_BYTES, MAX_COLUMNS, Block, Row, TableFile, Upload, strip

__all__ = ["Cells", "Numbers", "Upload", "read_cells", "read_numbers"]

MAX_SHEET_BYTES = 50_000_000
MAX_SHEET_ROWS = 200_000
MAX_VALUES = 200_000_000
MAX_CLASSES = 1_000

SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|(overall )?average:?", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    origin: str
    header: list[str]
    rows: list[Row]  # as long as the header, or longer where a separator inside a cell may have shifted the rest


@dataclass(frozen=True)
class Numbers:
    origin: str
    names: tuple[str, ...]  # of the features; x1, x2, ... where the file has no header
    values: NDArray[np.float64]  # a row a case; every value is finite
    label: str | None  # the label column's name
    classes: tuple[str, ...]  # in order of first appearance
    codes: NDArray[np.int32]  # each row's index into `classes`; empty without a label
    has_header: bool
    notes: tuple[str, ...]  # all that was left out or assumed, in sentences for the user


@contextmanager
def _opened(source: str | Path | Upload, max_bytes: int) -> Iterator[TableFile]:
    try:
        with closing(TableFile(source, max_bytes)) as file:
            yield file
    except InputError as error:
        raise error.at(source.name if isinstance(source, Upload) else str(source)) from None


def read_cells(source: str | Path | Upload, known: Callable[[str], bool] = bool) -> Cells:
    """Cells as text. The header is the first of the rows with the most headings that the caller knows."""
    with _opened(source, MAX_SHEET_BYTES) as file:
        candidates = [(layout, *row) for layout, head in file.heads().items() for row in head[:50]]
        layout, start, header = max(candidates, key=lambda row: len(set(filter(known, row[2][:MAX_COLUMNS]))))
        cut_into = len(header)
        while not header[-1]:
            header.pop()
        width = len(header)
        if width > MAX_COLUMNS:
            raise InputError(f"{width:,} columns are more than the limit of {MAX_COLUMNS:,}")
        rows: list[Row] = []
        for line, raw in file.rows(layout, as_shown=True):
            cells = [strip(cell) for cell in raw]
            if line > start and any(cells) and cells[:width] != header:
                rows.append((line, cells + [""] * (width - len(cells))))
            if len(rows) > MAX_SHEET_ROWS or len(rows) * width > MAX_SHEET_BYTES:
                raise InputError(f"more than the limit of {MAX_SHEET_ROWS:,} rows or 50 million cells; split it")
        padded = all(len(cells) > cut_into and not cells[-1] for _, cells in rows)  # a separator ends every row
        for _, cells in rows:
            if layout.sheet or len(cells) <= cut_into + padded:
                del cells[width:]
        return Cells(file.name, header, rows)


def read_numbers(
    source: str | Path | Upload,
    label: str | int | bool | None = None,
    *,
    columns: Sequence[str] | None = None,
    drop_missing: bool = False,
    most_values: int = MAX_VALUES,
) -> Numbers:
    """A table of features.

    `label` is a column's name or its number from 1; True to find the column, which must exist; None to take one
    only if the table plainly has one; False for none. `columns` picks the features and their order, by name.
    """
    with _opened(source, MAX_BYTES) as file:
        shape = find_shape(file.heads())
        reading = _Reading(file, shape, label, columns, drop_missing)
        table = reading.read([], most_values)
        marks = thousands_marks(reading.converters, shape.layout.separator)
        if any(marks):
            del table
            table = _Reading(file, shape, label, columns, drop_missing).read(marks, most_values)
        return table


class _Reading:
    """One pass over a data table. Its first block settles the job of each column."""

    def __init__(
        self, file: TableFile, shape: Shape, label: str | int | bool | None, wanted: Sequence[str] | None, drop: bool
    ) -> None:
        self.file, self.shape, self.drop = file, shape, drop
        self.notes = list(shape.notes)
        self.remarks: list[int] = []
        self.classes: dict[str, int] = {}
        self.spellings: dict[str, int] = {}
        blocks = self._blocks()
        first = next(blocks, None)
        if first is None:
            raise InputError("the table has no rows of data")
        self.blocks = chain([first], blocks)
        self._choose([[strip(cell) for cell in cells[:1000]] for cells in first[1]], label, wanted)

    def _blocks(self) -> Iterator[Block]:
        shape = self.shape
        suspect = {"", *shape.header[-1:]}  # in the last column, signs of a row that is not plain data
        for block, rows in self.file.blocks(shape.layout, shape.width):
            if block and block[0][0] > shape.first_line:
                first, last = block[1][0], block[1][-1]
                if suspect.isdisjoint(map(str.strip, last)) and "#" not in "".join(first):
                    yield block
                    continue
            if kept := [(line, cells) for line, cells in rows if line >= shape.first_line and self._mend(line, cells)]:
                lines, cells = zip(*kept)
                yield lines, list(zip(*cells))

    def _mend(self, line: int, cells: list[str]) -> bool:
        """Bring a row to the table's width, or say that it is not data."""
        width = self.shape.width
        filled = [cell for cell in map(strip, cells) if cell]
        if not filled or filled == [name for name in self.shape.header if name]:
            return False
        wordy = len(filled) == 1 or (self.shape.layout.separator == " " and len(cells) != width)
        is_remark = wordy and width > 1 and strip(cells[0]) and not is_number(cells[0]) and not is_missing(cells[0])
        if (is_remark and (len(filled) == 1 or not is_number(filled[1]))) or is_comment(cells):
            self.remarks.append(line)
            return False
        if any(map(strip, cells[width:])) or (len(cells) < width and self.shape.layout.separator == " "):
            raise InputError(
                f"line {line} has {len(cells)} cells where the table has {width} columns; write NA for a missing "
                "value, and put quotation marks round a cell that holds the separator"
            )
        cells[:] = (cells + [""] * width)[:width]
        return True

    def _choose(self, sample: list[list[str]], label: str | int | bool | None, wanted: Sequence[str] | None) -> None:
        shape = self.shape
        self.label = None if label is None or isinstance(label, bool) else column_named(shape, label, "label")
        picked = [column_named(shape, name, "feature") for name in wanted] if wanted and shape.header else []
        self.empty = [at for at, cells in enumerate(sample) if all(map(is_missing, cells))]
        self.empty = [at for at in self.empty if at != self.label and at not in picked]
        free = {at: cells for at, cells in enumerate(sample) if at not in {self.label, *self.empty, *picked}}
        row_names = [at for at, cells in free.items() if names_rows(shape, at, cells)]
        free = {at: cells for at, cells in free.items() if at not in row_names}
        if label is True or label is None:
            self.label = guess_label(shape, free, required=label is True)
            if self.label is not None:
                del free[self.label]
                self.notes.append(f"Column {shape.name(self.label)} was taken for the labels.")
        self.features = picked or [at for at, cells in free.items() if holds_numbers(cells)]
        if not self.features:
            raise InputError("no column of numbers is left for the features")
        if wanted and len(self.features) != len(wanted):
            raise InputError(
                f"the table has {len(self.features)} columns of numbers and no header, but the features are "
                f"{', '.join(wanted)}; add a header"
            )
        if picked:
            self.empty = []
        else:
            self.notes += [f"Column {shape.name(at)} names the rows, and is not a feature." for at in row_names]
            self.notes += [
                f"Column {shape.name(at)} holds text, and was left out." for at in free if at not in self.features
            ]
            self.notes += [f"Column {shape.name(at)} is empty." for at in self.empty if shape.header[at:][:1] > [""]]
        self.texts = [at for at in range(shape.width) if at not in self.features]
        default = ["x"] if len(self.features) == 1 else [f"x{n}" for n in range(1, len(self.features) + 1)]
        self.names = tuple(
            (shape.header[at] if shape.header else "") or name for at, name in zip(self.features, wanted or default)
        )
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"two columns are named {quoted(twice)}; give each its own name")

    def _codes(self, cells: Sequence[str]) -> NDArray[np.int32]:
        """Each label's class, or -1 where it is missing."""
        for cell in dict.fromkeys(cells):
            if cell not in self.spellings:
                name = " ".join(unicodedata.normalize("NFC", strip(cell)).split())
                name = whole[1] if (whole := WHOLE.fullmatch(name)) else name
                self.spellings[cell] = (
                    -1 if name.lower() in NO_LABEL else self.classes.setdefault(name, len(self.classes))
                )
        if len(self.classes) > MAX_CLASSES:
            raise InputError(f"the label column has more than {MAX_CLASSES:,} different values; is it the right one?")
        return np.fromiter(map(self.spellings.__getitem__, cells), np.int32, len(cells))

    def read(self, thousands: Sequence[str], most_values: int) -> Numbers:
        shape = self.shape
        too_many = InputError(f"more than the limit of {most_values:,} numbers; use a sample of the rows")
        # Counting rows takes a moment, where converting them may take a minute. A number needs two bytes.
        if self.file.size > 2 * most_values:
            if (self.file.lines_with_digits() - shape.first_line) * len(self.features) > most_values:
                raise too_many
        self.converters = [
            NumberColumn(shape.name(at), mark) for at, mark in zip(self.features, chain(thousands, [""] * shape.width))
        ]
        values, codes, gaps = array("d"), array("i"), array("q")
        sizes = np.zeros(MAX_CLASSES, np.int64)
        for lines, cells in self.blocks:
            block = np.column_stack([to.convert(cells[at], lines) for at, to in zip(self.features, self.converters)])
            coded = np.zeros(len(lines), np.int32) if self.label is None else self._codes(cells[self.label])
            whole = ~np.isnan(block).any(axis=1) & (coded >= 0)
            last = (lines[-1], [strip(cells[at][-1]) for at in self.texts])
            for at in self.empty:
                if any(cells[at]) and not all(map(is_missing, cells[at])):
                    raise InputError(f"column {shape.name(at)} is empty in its first rows only; fill it or delete it")
            if not self.drop and not whole.all():
                row = int(whole.argmin())
                at = next((at for at, value in zip(self.features, block[row]) if np.isnan(value)), self.label or 0)
                raise InputError(
                    f"line {lines[row]}, column {shape.name(at)}: the value is missing ({quoted(cells[at][row])}); "
                    "fill it in, delete the row, or ask for such rows to be dropped (--drop-missing)"
                )
            gaps.extend(lines[row] for row in np.flatnonzero(~whole).tolist())
            values.frombytes(block[whole].tobytes())
            if self.label is not None:
                codes.frombytes(coded[whole].tobytes())
                sizes += np.bincount(coded[whole], minlength=MAX_CLASSES)
            if len(values) > most_values:
                raise too_many
        if not values:
            raise InputError("every row has a missing value; delete the columns that are mostly empty")
        labels = np.frombuffer(codes, np.int32)
        counts = dict(zip(self.classes, sizes))
        for cell in last[1]:
            if SUMMARY.fullmatch(cell) and counts.get(cell, 0) <= 1 and last[0] not in gaps[-1:]:
                raise InputError(f"line {last[0]}: {quoted(cell)} looks like a summary of the rows above; delete it")
        if not all(counts.values()):  # a class whose rows were all dropped
            labels = (np.cumsum([count > 0 for count in counts.values()], dtype=np.int32) - 1)[labels]
        self._note(gaps, "with a missing value")
        self._note(self.remarks, "of text alone")
        self.notes += [
            f"In column {to.name}, {quoted(to.doubtful[to.thousands][1])} was read as thousands."
            for to in self.converters
            if to.thousands
        ]
        classes = tuple(name for name, count in counts.items() if count)
        if len({unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in classes}) < len(classes):
            self.notes.append("Some labels differ only in letter case or form, and were kept as separate classes.")
        return Numbers(
            origin=self.file.name,
            names=self.names,
            values=np.frombuffer(values, np.float64).reshape(-1, len(self.features)),
            label=None if self.label is None else shape.name(self.label),
            classes=classes,
            codes=labels,
            has_header=bool(shape.header),
            notes=tuple(self.notes),
        )

    def _note(self, lines: Sequence[int], kind: str) -> None:
        if len(lines) == 1:
            self.notes.append(f"1 row {kind} was left out: line {lines[0]}.")
        elif lines:
            shown = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
            self.notes.append(f"{len(lines):,} rows {kind} were left out: lines {shown}.")
