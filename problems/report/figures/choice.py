"""Which figures suit a solution, and their captions. Nothing is drawn until a format asks for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.errors import Refusal
from derive.notation import tex
from derive.rules import BY_DISTANCE, Bayes, MaximumLikelihood, Typed
from derive.steps import prose
from numeric.estimate import Array, Inconclusive
from numeric.model import MultiNormal
from problems.report import terminal
from problems.report.document import Figure
from problems.report.figures import bars, line, plane, risks, roc, space, style
from problems.report.figures.scene import Scene
from problems.witness import floats

if TYPE_CHECKING:
    from problems.solution import Solution

MOST_CLASSES = 12
_DETECTION = {"roc", "auc", "false_alarm_rate", "miss_rate", "detection_rate"}
_WIDE, _SQUARE, _SMALL = (6.0, 3.2), (5.6, 4.3), (3.5, 3.3)


def figures(solution: Solution) -> list[Figure]:
    problem = solution.problem
    if problem.symbols or not 0 < max(len(problem.names), len(problem.actions)) <= MOST_CLASSES:
        return []
    chooser = _Chooser(solution)
    try:
        with np.errstate(all="ignore"):
            return [*chooser.of_models(), *chooser.of_detection()] if problem.models else [*chooser.of_posteriors()]
    except (Inconclusive, Refusal):  # exact results can lie beyond floating point, and stand without a picture
        return []


def _figure(name: str, caption: str, draw: Callable[[Any], None], size: tuple[float, float] = _WIDE) -> Figure:
    def drawing(canvas: Any) -> None:
        try:
            with np.errstate(all="ignore"):
                draw(canvas)
        except (Inconclusive, Refusal) as reason:
            canvas.clear()
            canvas.text(0.5, 0.5, f"Not drawn: {reason}.", ha="center", wrap=True)

    return Figure(name, prose(caption), drawing, size)


class _Chooser:
    def __init__(self, solution: Solution) -> None:
        self.solution, self.problem, self.witness = solution, solution.problem, solution.witness
        self.sign = -1 if self.problem.costs == "utility" else 1
        self.decides_classes = not self.problem.setting.named_actions

    @cached_property
    def classes(self) -> list[str]:
        return [style.label(name, f"ω{style.lowered(k)}") for k, name in enumerate(self.problem.names, 1)]

    @cached_property
    def actions(self) -> list[str]:
        letter = "ω" if self.decides_classes else "α"
        return [style.label(name, letter + style.lowered(r)) for r, name in enumerate(self.problem.actions, 1)]

    @cached_property
    def draws_lots(self) -> bool:
        return bool(0 < self.witness.experiment.randomization().value < 1)

    @cached_property
    def scene(self) -> Scene:
        problem, witness = self.problem, self.witness
        features = [style.label(name, f"x{style.lowered(j)}") for j, name in enumerate(problem.features, 1)]
        if problem.reduction:
            features = [terminal.maths(tex(x)) for x in problem.x]
        return Scene(
            witness.models,
            witness.priors,
            witness.loss,
            witness.experiment.decider,
            self.classes,
            self.actions,
            features,
            decides_classes=self.decides_classes,
            draws_lots=self.draws_lots,
            queries=witness.points,
            words=problem.words,
            data=problem.fitted and (problem.fitted.rows, problem.fitted.codes),
        )

    @cached_property
    def regions(self) -> line.Regions:
        hints = self.solution["thresholds"].value if "thresholds" in self.solution.asked else None
        thresholds, winners = self.witness.experiment.regions([t for t in hints or () if isinstance(t, float)])
        return line.Regions(np.asarray(thresholds.value), np.array(winners))

    def weighting(self, mass: str) -> tuple[Array, str, str]:
        """What to multiply the densities by so that they cross where the rule switches, with its name and its areas."""
        priors, loss = self.witness.priors, self.witness.loss
        areas = "areas" if mass == "density" else "bars"
        if self.problem.costs != "zero-one" and isinstance(self.problem.rule, Bayes) and loss.shape == (2, 2):
            regrets = np.diagonal(loss[::-1]) - np.diagonal(loss)
            if self.decides_classes and (regrets > 0).all():
                beyond = ", less that of always being right" * bool(np.diagonal(loss).any() or self.sign < 0)
                total = "the risk" + beyond if self.sign > 0 else "the expected utility lost through errors"
                return priors * regrets, f"cost of error × prior × {mass}", f" Any hatched {areas} add up to {total}."
        return priors, f"prior × {mass}", self.errors(areas)

    def errors(self, areas: str) -> str:
        lots = " where no lot is drawn" * self.draws_lots
        return f" Any hatched {areas} add up to the error{lots}." * self.decides_classes

    def of_models(self) -> Iterator[Figure]:
        problem, models = self.problem, self.witness.models
        rule = f"the {problem.rule.title} rule"
        discrete = [axis.discrete for axis in models[0].axes]
        if all(discrete) and (problem.dimension == 1 or bars.outcomes(models) <= bars.MOST_OUTCOMES):
            weights, quantity, areas = self.weighting("probability")
            caption = f"For each class, {quantity}; below, the decisions of {rule}.{areas}"
            yield _figure(
                "probabilities", caption, lambda canvas: bars.draw_bars(canvas, self.scene, weights, quantity)
            )
        elif problem.dimension == 1:
            yield from self.of_line(rule)
        elif problem.dimension == 2 and not any(discrete):
            contours = "The contours enclose 39% and 86% of each class."
            if all(isinstance(model, MultiNormal) for model in models):
                contours = "The ellipses lie at Mahalanobis distances 1 and 2 from each mean."
            caption = f"The regions of {rule}. {contours}"
            yield _figure("regions", caption, lambda canvas: plane.draw_plane(canvas, self.scene), _SQUARE)
        elif len(problem.actions) == 2 and not isinstance(problem.rule, Typed):
            caption = f"The statistic of {rule} under each class, from a simulation."
            caption += self.errors("areas")
            yield _figure(
                "statistic", caption, lambda canvas: space.draw_statistic(canvas, self.scene, self.statistic())
            )
        else:
            points = "The data" if problem.fitted else "Simulated points"
            caption = f"{points}, projected on the two directions that part the classes best."
            caption += f" Crosses mark the errors of {rule}, which sees every feature." * self.decides_classes
            yield _figure("projection", caption, lambda canvas: space.draw_projection(canvas, self.scene), _SQUARE)

    def of_line(self, rule: str) -> Iterator[Figure]:
        problem = self.problem
        weights, quantity, areas = self.weighting("density")
        caption = f"For each class, {quantity}; below, the regions of {rule}.{areas}"
        yield _figure(
            "densities",
            caption,
            lambda canvas: line.draw_densities(canvas, self.scene, self.regions, weights, quantity),
        )
        if isinstance(problem.rule, Bayes) and (
            problem.reject or (problem.costs != "zero-one" and "cost" not in quantity)
        ):
            yield _figure(
                "risks",
                self.risk_caption("at each value of the feature"),
                lambda canvas: line.draw_risks(canvas, self.scene, self.regions, self.sign),
            )

    def statistic(self) -> str:
        first, second = self.classes[0], self.classes[-1]
        if isinstance(self.problem.rule, BY_DISTANCE):
            return f"squared distance to {second} minus that to {first}"
        if isinstance(self.problem.rule, MaximumLikelihood):
            return f"log density of {first} minus that of {second}"
        if isinstance(self.problem.rule, Bayes) and self.problem.costs == "zero-one":
            return f"discriminant of {first} minus that of {second}"
        return f"log ratio in favour of {self.actions[0]}, less its threshold"

    def risk_caption(self, where: str) -> str:
        quantity, best = ("conditional risk", "lowest") if self.sign > 0 else ("expected utility", "highest")
        return f"The {quantity} of each decision {where}. The {best} is the best."

    def of_detection(self) -> Iterator[Figure]:
        if len(self.problem.names) != 2 or not _DETECTION & set(self.solution.asked):
            return
        has_point = len(self.problem.actions) == 2 and self.decides_classes

        def draw(canvas: Any) -> None:
            experiment = self.witness.experiment
            point = experiment.confusion().value[1] if has_point else None
            roc.draw_roc(canvas, *experiment.roc(300), point, corners=self.witness.models[0].discrete)

        point = f", and the operating point of the {self.problem.rule.title} rule" * has_point
        yield _figure("roc", f"The ROC curve{point}.", draw, _SMALL)

    def of_posteriors(self) -> Iterator[Figure]:
        problem, loss = self.problem, self.witness.loss
        if not (problem.posteriors or problem.likelihoods):
            return
        rows = np.array(floats(problem.posteriors or problem.likelihoods), float)
        rows = rows if problem.posteriors else rows * self.witness.priors
        rows /= rows.sum(1, keepdims=True)
        if not isinstance(problem.rule, Bayes) or not np.isfinite(rows).all():
            return
        if len(problem.names) == 2:
            yield _figure(
                "risks",
                self.risk_caption("against the posterior"),
                lambda canvas: risks.draw_lines(canvas, loss, rows, self.classes[0], self.actions, self.sign),
            )
        else:
            where = "in each case" if len(rows) <= risks.MOST_CASES else f"in the first {risks.MOST_CASES} cases"
            yield _figure(
                "risks",
                self.risk_caption(where),
                lambda canvas: risks.draw_cases(canvas, loss, rows, self.actions, self.sign),
            )
