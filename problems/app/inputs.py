"""Which files a command reads, so that none of them is written over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from problems.read.source import Source


def files_of(*sources: Source) -> Iterator[Path]:
    """The problems' own files, and the tables that they and their parts name. The reader reports a faulty key."""
    for source in sources:
        yield Path(source.origin)
        parts = source.table.get("part")
        for table in (source.table, *(parts if isinstance(parts, list) else ())):
            data = table.get("data") if isinstance(table, Mapping) else None
            name = data.get("file") if isinstance(data, Mapping) else data
            if isinstance(name, str):
                yield source.folder / name
