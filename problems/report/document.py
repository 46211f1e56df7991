"""The one document model that every output format is written from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.steps import Block, Prose

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


@dataclass(frozen=True)
class Figure:
    """Drawn only by the formats that show pictures. The size is in inches."""

    name: str
    caption: Prose
    draw: Callable[[Canvas], None]
    size: tuple[float, float] = (6.0, 3.4)


@dataclass(frozen=True)
class Section:
    title: Prose
    body: tuple[Content, ...]
    new_page: bool = False


Content = Block | Figure | Section


@dataclass(frozen=True)
class Document:
    title: str
    body: tuple[Content, ...]
    contents: bool = False
