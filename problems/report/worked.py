"""A solution as a document: what is given, the steps, the figures, and the table of checks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sympy import true

from derive import notation
from derive.steps import Block, Math, Plain, Prose, Step, Strong, listed, prose, remark, say, table
from derive.telling import given, outline
from problems.problem import Problem
from problems.quantities.checking import Check, leaves
from problems.quantities.index import QUANTITIES
from problems.quantities.quantity import CASES, POINTS, Work
from problems.report import authored, figures
from problems.report.document import Content, Document, Section
from problems.solution import Result, Solution

_PHRASES = {
    "confusion": "confusion matrix",
    "error": "probability of error",
    "boundary_kind": "kind of boundary",
    "boundary_axes": "semi-axes of the boundary",
    "boundary_centre": "centre of the boundary",
    "regions": "decision regions",
    "discriminants": "discriminant functions",
    "scores": "values of the discriminants",
    "integrals": "integral of each density",
    "inverses": "inverse covariances",
    "roc": "ROC curve",
    "auc": "area under the ROC curve",
    "loo_error": "leave-one-out error",
    "cv_error": "cross-validated error",
    "false_alarm_rate": "false-alarm rate",
}

Seen = dict[Any, str]  # each step told and each scene drawn so far, and where
_BEFORE_FIGURES = ("Thresholds", "Decision boundary", "The kind of curve", "Decision regions")


def phrase(name: str) -> str:
    words = _PHRASES.get(name, name.replace("_", " "))
    return words.capitalize() if name.startswith(("bhattacharyya", "chernoff", "anderson")) else words


def document(solution: Solution) -> Document:
    return Document(solution.problem.title, tuple(body(solution)))


def body(solution: Solution) -> Iterator[Content]:
    problem, seen = solution.problem, dict[Any, str]()
    with solution.writing():
        yield from authored.blocks(problem.statement)
        stated = _given(solution)
        if stated:
            yield Section(prose("Given"), (*stated, *_task(solution)))
        yield from _worked(solution, seen, "above")
        for letter, part in solution.parts.items():
            own = _given(part)
            changed = (
                [say("In this part:"), *(block for block in own if block not in stated)]
                if set(own) - set(stated)
                else []
            )
            content = (*authored.blocks(part.problem.statement), *changed, *_worked(part, seen, f"in part ({letter})"))
            yield Section(prose(f"Part ({letter})"), content)
        yield from _checks(solution)


def sheet(problem: Problem) -> tuple[Content, ...]:
    """The exercise with no answers."""
    solution = Solution(problem)
    stated = _given(solution)
    content: list[Content] = [*authored.blocks(problem.statement), *stated, *_task(solution)]
    for letter, part in solution.parts.items():
        changed = [block for block in _given(part) if block not in stated]
        content.append(
            Section(prose(f"Part ({letter})"), (*authored.blocks(part.problem.statement), *changed, *_task(part)))
        )
    return tuple(content)


def _given(solution: Solution) -> list[Block]:
    problem = solution.problem
    if not problem.names:
        return []
    blocks = list(given.blocks(Work(problem), models=not problem.fitted))
    if problem.symbols:
        ranges = {"real": r"{} \in \mathbb{{R}}", "positive": "{} > 0", "probability": "0 < {} < 1"}
        blocks.append(
            say("Here ", listed(Math(ranges[kind].format(notation.tex(s))) for s, kind in problem.symbols.items()), ".")
        )
    return blocks


def _task(solution: Solution) -> list[Block]:
    if not solution.asked:
        return []
    work, at = Work(solution.problem), ()
    at_points = any({POINTS, CASES} & set(QUANTITIES[name].needs) for name in solution.asked)
    if at_points and 0 < len(work.points) <= 12 and not work.observed:
        at = prose(
            " The points to decide are " if len(work.points) > 1 else " The point to decide is ",
            listed(map(work.place, work.points)),
            ".",
        )  # type: ignore[assignment]
    return [say("**Find** the ", listed(map(phrase, solution.asked)), ".", at)]


def _steps(solution: Solution, work: Work) -> list[Step]:
    order = list(QUANTITIES)
    asked = sorted(solution.asked, key=order.index)
    tellers = [given.statistic, *(teller for name in asked for teller in QUANTITIES[name].steps)]
    return [*(solution.problem.fitted.steps() if solution.problem.fitted else ()), *outline.told(tellers, work)]


def _worked(solution: Solution, seen: Seen, place: str) -> Iterator[Content]:
    if not solution.results:
        return
    cases = solution.in_each_case(lambda work: _steps(solution, work))
    common = [steps for steps in zip(*(steps for _, steps in cases)) if len(set(steps)) == 1]
    shared = [steps[0] for at, steps in enumerate(common) if cases[0][1][at] == steps[0]]
    if len(cases) == 1 and (condition := cases[0][0].case.condition) != true:
        yield say(f"What follows holds when ${notation.brief(condition)}$.")
    scene = (solution.problem.setting, solution.problem.classify, solution.problem.posteriors)
    drawn = [figure for figure in figures.figures(solution) if (figure.name, scene) not in seen]
    seen |= {(figure.name, scene): place for figure in drawn}
    told = list(_told(shared, seen, place))
    titles = [prose(Plain(title)) for title in _BEFORE_FIGURES]
    after = [at for at, each in enumerate(told) if isinstance(each, Section) and each.title in titles]
    if after and isinstance(home := told[after[-1]], Section):
        told[after[-1]] = replace(home, body=(*home.body, *(figure for figure in drawn if figure.name != "roc")))
        drawn = [figure for figure in drawn if figure.name == "roc"]
    yield from told
    if len(shared) < max(len(steps) for _, steps in cases):
        for number, (branch, steps) in enumerate(cases, 1):
            title = prose(f"Case {number}: ", Math(notation.brief(branch.case.condition)))
            yield Section(title, tuple(_told(steps[len(shared) :], seen, f"in case {number}")))
    for border in solution.borders:
        yield remark(
            f"The border ${notation.brief(border)} = 0$ between two cases is not covered; give the symbols values to"
            " solve it."
        )
    for doubt in solution.unproved:
        yield remark(Strong("Not proved:"), Plain(f" {doubt}."))
    yield from drawn


def _told(steps: Sequence[Step], seen: Seen, place: str) -> Iterator[Content]:
    """A step that was told before, word for word, is referred to."""
    earlier: dict[str, list[str]] = {}
    for step in steps:
        if step in seen:
            earlier.setdefault(seen[step], []).append(
                step.title[0].lower() + step.title[1:] if step.title[1].islower() else step.title
            )
    for where, titles in earlier.items():
        yield say(f"As {where}: ", listed(map(Plain, titles)), ".")
    for step in steps:
        if step not in seen:
            seen[step] = place
            yield Section(prose(Plain(step.title)), step.blocks)


def _checks(solution: Solution) -> Iterator[Content]:
    results = [("", result) for result in solution.results]
    results += [(f"({letter}) ", result) for letter, part in solution.parts.items() for result in part.results]
    if results:
        rows = [row for part, result in results for row in _rows(part, result)]
        opening = say(
            "Each result was computed again from the problem's data, in floating point and by another method."
            " Of several numbers, the one that differs most is shown.",
            " The symbols were given random admissible values, in each case."
            * any(r.solution.problem.symbols != {} for _, r in results),
        )
        yield Section(prose("Checks"), (opening, table(["Result", "Method", "Solution", "Check", "Outcome"], rows)))


def _rows(part: str, result: Result) -> Iterator[list[Any]]:
    by_method: dict[str, list[Check]] = {}
    for check in result.checks:
        by_method.setdefault(check.method, []).append(check)
    name = Plain(part + phrase(result.name))
    for method, checks in by_method.items():
        shown = next((check for check in checks if not check.passed), checks[0])
        if shown.passed and result.shape == "regions" and shown.tolerance and len(by_method) > 1:
            continue  # the thresholds have their own row
        yield [name, Plain(method), *_compared(shown), "agrees" if shown.passed else "**FAILS**"]
        name = Plain("")
    if result.unconfirmed:
        yield [name, Plain(result.unconfirmed), "", "", "**not verified**"]


def _compared(check: Check) -> tuple[Prose, Prose]:
    """Of several numbers, the pair that differs most."""
    pairs = list(zip(leaves(check.expected), leaves(check.observed)))
    if not check.tolerance or not pairs:
        one_word = check.quantity == "boundary_kind"
        return (prose(Plain(pairs[0][0])), prose(Plain(str(pairs[0][1])))) if one_word else ((), ())
    ours, theirs = max(
        pairs, key=lambda pair: abs(pair[0] - pair[1]) / abs(pair[0]) if 0 < abs(pair[0]) < math.inf else -1
    )
    digits = next((count for count in (8, 6, 4) if check.tolerance < 10.0**-count * 5), 3)
    margin = rf" \pm {notation.decimal(check.tolerance * abs(ours), 1)}" if digits == 3 and len(pairs) == 1 else ""
    return prose(Math(notation.decimal(ours, digits))), prose(Math(notation.decimal(theirs, digits) + margin))
