"""The usual slips. Each changes what the solver is given, or what it gives back; none has a formula of its own.

A slip in a discriminant's terms is a change of data too: g = -h r² - k ln|C| + w ln P, for any h, k and w, is the true
discriminant of a class with another covariance and another weight in place of its prior.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from sympy import Add, Expr, Not, Rational, S, exp, log, pi, sqrt

from derive.balls import to_float
from derive.families import Exponential, Laplace, Model, Normal, Uniform
from derive.multivariate import Independent, MultiNormal, diagonal, normal_fit
from derive.rules import Typed
from problems.errors import InputError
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
    "log-base-10": "taking logarithms to base 10 where natural ones belong",
    "wrong-divisor": "dividing the scatter by n where n - 1 belongs, or the reverse",
}

SCORED = frozenset(
    {"error", "accuracy", "risk", "reject_rate", "confusion", "false_alarm_rate", "miss_rate", "detection_rate"}
)
RULED = SCORED | {
    "thresholds",
    "regions",
    "boundary",
    "boundaries",
    "boundary_kind",
    "boundary_centre",
    "boundary_axes",
    "decisions",
}
_WEIGHED = RULED | {"discriminants", "scores", "posteriors", "conditional_risks"}
_SPREAD = _WEIGHED | {"covariances", "inverses", "determinants", "densities", "distances", "squared_distances"}
_SPREAD |= {"mean_distance", "bhattacharyya_bound", "chernoff_bound", "auc", "feature_errors", "likelihood_ratio"}
_COMPLEMENTED = SCORED - {"risk", "reject_rate"} | {"auc", "least_favourable_prior", "feature_errors", "loo_error"}
_COMPLEMENTED |= {"resubstitution_error", "cv_error"}


@dataclass(frozen=True)
class Belief:
    """A problem as a student took it, with the multiples that they gave to the terms of each discriminant."""

    problem: Problem
    distance: Expr = S.One
    determinant: Expr = S.One
    inverted: bool = True
    base_ten: bool = False

    @property
    def is_data(self) -> bool:
        return self == Belief(self.problem)

    def stated(self) -> Problem:
        """The problem whose right solution this is."""
        if self.is_data:
            return self.problem
        problem = self.problem
        models, weights = zip(*map(self._class, problem.models, problem.priors, range(len(problem.models))))
        return replace(problem, models=models, priors=weights)

    def _class(self, model: Model, prior: Expr, k: int) -> tuple[Model, Expr]:
        changed, height = model, _height(model)
        if isinstance(model, (Normal, MultiNormal)):
            fit = normal_fit(model)
            rows = [
                [entry / self.distance for entry in row] for row in (fit.covariance if self.inverted else fit.precision)
            ]
            changed = _with_covariance(model, rows)
            height *= fit.determinant ** ((1 - self.determinant) / 2)
        weight = prior * height
        if self.base_ten:
            loss = self.problem.loss
            cost = loss[1 - k][k] - loss[k][k] if len(loss) == len(self.problem.models) == 2 else S.One
            return changed, _decimal(exp(log(weight * cost) / log(10))) / cost / _height(changed)
        return changed, weight / _height(changed)


def _decimal(weight: Expr) -> Expr:
    """A fraction is far quicker to solve with than a power by 1/ln 10, and no answer has more digits."""
    return Rational(f"{to_float(weight):.15e}") if weight.is_number else weight


def _height(model: Any) -> Expr:
    """The factor in front of a density, whose logarithm is a term of the discriminant."""
    if isinstance(model, (Normal, MultiNormal)):
        return 1 / sqrt((2 * pi) ** model.dimension * normal_fit(model).determinant)
    if isinstance(model, Uniform):
        return 1 / (model.high - model.low)
    return (
        model.rate if isinstance(model, Exponential) else 1 / (2 * model.scale) if isinstance(model, Laplace) else S.One
    )


def _with_covariance(model: Model, rows: Sequence[Sequence[Expr]]) -> Model:
    if isinstance(model, Normal):
        return Normal(model.mean, rows[0][0])
    return replace(model, covariance=tuple(map(tuple, rows)))  # type: ignore[call-arg]


def _variances(model: Model, change: Callable[[Expr], Expr], uncorrelate: bool = False) -> Model:
    if isinstance(model, Independent):
        return Independent(tuple(_variances(each, change) for each in model.components))
    if not isinstance(model, (Normal, MultiNormal)):
        return model
    rows = normal_fit(model).covariance
    own = [row[at] for at, row in enumerate(rows)]
    return _with_covariance(model, diagonal(list(map(change, own)))) if uncorrelate or rows == diagonal(own) else model


Change = Callable[[Belief], Belief]


def _changes(problem: Problem, quantity: str) -> Iterator[tuple[str, Change]]:
    """The slips on the way in that this problem gives room for, the commonest first."""

    def data(**fields: Any) -> Change:
        return lambda belief: replace(belief, problem=replace(belief.problem, **fields))

    def each_model(change: Callable[[Model], Model]) -> Change:
        return lambda belief: data(models=tuple(map(change, belief.problem.models)))(belief)

    def terms(**fields: Any) -> Change:
        return lambda belief: replace(belief, **fields)

    classes, models, rule = len(problem.priors), problem.models, problem.rule.name
    by_rule = quantity in RULED
    if by_rule and isinstance(problem.rule, Typed) and quantity not in SCORED:
        return
    weighed = quantity in _WEIGHED and (rule == "bayes" or not by_rule)
    uses_priors = weighed or quantity in (
        "error",
        "accuracy",
        "risk",
        "likelihood_threshold",
        "bhattacharyya_bound",
        "chernoff_bound",
    )
    if uses_priors and not problem.posteriors:
        yield "ignored-priors", data(priors=(Rational(1, classes),) * classes)
        for i, j in combinations(range(classes if classes < 5 else 0), 2):
            yield "swapped-priors", data(priors=tuple(problem.priors[{i: j, j: i}.get(k, k)] for k in range(classes)))
    normal = [each for each in models if isinstance(each, (Normal, MultiNormal))]
    if quantity in _SPREAD and not (rule == "euclidean" and quantity not in SCORED):
        if problem.fitted:
            estimates = problem.fitted.estimates
            other = replace(estimates, divisor="n" if estimates.divisor != "n" else "n-1")
            yield "wrong-divisor", lambda belief: data(models=tuple(other.models))(belief)
        if any(_variances(each, lambda variance: variance + 1) != each for each in models):
            yield "variance-as-sd", each_model(lambda model: _variances(model, lambda variance: variance**2))
            yield "sd-as-variance", each_model(lambda model: _variances(model, sqrt))
        if any(_variances(each, lambda variance: variance, True) != each for each in normal):
            yield "ignored-correlation", each_model(lambda model: _variances(model, lambda variance: variance, True))
        if normal and problem.dimension > 1 and quantity != "covariances":
            yield (
                "covariance-not-inverted",
                each_model(lambda m: _with_covariance(m, m.precision) if isinstance(m, MultiNormal) else m),
            )
    if weighed and normal:
        yield "dropped-determinant", terms(determinant=S.Zero)
        yield "dropped-half", terms(distance=S(2))
        yield "dropped-half", terms(determinant=S(2))
        yield "dropped-half", terms(distance=S(2), determinant=S(2))
        if problem.dimension > 1:
            yield "covariance-not-inverted", terms(inverted=False)
    by_logarithms = models and all(
        isinstance(each, (Normal, MultiNormal, Uniform, Exponential, Laplace)) for each in models
    )
    if weighed and by_logarithms and quantity not in ("posteriors", "conditional_risks"):
        yield "log-base-10", terms(base_ten=True)
    square = problem.loss[: len(problem.loss) - problem.reject]
    if (
        problem.costs != "zero-one"
        and len(square) == classes
        and (by_rule or quantity in ("conditional_risks", "likelihood_threshold"))
    ):
        yield "transposed-loss", data(loss=(*zip(*square), *problem.loss[classes:]))


def _mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    return [_mapped(each, change) for each in tree] if isinstance(tree, (list, tuple)) else change(tree)


def _results(solution: Solution, quantity: str) -> Iterator[tuple[str, Any]]:
    """The slips on the way out."""
    problem, tree = solution.problem, solution[quantity].tree
    if tree is None:
        return
    other = dict(zip(problem.actions, reversed(problem.actions))) if len(problem.actions) == 2 else None
    if quantity in _COMPLEMENTED:
        yield "complement", _mapped(tree, lambda chance: 1 - chance)
    if quantity in ("error", "accuracy") and not problem.reject and (confusion := solution["confusion"].tree):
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
        self.changes = list(_changes(self.problem, quantity))
        self._shifts: dict[Solution, Expr] = {}  # what scaling the weights took from each score
        self._found: dict[int, list[tuple[str, Any]]] = {}

    def _unscaled(self, solved: Solution) -> Any:
        tree = solved[self.quantity].tree
        return _mapped(tree, lambda score: score + self._shifts.get(solved, 0)) if self.quantity == "scores" else tree

    def _solved(self, *changes: Change) -> Iterator[Solution]:
        belief = Belief(self.problem)
        for change in changes:
            belief = change(belief)
        solutions = self.solution.__dict__.setdefault("_slipped", {})  # shared by the quantities
        # A wrong rule may be scored against the true classes, or the wrong data may be used to the end.
        ways = [True] * (self.quantity in RULED) + [False] * (
            self.quantity not in RULED or (self.quantity in SCORED and belief.is_data)
        )
        for rule_only in ways:
            try:
                stated = belief.stated()
                if not (rule_only or belief.is_data):  # as priors, the weights must add up to 1
                    weights = tuple(map(_decimal, stated.priors))
                    stated = replace(stated, priors=tuple(each / Add(*weights) for each in weights))
                key = (stated.models, stated.priors, stated.loss, rule_only)
                if key not in solutions:
                    solutions[key] = Solution(self.problem, stated) if rule_only else Solution(stated)
                solutions[key][self.quantity]
            except (InputError, ArithmeticError, ValueError):  # the slip leads to no answer at all
                continue
            if not (rule_only or belief.is_data):
                self._shifts[solutions[key]] = log(Add(*weights))
            yield solutions[key]

    def _singles(self) -> Iterator[tuple[str, Any]]:
        yield from _results(self.solution, self.quantity)
        for name, change in self.changes:
            yield from ((name, self._unscaled(solved)) for solved in self._solved(change))
        if self.quantity in SCORED | {"decisions"} and self.problem.dimension == 1 and not self.problem.symbols:
            from problems.marking.follow import scored, with_regions

            for name, regions in _results(self.solution, "regions") if self.problem.models else ():
                if name == "missing-threshold":
                    yield name, scored(self.problem, with_regions(self.problem, regions), self.quantity)

    def _pairs(self) -> Iterator[tuple[str, Any]]:
        harmful = {name for name, tree in self.answers(1) if not self._is_right(tree)}
        changes = [(name, change) for name, change in self.changes if name in harmful]
        for name, change in changes:
            for solved in self._solved(change):
                yield from ((f"{name}+{second}", tree) for second, tree in _results(solved, self.quantity))
        for (first, one), (second, other) in combinations(changes, 2):
            if first != second and {first, second} not in _EXCLUSIVE:
                yield from ((f"{first}+{second}", self._unscaled(solved)) for solved in self._solved(one, other))

    def answers(self, slips: int) -> list[tuple[str, Any]]:
        """The trees that one slip gives, or a pair."""
        if slips not in self._found:
            found = self._singles() if slips == 1 else self._pairs()
            self._found[slips] = [(name, tree) for name, tree in found if tree is not None]
        return self._found[slips]

    def value(self, tree: Any) -> Any:
        return forms.value(tree, self.solution[self.quantity].shape, self.problem)

    def _is_right(self, tree: Any) -> bool:
        right = self.solution[self.quantity]
        if tree == right.tree or self.problem.symbols:
            return bool(tree == right.tree)
        ours, theirs = leaves(right.value), leaves(self.value(tree))
        return len(ours) == len(theirs) and all(
            abs(a - b) <= 1e-11 * abs(a) if isinstance(a, float) and isinstance(b, float) else a == b
            for a, b in zip(ours, theirs)
        )


_EXCLUSIVE = ({"ignored-priors", "swapped-priors"}, {"variance-as-sd", "sd-as-variance"})


def trail(solution: Solution, quantity: str) -> Trail:
    trails = solution.__dict__.setdefault("_trails", {})
    if quantity not in trails:
        trails[quantity] = Trail(solution, quantity)
    return trails[quantity]


def slips(solution: Solution, quantity: str) -> list[Slip]:
    """Each single slip that the problem gives room for, with its answer. A name recurs if it can be made in several ways."""
    found = trail(solution, quantity)
    return [
        Slip(name, explanation(name), Outcome(tree, found.value(tree)), found._is_right(tree))
        for name, tree in found.answers(1)
    ]
