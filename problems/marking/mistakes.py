"""The usual slips, and the wrong answers that they give. None has a formula of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from sympy import Add, Expr, Not, S, log

from problems.errors import InputError
from problems.marking.beliefs import RULED, SCORED, Belief, Change, as_decimal, changes
from problems.marking.own_rule import rescored
from problems.marking.slipped import Slipped, is_on_line
from problems.problem import Problem
from problems.quantities import forms
from problems.quantities.checking import leaves
from problems.solution import Solution

# Each completes "You get this by ...".
WORDING = {
    "ignored-priors": "leaving out the priors, as if the classes were equally likely",
    "swapped-priors": "giving each class the other's prior",
    "variance-as-sd": "putting the variance where the standard deviation belongs",
    "sd-as-variance": "putting the standard deviation where the variance belongs",
    "dropped-determinant": "dropping the factor in front of each normal density, the term -½ ln|C| or -ln σ",
    "dropped-half": "dropping the factor ½ from a term of the normal discriminant",
    "covariance-not-inverted": "using the covariance matrix where its inverse belongs",
    "ignored-correlation": "ignoring the entries off the diagonal of the covariance matrix",
    "missing-threshold": "keeping only some of the points where the decision changes",
    "reversed-inequality": "turning the inequality the wrong way, which swaps the classes",
    "unweighted-error": "combining the errors of the classes without weighting each by its prior",
    "complement": "taking one minus the probability that is asked for",
    "transposed-loss": "reading the loss matrix with its rows as the true classes, when they are the decisions",
    "ignored-loss": "leaving out the losses, as if every wrong decision cost the same",
    "log-base-10": "taking logarithms to base 10 where natural ones belong",
    "wrong-divisor": "dividing the scatter by n where n - 1 belongs, or the reverse",
}

_COMPLEMENTED = SCORED - {"risk", "reject_rate"} | {"auc", "least_favourable_prior", "feature_errors", "loo_error"}
_COMPLEMENTED |= {"resubstitution_error", "cv_error", "posteriors"}


def _mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    return [_mapped(each, change) for each in tree] if isinstance(tree, (list, tuple)) else change(tree)


def _results(problem: Problem, tree_of: Callable[[str], Any], quantity: str) -> Iterator[tuple[str, Any]]:
    """The slips on the way out."""
    tree = tree_of(quantity)
    if tree is None:
        return
    other = dict(zip(problem.actions, reversed(problem.actions))) if len(problem.actions) == 2 else None
    if quantity in _COMPLEMENTED:
        yield "complement", _mapped(tree, lambda chance: 1 - chance)
    if quantity in ("error", "accuracy") and not problem.reject and (confusion := tree_of("confusion")):
        total = Add(*[row[k] for r, row in enumerate(confusion) for k in range(len(row)) if k != r])
        for error in (total, total / len(confusion)):
            yield "unweighted-error", error if quantity == "error" else 1 - error
    if quantity == "boundary":
        yield "reversed-inequality", -tree
    if quantity == "boundaries":
        yield "reversed-inequality", {key: -each for key, each in tree.items()}
    if quantity == "decisions" and other:
        yield "reversed-inequality", [other[each] if isinstance(each, str) else each for each in tree]
    if quantity == "regions" and other:
        yield "reversed-inequality", [{**each, "class": _mapped(each["class"], other.get)} for each in tree]
    elif quantity == "regions" and problem.dimension > 1:
        yield "reversed-inequality", [{**each, "where": Not(each["where"])} for each in tree]
    if quantity == "thresholds" and len(tree) > 1:
        yield from (("missing-threshold", [*tree[:at], *tree[at + 1 :]]) for at in range(min(len(tree), 6)))
    if quantity == "regions" and problem.dimension == 1 and not problem.models[0].discrete and len(tree) > 2:
        yield "missing-threshold", [*tree[:-2], {**tree[-2], "to": S.Infinity}]
        yield "missing-threshold", [{**tree[1], "from": S.NegativeInfinity}, *tree[2:]]


@dataclass(frozen=True)
class Outcome:
    tree: Any
    value: Any


@dataclass(frozen=True)
class Slip:
    name: str  # of a pair, both names with + between
    explanation: str
    result: Outcome
    harmless: bool  # it happens to give the right answer


def explanation(name: str) -> str:
    return f"You get this by {' and also '.join(WORDING[each] for each in name.split('+'))}."


class Trail:
    """The wrong answers to one quantity, worked out as they are needed and then kept."""

    def __init__(self, solution: Solution, quantity: str) -> None:
        self.solution, self.quantity, self.problem = solution, quantity, solution.problem
        self.changes = list(changes(self.problem, quantity))
        self._shifts: dict[Slipped, Expr] = {}  # what scaling the weights took from each score
        self._harmless: dict[int, bool] = {}
        self._found: dict[int, list[tuple[str, Any]]] = {}

    def _unscaled(self, solved: Slipped) -> Any:
        tree = solved[self.quantity]
        shift = self._shifts.get(solved, 0)
        return _mapped(tree, lambda score: score + shift) if self.quantity == "scores" else tree

    def _slipped(self, stated: Problem, rule_only: bool) -> Slipped:
        """Kept on the solution, since its quantities share them."""
        kept = self.solution.__dict__.setdefault("_slipped", {})
        key = (stated.models, stated.priors, stated.loss, rule_only)
        if key not in kept:
            if rule_only:
                kept[key] = Slipped(self.solution, Solution(self.problem, stated))
            else:
                own = Solution(stated)
                shares_rule = self.quantity in SCORED and is_on_line(stated)
                kept[key] = Slipped(own, self._slipped(stated, True).rule if shares_rule else own)
        return kept[key]

    def _solved(self, *steps: Change) -> Iterator[Slipped]:
        belief = Belief(self.problem)
        for change in steps:
            belief = change(belief)
        # A wrong rule may be scored against the true classes, or the wrong data may be used to the end.
        ways = [True] * (self.quantity in RULED) + [False] * (
            self.quantity not in RULED or (self.quantity in SCORED and belief.is_data)
        )
        for rule_only in ways:
            try:
                stated = belief.stated()
                if not (rule_only or belief.is_data):  # as priors, the weights must add up to 1
                    weights = tuple(map(as_decimal, stated.priors))
                    stated = replace(stated, priors=tuple(each / Add(*weights) for each in weights))
                solved = self._slipped(stated, rule_only)
                solved[self.quantity]
            except (InputError, ArithmeticError, ValueError):  # the slip leads to no answer at all
                continue
            if self.quantity == "scores" and not belief.is_data:
                self._shifts[solved] = log(Add(*weights))
            yield solved

    def _singles(self) -> Iterator[tuple[str, Any]]:
        yield from _results(self.problem, lambda name: self.solution[name].tree, self.quantity)
        for name, change in self.changes:
            yield from ((name, self._unscaled(solved)) for solved in self._solved(change))
        for name, change in self.changes if self.quantity in SCORED else ():
            belief = change(Belief(self.problem))
            if belief.is_data and name != "ignored-priors":  # the right rule, scored with the wrong data
                with suppress(InputError):
                    yield name, Slipped(Solution(belief.problem), self.solution)[self.quantity]
        if is_on_line(self.problem) and self.quantity in SCORED | {"decisions"}:
            for name, regions in _results(self.problem, lambda name: self.solution[name].tree, "regions"):
                if name == "missing-threshold":
                    yield name, rescored(self.solution, regions, self.quantity)

    def _pairs(self) -> Iterator[tuple[str, Any]]:
        harmful = {name for name, tree in self.answers(1) if not self.is_right(tree)}
        steps = [(name, change) for name, change in self.changes if name in harmful]
        for name, change in steps:
            for solved in self._solved(change):
                later = _results(self.problem, solved.__getitem__, self.quantity)
                yield from ((f"{name}+{second}", tree) for second, tree in later)
        # Only the commonest way of making each slip is paired.
        steps = [each for at, each in enumerate(steps) if not at or each[0] != steps[at - 1][0]]
        for (first, one), (second, other) in combinations(steps, 2):
            if first != second and {first, second} not in _EXCLUSIVE:
                yield from ((f"{first}+{second}", self._unscaled(each)) for each in self._solved(one, other))

    def answers(self, slips: int) -> list[tuple[str, Any]]:
        """The trees that one slip gives, or a pair."""
        if slips not in self._found:
            found = []
            with suppress(InputError):  # a result that a slip builds on may be beyond the solver
                for name, tree in self._singles() if slips == 1 else self._pairs():
                    found += [] if tree is None else [(name, tree)]
            self._found[slips] = found
        return self._found[slips]

    def value(self, tree: Any) -> Any:
        return forms.value(tree, self.solution[self.quantity].shape, self.problem)

    def is_right(self, tree: Any) -> bool:
        """Whether one of the kept answers is the right one after all."""
        if id(tree) not in self._harmless:
            self._harmless[id(tree)] = self._agrees(tree)
        return self._harmless[id(tree)]

    def _agrees(self, tree: Any) -> bool:
        right = self.solution[self.quantity]
        if tree == right.tree or self.problem.symbols:
            return bool(tree == right.tree)
        ours, theirs = leaves(right.value), leaves(self.value(tree))
        return len(ours) == len(theirs) and all(
            abs(a - b) <= 1e-9 * abs(a) if isinstance(a, float) and isinstance(b, float) else a == b
            for a, b in zip(ours, theirs)
        )


_EXCLUSIVE = (
    {"ignored-priors", "swapped-priors"},
    {"variance-as-sd", "sd-as-variance"},
    {"transposed-loss", "ignored-loss"},
)


def trail(solution: Solution, quantity: str) -> Trail:
    trails = solution.__dict__.setdefault("_trails", {})
    if quantity not in trails:
        trails[quantity] = Trail(solution, quantity)
    return trails[quantity]


def slips(solution: Solution, quantity: str) -> list[Slip]:
    """Each single slip that applies, with its answer. A name recurs if the slip can be made in several ways."""
    found = trail(solution, quantity)
    return [
        Slip(name, explanation(name), Outcome(tree, found.value(tree)), found.is_right(tree))
        for name, tree in found.answers(1)
    ]
