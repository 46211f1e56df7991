"""A checked proof, as data and as a document."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from derive.steps import Block, Equation, Math, Paragraph, Plain, Prose, Words, listed, prose, say, show, table
from derive.theorems.display import SIGNS, latex
from derive.theorems.proof import Line, Proof
from derive.theorems.terms import RELATIONS, Fact
from numeric.theorems import Trial
from problems.errors import InputError
from problems.report.document import Content, Document, Section

_LABELS = {"assumed": "Given", "definition": "Definition", "cited": "Cited, not checked here"}
_SHORT = 46  # characters of LaTeX that read well inside a sentence


@dataclass(frozen=True)
class Failure:
    """Why a user's chain is not proved."""

    kind: str  # false, undefined, misshapen, undecided, incomplete or unmet
    line: int | None
    words: Prose
    shown: tuple[Block, ...] = ()
    latex: str = ""
    counterexample: dict[str, Any] | None = None


def in_words(fact: Fact) -> Prose:
    return prose(Math(latex(fact))) if fact.kind in RELATIONS else prose(Math(latex(fact.left)), f" is {fact.kind}")


def text_of(words: Prose) -> str:
    return "".join(f"${span.latex}$" if isinstance(span, Math) else span.text for span in words)


@dataclass(frozen=True)
class CheckedProof:
    title: str
    proof: Proof = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)
    opening: tuple[Block, ...] = field(repr=False)
    after: tuple[Section, ...] = field(default=(), repr=False)
    failure: Failure | None = field(default=None, repr=False)
    source: Callable[[str], str] | None = field(default=None, repr=False)

    @property
    def confirmed(self) -> bool:
        return all(trial.passed for trial in self.trials)

    @property
    def proved(self) -> bool:
        """Every step is checked, given or a cited result, and the numbers agree."""
        return self.failure is None and self.confirmed

    def json(self) -> dict[str, Any]:
        steps = [
            {
                "latex": line.latex,
                "reason": line.reason,
                "status": "definition" if line.status == "assumed" else line.status,
                "uses": [latex(fact) for fact in line.uses],
            }
            for line in self.proof.lines
        ]
        checks = [
            {"quantity": trial.claim, "method": "random data", **asdict(trial), "passed": trial.passed}
            for trial in self.trials
        ]
        result = {
            "title": self.title,
            "proved": self.proved,
            "assumptions": [
                latex(fact) for line in self.proof.lines if line.status == "assumed" for fact in line.facts
            ],
            "cited": [line.reason for line in self.proof.lines if line.status == "cited"],
            "steps": steps,
            "checks": [{key: value for key, value in check.items() if key != "claim"} for check in checks],
        }
        if failure := self.failure:
            result["failure"] = {
                "kind": failure.kind,
                "line": failure.line,
                "latex": failure.latex,
                "message": text_of(failure.words),
                "counterexample": failure.counterexample,
            }
        return result

    def blocks(self, extras: bool = True) -> tuple[Content, ...]:
        """The whole proof, to put in another document. Without `extras`, it has no plot and no code."""
        steps = _Numbering()
        parts = [Section(prose(part.title), tuple(steps.blocks(part.items))) for part in self.proof.parts if part.items]
        if self.failure:
            return (*self.opening, *self.failure.shown, *parts)
        return (
            *self.opening,
            *parts,
            *(self.after if extras else ()),
            Section(prose("How this was checked"), self._account()),
        )

    def _account(self) -> tuple[Block, ...]:
        counts = Counter(line.status for line in self.proof.lines)
        steps = "The step" if counts["proved"] == 1 else f"Each of the {counts['proved']} steps"
        words = f"{steps} with no label was proved by machine, for all sizes and values that the assumptions allow."
        if counts["cited"]:
            words += " The step marked as cited is a standard result, taken on trust."
        if any(isinstance(item, Paragraph) for part in self.proof.parts for item in part.items):
            words += " The machine checks the formulas, not the sentences between them."
        rows = (
            (
                Plain(trial.claim),
                f"{trial.expected:.9g}",
                f"{trial.observed:.9g}",
                "agrees" if trial.passed else "**FAILS**",
            )
            if trial.tolerance or trial.expected != 1
            else (
                Plain(trial.claim),
                "always",
                f"{trial.observed:.0%} of cases",
                "agrees" if trial.passed else "**FAILS**",
            )
            for trial in self.trials
        )
        return (
            say(words, " A separate calculation then tried it on random numbers; the table gives the worst case."),
            table(("Tried", "Expected", "Found", "Result"), rows),
        )

    def document(self) -> Document:
        warning = (
            () if self.confirmed else (say("**Not confirmed: a numeric check failed. Do not rely on this proof.**"),)
        )
        return Document(self.title, (*warning, *self.blocks()))

    def code(self, language: str) -> str:
        if self.source is None or language not in ("python", "c"):
            raise InputError("only general-conic can be written as code, in python or c")
        return self.source(language)

    def save(self, path: str | os.PathLike[str], fragment: bool = False) -> None:
        from problems.report import output

        output.save(self.document(), path, fragment)

    def _repr_html_(self) -> str:
        from problems.report import html

        return html.fragment(self.document())


