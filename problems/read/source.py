"""Finding and loading a problem: a path, a built-in name, or a dictionary."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from problems.errors import InputError

CATALOGUE = Path(__file__).parent.parent / "catalogue"
LARGEST_FILE = 2_000_000

Located = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    table: Mapping[str, Any]
    folder: Path = Path()
    origin: str = "problem"


def built_in() -> list[str]:
    return sorted(path.stem for path in CATALOGUE.glob("*.toml"))


def nearest(word: str, known: Iterable[str]) -> str:
    """The mend for a name that is not known."""
    known = list(known)
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, 1)
    return f"did you mean {by_case[close[0]]}?" if close else f"use one of: {', '.join(known)}"


def load(source: Located | Source) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, Mapping):
        return Source(source)
    path = Path(source)
    if not os.path.exists(path) or path.is_dir():
        if str(source).lower() not in built_in():
            close = difflib.get_close_matches(str(source), built_in(), 1)
            mend = f"did you mean {close[0]}?" if close else "`derive list` names them"
            raise InputError(f"{source}: no such file, and no such built-in problem; {mend}")
        path = CATALOGUE / f"{str(source).lower()}.toml"
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror}") from None
    return Source(parse_toml(data, str(source)), path.parent, str(source))


def parse_toml(data: bytes, origin: str) -> dict[str, Any]:
    """Decimals stay exact, with the digits that were typed."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"{origin}: larger than {LARGEST_FILE // 10**6} MB; put long lists of samples in a data file")
    try:
        return tomllib.loads(text := data.decode("utf-8-sig"), parse_float=Decimal)
    except UnicodeDecodeError:
        raise InputError(f"{origin}: not UTF-8 text; save it with the encoding UTF-8") from None
    except RecursionError:
        raise InputError(f"{origin}: brackets are nested too deeply") from None
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{origin}: not valid TOML: {error}; {_mend(text, str(error))}") from None


def _mend(text: str, complaint: str) -> str:
    place = re.search(r"line (\d+), column (\d+)", complaint)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if found == "`":
        return "remove the ``` lines around the problem"
    if not found.isascii():
        return f"the character there is a {unicodedata.name(found, 'stray one').lower()}; retype it as a plain one"
    return "fractions and formulas go in quotes, LaTeX in 'single quotes', and decimals take a point"
