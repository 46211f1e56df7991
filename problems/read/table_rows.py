"""A file's rows as text, whatever it was saved as. Rows are streamed, so a large file is never held whole."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any

from problems.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
MAX_LINE = 2_000_000
MAX_COLUMNS = 5_000
BLOCK = 100_000  # characters read at a time, so that the text never costs much beside the numbers
HEAD_ROWS = 200  # the layout is judged from this many

SPACE = " "
SEPARATORS = ("\t", ";", "|", ",", SPACE, ":")  # where two fit equally, the earlier is meant

Row = tuple[int, list[str]]  # the line's number, and its cells
Block = tuple[Sequence[int], list[Sequence[str]]]  # the lines' numbers, and the columns


@dataclass(frozen=True)
class Upload:
    """A file that arrived as bytes."""

    name: str
    data: bytes


class DateText(str):
    """A spreadsheet cell that holds a date, which is what Excel makes of a typed 1/5."""


@dataclass(frozen=True)
class Layout:
    """One way to cut a file into cells: a separator, or a workbook's sheet."""

    separator: str = ""
    sheet: str = ""


class TableFile:
    def __init__(self, source: str | Path | Upload, max_bytes: int) -> None:
        self.name = source.name if isinstance(source, Upload) else str(source)
        self._source: Path | bytes = source.data if isinstance(source, Upload) else Path(source)
        self._book: Any = None
        try:
            if isinstance(self._source, Path) and not self._source.is_file():
                with self._source.open("rb") as pipe:  # can be read only once
                    self._source = pipe.read(min(max_bytes, MAX_WORKBOOK_BYTES) + 1)
                max_bytes = min(max_bytes, MAX_WORKBOOK_BYTES)
            with self._open() as file:
                start = file.read(4)
                self.size = file.seek(0, io.SEEK_END)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}; give the path of a CSV or xlsx file") from None
        if self.size > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes // 10**6:,} MB; split it")
        if start == b"\xd0\xcf\x11\xe0":
            raise InputError("an old or password-protected Excel file; save it as plain .xlsx or as CSV UTF-8")
        if start == b"PK\x03\x04":
            self._book = _workbook(self._open(), min(10 * max_bytes, MAX_WORKBOOK_BYTES))

    def _open(self) -> IO[bytes]:
        return io.BytesIO(self._source) if isinstance(self._source, bytes) else self._source.open("rb")

    def close(self) -> None:
        if self._book is not None:
            self._book.close()

    def lines_with_digits(self) -> int:
        """Never too many, and none for a workbook, which cannot be counted quickly."""
        if self._book is not None:
            return 0
        with self._open() as file:
            zeros, others = bytes.maketrans(b"123456789", b"0" * 9), bytes({*range(256)} - {*b"0123456789\n"})
            return sum(piece.translate(zeros, others).count(b"0\n") for piece in iter(lambda: file.read(BLOCK), b""))

    def heads(self) -> dict[Layout, list[Row]]:
        """The first rows that hold anything, under each layout that the file may have."""
        if self._book is not None:
            layouts = [Layout(sheet=sheet.title) for sheet in self._book.worksheets if sheet.sheet_state == "visible"]
        else:
            with closing(self._texts()) as texts:
                declared = re.match(r'"?sep=(.)"?\n', next(texts, ""))
            layouts = [Layout(separator) for separator in (declared.groups() if declared else SEPARATORS)]
        heads = {}
        for layout in layouts:
            with closing(self.rows(layout)) as rows:
                head = [(line, [strip(cell) for cell in cells]) for line, cells in islice(rows, HEAD_ROWS)]
            if head := [row for row in head if any(row[1])]:
                heads[layout] = head
        if not heads:
            raise InputError("the table is empty")
        return heads

    def rows(self, layout: Layout, as_shown: bool = False) -> Generator[Row, None, None]:
        """The rows that are not blank. `as_shown` keeps a workbook's leading and trailing zeros."""
        if self._book is not None:
            return _sheet_rows(self._book[layout.sheet], _shown if as_shown else _stored)
        return _text_rows((line for text in self._texts() for line in io.StringIO(text)), layout.separator)

    def blocks(self, layout: Layout, width: int) -> Iterator[tuple[Block | None, Iterator[Row]]]:
        """Thousands of rows at a time: as columns if every row is plainly `width` wide, and always as rows."""
        if self._book is not None:
            rows = self.rows(layout)
            while some := list(islice(rows, 1 + 20_000 // width)):
                yield None, iter(some)
            return
        line = 1
        for text in self._texts():
            lines = range(line, line := line + text.count("\n"))
            columns = _columns(text, layout.separator, width, len(lines))
            yield (lines, columns) if columns else None, _text_rows(io.StringIO(text), layout.separator, lines.start)

    def _texts(self) -> Generator[str, None, None]:
        """The file in pieces of whole lines, not cut inside a quoted cell."""
        with io.TextIOWrapper(self._open(), encoding="utf-8-sig") as file:
            try:
                while text := file.read(BLOCK):
                    for _ in range(100):
                        text += file.readline(MAX_LINE)
                        if len(text) > MAX_LINE:
                            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
                        if text.count('"') % 2 == 0 or len(text) > 2 * BLOCK:
                            break
                    if "\0" in text:
                        raise UnicodeError
                    yield text if text.endswith("\n") else text + "\n"
            except UnicodeError:
                raise InputError("this is not UTF-8 text; save it as CSV UTF-8 or as .xlsx") from None


def _columns(text: str, separator: str, width: int, rows: int) -> list[Sequence[str]] | None:
    """Cut regular text with no step of Python for each row, which is several times faster."""
    if '"' in text:
        inside = text.split('"')[1::2]
        opening = text.count(separator + '"') + text.count('\n"') + text.startswith('"')
        if not all(inside) or opening != text.count('"') / 2 or {separator, "\n"} & set("".join(inside)):
            return None
        text = text.replace('"', "")
    cells = text.replace("\n", f"{separator}\1{separator}").split(None if separator == SPACE else separator)
    if cells[width :: width + 1] != ["\1"] * rows:
        return None
    return [cells[at : rows * (width + 1) : width + 1] for at in range(width)]


def strip(cell: str) -> str:
    return cell if isinstance(cell, DateText) else cell.strip().strip("\ufeff\u200b\x1a")


def _text_rows(lines: Iterable[str], separator: str, start: int = 1) -> Generator[Row, None, None]:
    """A stray quotation mark spoils only its own cell: the lines that it swallowed are read again."""
    source = enumerate(lines, start)
    again: deque[tuple[int, str]] = deque()

    def continued(record: list[tuple[int, str]]) -> Iterator[str]:
        yield record[0][1]
        while following := (again.popleft() if again else next(source, None)):
            record.append(following)
            yield following[1]

    spaced = separator == SPACE
    cut = re.escape(separator)
    cell = re.compile(rf'(?:^|{cut}) *(?:"((?:[^"]|"")*)" *(?={cut}|$)|([^{cut}]*))')
    blank = f"{separator} \t\n\x1a"
    while first := (again.popleft() if again else next(source, None)):
        number, line = first
        if not line.strip(blank):
            continue
        if '"' not in line:
            yield number, line.split() if spaced else line.rstrip("\n").split(separator)
            continue
        if spaced:
            line = line.replace("\t", " ").strip()
        record = [(number, line)]
        try:
            cells = next(csv.reader(continued(record), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            again.extendleft(reversed(record[1:]))
            cells = [quoted.replace('""', '"') or bare for quoted, bare in cell.findall(line.rstrip("\n"))]
        if any(cells):
            yield number, cells


def _workbook(file: IO[bytes], max_bytes: int) -> Any:
    from openpyxl import load_workbook

    try:
        with file, warnings.catch_warnings(action="ignore"):  # about styles and extensions that we do not read
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > max_bytes:
                raise InputError(f"unpacks to more than the limit of {max_bytes // 10**6:,} MB; save it as CSV")
            file.seek(0)
            return load_workbook(io.BytesIO(file.read()), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception:  # openpyxl has no error class of its own for a damaged file
        raise InputError("not a readable .xlsx workbook; save it again as .xlsx or as CSV UTF-8") from None


def _sheet_rows(sheet: Any, text: Callable[[Any], str]) -> Generator[Row, None, None]:
    sheet.reset_dimensions()  # some programs record a wrong size
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [text(cell) for cell in row]
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, cells
    except Exception:
        raise InputError(f"sheet {sheet.title!r} is damaged; save it again as .xlsx or as CSV UTF-8") from None


def _stored(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return DateText(value) if cell.is_date else str(value)


def _shown(cell: Any) -> str:
    """A number with the zeros and the percent sign of its format: 007, 0.10, 18.7%. No stored digit is hidden."""
    if isinstance(cell.value, bool) or not isinstance(cell.value, int | float):
        return _stored(cell)
    form = re.fullmatch(r"(0+)(?:\.(0{1,30}))? ?(%?)", cell.number_format or "")
    value = Decimal(cell.value if isinstance(cell.value, int) else f"{cell.value:.15g}")
    if not form or not value.is_finite():
        return str(value).lower()
    whole, places, percent = form.groups(default="")
    value = value.scaleb(2) if percent else value
    padded = value.quantize(Decimal(1).scaleb(-len(places)), context=Context(400, ROUND_HALF_UP))
    return f"{padded if padded == value else value:f}".zfill(len(whole)) + percent
