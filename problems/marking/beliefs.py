"""Slips on the way in: each changes the problem that the one solver is given.

A slip in a discriminant's terms is a change of data too: g = -h r² - k ln|C| + w ln P, for any h, k and w, is the true
discriminant of a class with another covariance and another weight in place of its prior.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import Expr, Rational, S, exp, log, pi, sqrt

from derive.balls import to_float
from derive.families import Exponential, Laplace, Normal, Uniform
from derive.model import Model
from derive.multivariate import Independent, MultiNormal, diagonal, normal_fit
from derive.rules import Typed
from problems.problem import Problem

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


_fit = lru_cache(maxsize=256)(normal_fit)  # it keeps its determinant and inverse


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
            fit = _fit(model)
            rows = [
                [entry / self.distance for entry in row] for row in (fit.covariance if self.inverted else fit.precision)
            ]
            changed = _with_covariance(model, rows)
            height *= fit.determinant ** ((1 - self.determinant) / 2)
        weight = prior * height
        if self.base_ten:
            loss = self.problem.loss
            cost = loss[1 - k][k] - loss[k][k] if len(loss) == len(self.problem.models) == 2 else S.One
            return changed, as_decimal(exp(log(weight * cost) / log(10))) / cost / _height(changed)
        return changed, weight / _height(changed)


@lru_cache(maxsize=256)
def as_decimal(weight: Expr) -> Expr:
    """A fraction is far quicker to solve with than a power by 1/ln 10, and no answer has more digits."""
    return Rational(f"{to_float(weight):.15e}") if weight.is_number else weight


@lru_cache(maxsize=256)
def _height(model: Any) -> Expr:
    """The factor in front of a density, whose logarithm is a term of the discriminant."""
    if isinstance(model, (Normal, MultiNormal)):
        return 1 / sqrt((2 * pi) ** model.dimension * _fit(model).determinant)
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


def changes(problem: Problem, quantity: str) -> Iterator[tuple[str, Change]]:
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
        if not (problem.reject or problem.setting.named_actions) and quantity != "conditional_risks":
            zero_one = tuple(tuple(S(int(r != k)) for k in range(classes)) for r in range(classes))
            yield "ignored-loss", data(loss=zero_one)
