"""What Python users call: a solution that can also mark answers, save itself and show itself."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from problems.read.fields import at, number
from problems.read.schema import read_problem
from problems.read.source import Located, Source
from problems.solution import Solution

if TYPE_CHECKING:
    from problems.marking.verdict import Verdict
    from problems.report.document import Document


class WorkedSolution(Solution):
    def check(self, answers: Mapping[str, Any]) -> dict[str, Verdict]:
        from problems.marking.judge import check

        return check(self, answers)

    def document(self) -> Document:
        from problems.report.worked import document

        return document(self)

    def save(self, path: str | os.PathLike[str], fragment: bool = False) -> None:
        """As .pdf, .tex, .html or .md. A `fragment` is LaTeX to \\input."""
        from problems.report import output

        output.check_suffix(Path(path), fragment)
        output.save(self.document(), Path(path), fragment)

    def __str__(self) -> str:
        from problems.report.terminal import text

        return text(self.document())

    def __repr__(self) -> str:
        return f"<solution of {self.problem.title!r}: {', '.join([*self.asked, *self.parts])}>"

    def _repr_html_(self) -> str:
        from problems.report.html import fragment

        return fragment(self.document())


def solve(problem: Located | Source, values: Mapping[str, Any] | None = None) -> WorkedSolution:
    """Solve a problem file, a built-in problem or a dictionary. `values` sets declared symbols."""
    with at("values"):
        numbers = {name: number(value, {}) for name, value in (values or {}).items()}
    solution = WorkedSolution(read_problem(problem, numbers))
    for each in (solution, *solution.parts.values()):
        _ = each.asked  # a misspelt quantity is reported now, not at first use
    return solution
