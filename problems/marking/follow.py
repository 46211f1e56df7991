"""A student's own rule, scored by the solver: for follow-through, and to show what a wrong surface does."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb
from sympy import Add, And, Expr, Gt, Lt, Mul, Or, Rational, S

from derive.balls import to_float, uncertainty
from derive.errors import Refusal
from derive.rules import Typed
from problems.errors import InputError
from problems.marking.evaluate import side
from problems.marking.formulas import true_values, wide_points
from problems.marking.intervals import Intervals
from problems.marking.numbers import Thresholds, Value
from problems.marking.regions import Inequalities, Regions
from problems.marking.scope import Reading, Scope
from problems.marking.surfaces import Surface
from problems.problem import Problem
from problems.quantities.quantity import is_normal
from problems.read.expression import to_condition, to_expression
from problems.solution import Solution
from problems.witness import function

_MOST_THRESHOLDS = 8
_DRAWS = 50_000


def exact(number: Any) -> Expr:
    value = number.value if isinstance(number, Value) else number
    return Rational(f"{float(value):.15g}") if abs(value) < 1e100 else S.Infinity if value > 0 else S.NegativeInfinity


def with_regions(problem: Problem, regions: Sequence[dict[str, Any]], rest: int | None = None) -> Typed:
    x = problem.x[0]

    def between(low: Expr, high: Expr) -> Any:
        ends = [relation(x, end, evaluate=False) for relation, end in ((Gt, low), (Lt, high)) if not end.is_infinite]
        return And(*ends)

    rest = problem.actions.index(regions[-1]["class"]) if rest is None else rest
    pieces = [
        [between(each["from"], each["to"]) for each in regions if each["class"] == name] for name in problem.actions
    ]
    return Typed(tuple(None if at == rest else Or(*each) for at, each in enumerate(pieces)))


def scored(problem: Problem, rule: Typed, quantity: str) -> Any:
    """The quantity under this rule; None if the solver cannot say."""
    try:
        return Solution(problem, replace(problem, rule=rule))[quantity].tree
    except InputError:
        return None


def _margin(surface: Surface) -> Expr:
    scope, formula = surface.scope, surface.formula
    if formula.monomials is None:
        return to_expression(formula.node, _names(scope))
    terms = zip(formula.monomials, formula.coefficients.values)
    return Add(*[exact(value) * Mul(*[scope.problem.x[at] for at in monomial]) for monomial, value in terms])


def _names(scope: Scope) -> dict[str, Expr]:
    return scope.constants | {name: scope.problem.x[at] for name, at in scope.features.items()}


def _with_surface(surface: Surface, facing: int) -> Typed | None:
    try:
        margin = _margin(surface)
    except InputError:
        return None
    usable = margin.free_symbols and not margin.has(S.Infinity, S.NegativeInfinity, S.NaN)
    return Typed((Gt(facing * margin, 0, evaluate=False), None)) if usable else None


def own_rules(reading: Reading, solution: Solution) -> Iterator[Typed]:
    """The rules that an answer may stand for. Thresholds and equations do not say which class lies on which side."""
    problem = solution.problem
    if isinstance(reading, Surface):
        if _is_quick(reading) and (rule := _with_surface(reading, reading.facing or _facing(reading, solution))):
            yield rule
    elif isinstance(reading, Thresholds) and 0 < len(reading.values) <= _MOST_THRESHOLDS:
        ends = [S.NegativeInfinity, *(exact(each.value) for each in reading.values), S.Infinity]
        true = [each["class"] for each in solution["regions"].tree]
        count = len(ends) - 1
        orders = [tuple(true[at : at + count]) for at in range(len(true) - count + 1)]
        if not orders and len(problem.actions) == 2:
            orders = [tuple(problem.actions[(first + at) % 2] for at in range(count)) for first in (0, 1)]
        for order in dict.fromkeys(each for each in orders if all(isinstance(name, str) for name in each)):
            yield with_regions(
                problem, [{"from": a, "to": b, "class": name} for (a, b), name in zip(itertools.pairwise(ends), order)]
            )
    elif isinstance(reading, Regions) and reading.missing < 2:
        inner, actions = reading.inner, problem.actions
        given = inner.runs if isinstance(inner, Intervals) else inner.conditions
        rest = next((at for at in range(len(actions)) if at not in given), len(actions) - 1)
        if isinstance(inner, Intervals):
            regions = [
                {"from": exact(a), "to": exact(b), "class": actions[at]} for at, runs in given.items() for a, b in runs
            ]
            yield with_regions(problem, regions, rest)
        elif not problem.words and (
            not isinstance(inner, Inequalities) or all(map(_is_quick, inner.surfaces.values()))
        ):
            try:
                yield Typed(
                    tuple(
                        None if at == rest else to_condition(given[at], _names(inner.scope))
                        for at in range(len(actions))
                    )
                )
            except InputError:
                return


def _facing(surface: Surface, solution: Solution) -> int:
    """The way round in which an equation agrees best with the true rule."""
    scope = surface.scope
    points = scope.points(24)
    truth = true_values(solution["boundary"].tree, scope, points)
    return 1 if sum((side(surface.at(p)) or 0) * (side(true) or 0) for p, true in zip(points, truth)) >= 0 else -1


def _misclassified(surface: Surface, solution: Solution, facing: int) -> str:
    scope, problem, truth = surface.scope, solution.problem, solution["boundary"].tree
    if "tidy" not in scope.memory:  # points that are easy to put into an equation
        units = [
            10.0 ** int(f"{min(row[j][1] for row in scope.spreads) / 2:e}".split("e")[1])
            for j in range(problem.dimension)
        ]
        centres = [tuple(centre for centre, _ in row) for row in scope.spreads] * (not scope.models[0].discrete)
        drawn = [tuple(map(float, point)) for point in (*scope.points(200), *wide_points(scope))]
        rounded = [
            tuple(
                f"{round(v / unit) * unit:.10g}" if unit < 1 or not scope.models[0].discrete else f"{v:g}"
                for v, unit in zip(p, units)
            )
            for p in centres + drawn
        ]
        points = [(texts, tuple(map(arb, texts))) for texts in dict.fromkeys(rounded)]
        scope.memory["tidy"] = [(texts, p, side(scope.at(truth, p))) for texts, p in points if scope.is_possible(p)]
    for texts, point, true in scope.memory["tidy"]:
        if true and (side(surface.at(point)) or 0) * facing == -true:
            right, wrong = problem.actions if true > 0 else problem.actions[::-1]
            place = texts[0] if len(texts) == 1 else f"({', '.join(texts)})"
            return f"It puts the point {place} in {wrong}, where the right rule decides {right}."
    return ""


def _is_quick(surface: Surface) -> bool:
    """Whether the solver can score it at once. Other surfaces would take it many seconds."""
    problem, monomials = surface.scope.problem, surface.formula.monomials
    if monomials is None:
        return problem.dimension == 1 and surface.formula.node.depth < 8
    return problem.dimension == 1 or (
        max(map(len, monomials)) <= 2 and (is_normal(problem) or problem.models[0].discrete)
    )


def _simulated(solution: Solution, rule: Typed, loss: Any) -> float:
    witness, generator = solution.witness, np.random.default_rng(0)
    first = function(rule.conditions[0], solution.problem.x)
    with np.errstate(all="ignore"):
        shares = np.array([np.mean(first(model.sample(generator, _DRAWS))) for model in witness.models])
    return float(witness.priors @ (loss[0] * shares + loss[1] * (1 - shares)))


def _rate(surface: Surface, solution: Solution, facing: int) -> str:
    problem = solution.problem
    if not (rule := _with_surface(surface, facing)):
        return ""
    quantity, name = ("error", "error rate") if problem.costs == "zero-one" else ("risk", "risk")
    try:
        right = solution[quantity].tree
        own = scored(problem, rule, quantity) if _is_quick(surface) else None
        if own is None:
            shown = f"about {_simulated(solution, rule, solution.witness.loss):.2g}"
        else:
            shown = f"{to_float(own):.{2 if uncertainty(own) > 1e-6 else 4}g}"
    except (InputError, Refusal):
        return ""
    return f"Its {name} is {shown}, against {to_float(right):.{2 if uncertainty(right) > 1e-6 else 4}g} for the right rule."


def consequences(surface: Surface, solution: Solution) -> str:
    """A point that a wrong surface misclassifies, and its error rate beside the right one."""
    facing = surface.facing or _facing(surface, solution)
    return " ".join(filter(None, (_misclassified(surface, solution, facing), _rate(surface, solution, facing))))
