"""Moodle's responses export, in any language: a row an attempt, and all of a question's gaps in one cell."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from problems.errors import InputError
from problems.exams.folder import Exam, variant_name
from problems.read.table import Cells

NUMBERED = re.compile(r"\D{2,40}\d{1,3}")  # Question 1, Response 1, Antwort 1
_VARIANT = re.compile(r"\s*Variant ([A-Z]{4})(?:-(\d+))?\b")
_FIRST_GAP = re.compile(r"([^\d:;]{0,30})1([^\d:;]{0,10}):")
_PLACE = re.compile(r"\{(\d+)\}")


def gaps_of(cell: str) -> list[str] | None:
    """`part 1: 1.33; part 2: w1` as its two answers. Whatever words surround the 1 also surround the 2."""
    if not (first := _FIRST_GAP.match(cell)):
        return None
    found: list[str] = []
    rest = cell[first.end() :]
    while True:
        answer, more, rest = rest.partition(f"; {first[1]}{len(found) + 2}{first[2]}:")
        found.append(answer.strip())
        if not more:
            return found


@dataclass(frozen=True)
class Export:
    exam: Exam
    asked: Sequence[Sequence[str]]
    questions: dict[int, int]  # by problem, the column of its text; the response is in the next
    in_order: list[int]  # for a quiz that we did not write: the responses, one for each quantity or with gaps

    def read(self, row: list[str]) -> Iterator[tuple[int, str, dict[str, Any], str]]:
        """For each problem: its number, the variant's code, the answers, and what keeps them from being judged."""
        exam = self.exam
        if self.in_order:
            given = [each for at in self.in_order for each in gaps_of(row[at]) or [row[at]]]
            keys, whole = self.asked[0], "; ".join(row[at] for at in self.in_order if row[at] != "-")
            if len(given) == len(keys):
                yield 1, exam.codes[0], dict(zip(keys, given)), ""
            else:
                yield 1, exam.codes[0], dict.fromkeys(keys, whole), f"There are not {len(keys)} responses in the row."
            return
        # Shuffled questions keep their columns, but a row is still trusted over the layout.
        shown = {int(m[2] or 1): (m[1], at) for at in self.questions.values() if (m := _VARIANT.match(row[at]))}
        for number, usual in self.questions.items():
            code, at = shown.get(number, ("", usual))
            usual_form = exam.gaps.get(variant_name(exam.codes[0], number, exam.problems), {})
            form = exam.gaps.get(variant_name(code, number, exam.problems), usual_form)
            keys, cell, gaps = list(form.get("answers", {})), row[at + 1], gaps_of(row[at + 1])
            if code in exam.codes and gaps and len(gaps) == form.get("gaps"):
                yield number, code, {key: joined(form, key, gaps) for key in keys}, ""
            else:
                fault = "The response does not fit the question's gaps; was the question edited?"
                yield number, code, dict.fromkeys(keys, cell), fault * (code in exam.codes)


def joined(form: Mapping[str, Any], key: str, gaps: list[str]) -> Any:
    used = []

    def gap(place: re.Match[str]) -> str:
        typed = gaps[int(place[1]) - 1] if 0 < int(place[1]) <= len(gaps) else ""
        typed = typed.replace("∼", "~")  # a gap cannot hold a tilde
        used.append(typed)
        return typed.replace(",", ".") if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", typed) else typed

    def filled(piece: Any) -> Any:
        if isinstance(piece, dict):
            return {name: filled(each) for name, each in piece.items()}
        return [filled(each) for each in piece] if isinstance(piece, list) else _PLACE.sub(gap, str(piece))

    answer = filled(form["answers"][key])
    if not any(used):
        return ""
    if choices := form.get("choices", {}).get(key):
        return choices.get(answer[:1], answer)
    return list(filter(None, answer)) if key.endswith("thresholds") and isinstance(answer, list) else answer


def find_export(cells: Cells, exam: Exam, asked: Sequence[Sequence[str]]) -> Export | None:
    numbered = [at for at, heading in enumerate(cells.header) if NUMBERED.fullmatch(heading)]
    questions: dict[int, int] = {}
    for at in numbered if exam.codes[0] else ():
        found = next(filter(None, (_VARIANT.match(row[at]) for _, row in cells.rows)), None)
        if found and int(found[2] or 1) <= exam.problems:
            if at + 1 not in numbered or cells.header[at + 1].lower().startswith(("question", "right answer")):
                raise InputError('this export has no responses; in Moodle, tick "response" and download it again')
            if questions.setdefault(int(found[2] or 1), at) != at:
                raise InputError(
                    "two questions of the quiz come from one problem; mark each from a copy without the other"
                )
    if questions:
        return Export(exam, asked, questions, [])
    responses = [at for at in numbered if cells.header[at].lower().startswith("response")]
    if exam.codes[0] and (responses or any(gaps_of(row[at]) for at in numbered for _, row in cells.rows)):
        raise InputError(
            'this export does not show the variants; in Moodle, tick "question text" and download it again'
        )
    if not responses:
        return None
    given = max(sum(len(gaps_of(row[at]) or [""]) for at in responses) for _, row in cells.rows[:50])
    if given != len(asked[0]):
        raise InputError(
            f"the export has {given} responses a student, but the problem asks for {len(asked[0])}; "
            f"rename the response columns after their quantities: {', '.join(asked[0])}"
        )
    return Export(exam, asked, {}, responses)