class _Numbering:
    """Numbers the steps, so that a later one can say which it rests on."""

    def __init__(self) -> None:
        self.count = 0
        self.places: dict[Fact, int] = {}
        self.before: Line | None = None

    def blocks(self, items: Iterable[Line | Block]) -> Iterator[Block]:
        self.before, waiting = None, None
        for item in items:
            if not isinstance(item, Line):
                # A box that only repeats the last line takes its place.
                repeats = isinstance(item, Equation) and waiting and item.lines == waiting.lines
                yield from (waiting, item) if waiting and not repeats else (item,)
                waiting = None
                continue
            yield from (waiting,) if waiting else ()
            self.count += 1
            label = f" {_LABELS[item.status]}." if item.status in _LABELS else ""
            yield say(f"**{self.count}.{label}** ", item.reason, *self._uses(item))
            waiting, self.before = show(*self._formulas(item)), item
            self.places.update(dict.fromkeys(item.facts, self.count))
            if item.start is not None:
                self.places[Fact(item.facts[0].kind, (item.start, item.facts[0].right))] = self.count
        yield from (waiting,) if waiting else ()

    def _uses(self, line: Line) -> Iterator[Words]:
        """Assumptions are spelled out where they are used; a definition or an earlier result goes by its number."""
        spelled = [
            fact
            for fact in line.uses
            if (fact.kind != "=" and len(latex(fact.left)) <= _SHORT) or fact not in self.places
        ]
        numbers = sorted({self.places[fact] for fact in line.uses if fact not in spelled})
        if line.status != "proved" or not line.uses:
            return
        yield " ("
        if numbers:
            yield from (
                "By step " if len(numbers) == 1 else "By steps ",
                listed(map(str, numbers)),
                "; needs " if spelled else "",
            )
        if spelled:
            yield from ("" if numbers else "Needs ", "that ", listed(map(in_words, spelled)))
        yield ".)"

    def _formulas(self, line: Line) -> list[str]:
        before, fact = self.before, line.facts[0]
        if line.same_as is not None:
            follows = before is not None and before.facts == (line.same_as,) and before.same_as is not None
            return [*([] if follows else [latex(line.same_as)]), rf"\iff {latex(fact)}"]
        if len(line.facts) > 1:
            return [line.latex] if len(line.latex) < 150 else [latex(each) for each in line.facts]
        if line.start is not None and len(latex(line.start)) <= _SHORT:
            return [latex(Fact(fact.kind, (line.start, fact.right)))]
        if (
            before is not None
            and line.status == "proved"
            and before.status == "proved"
            and before.facts[-1].terms[1:] == fact.terms[:1]
        ):
            return [f"{SIGNS[fact.kind]} {latex(fact.right)}"]
        return [latex(fact)]
