"""A data table by its path or by the name of a built-in data set, with its classes in a fixed order."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from problems.errors import InputError
from problems.read.source import similar_file
from problems.read.table import MAX_VALUES, Numbers, Upload, read_numbers

DATA_SETS = Path(__file__).parent.parent / "learning" / "data"
CREDITS = {
    "iris": "The measurements are E. Anderson's (1935), as published by R. A. Fisher (1936) and distributed with R.",
    "wine": "The data are those of S. Aeberhard and M. Forina, Wine, UCI Machine Learning Repository (CC BY 4.0).",
}


def read_data(
    source: str | os.PathLike[str] | Upload,
    label: str | int | bool | None,
    *,
    columns: Sequence[str] | None = None,
    drop_missing: bool = False,
    folder: Path = Path(),
    most_values: int = MAX_VALUES,
) -> Numbers:
    """Classes come sorted, so that the order of the rows decides nothing."""
    place = source if isinstance(source, Upload) else folder / source
    name = str(source).lower() if isinstance(place, Path) and not os.path.isfile(place) else ""
    if name in CREDITS:
        place = DATA_SETS / f"{name}.csv"
    elif isinstance(place, Path) and not place.suffix and not os.path.exists(place):
        mend = similar_file(place) or f"the built-in data sets are {' and '.join(CREDITS)}"
        raise InputError(f"{source}: no such file; {mend}")
    elif isinstance(place, Path) and place.suffix.lower() == ".toml":
        raise InputError(f"{source}: this is a problem, where a table belongs; `derive simulate` draws one from it")
    table = read_numbers(place, label, columns=columns, drop_missing=drop_missing, most_values=most_values)
    if name in CREDITS:
        table = replace(table, origin=name, notes=(CREDITS[name], *table.notes))
    classes = tuple(sorted(table.classes, key=_natural))
    if classes == table.classes:
        return table
    return replace(
        table, classes=classes, codes=np.array(list(map(classes.index, table.classes)), np.int32)[table.codes]
    )


def _natural(name: str) -> tuple[float, list[str], str]:
    """Numbers by value, and w2 before w10."""
    value = float(name) if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", name) else np.inf
    return value, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name
