"""An exam's many figures: drawn once, as SVG, and converted, which is ten times quicker than drawing them again."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import typst

from problems.report import pictures
from problems.report.document import Content, Figure, Picture, Section
from problems.report.maths.typst import string


def _each(contents: Iterable[Content], kind: type, change: Callable[[Any], Picture]) -> tuple[Content, ...]:
    def changed(content: Content) -> Content:
        if isinstance(content, Section):
            return replace(content, body=_each(content.body, kind, change))
        return change(content) if isinstance(content, kind) else content

    return tuple(map(changed, contents))


def drawn(contents: Iterable[Content]) -> tuple[Content, ...]:
    return _each(contents, Figure, lambda figure: pictures.drawn(figure, ["svg"]))


def converted(contents: Iterable[Content]) -> tuple[Content, ...]:
    """With PDF for LaTeX and PNG for Moodle. Not for a forked worker: Typst's threads do not survive a fork."""
    return _each(contents, Picture, _converted)


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False)


def _converted(picture: Picture) -> Picture:
    page = (
        "#set document(date: none)\n#set page(width: auto, height: auto, margin: 0pt)\n"
        f"#image(bytes({string(picture.images['svg'].decode())}), width: {picture.size[0]}in)"
    )
    formats: dict[Any, dict[str, Any]] = {"png": {"ppi": 130}, "pdf": {"pdf_tags": False}}
    images: dict[str, Any] = dict(picture.images)
    with tempfile.TemporaryDirectory() as nothing:
        for kind, options in formats.items():
            images[kind] = typst.Compiler(page.encode(), root=nothing, font_paths=_fonts()).compile(
                format=kind, **options
            )
    return replace(picture, images=images)
