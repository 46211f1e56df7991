"""A problem solved with a slip. Only digits of its answers are compared, so floats are used where they are quicker."""

from __future__ import annotations

from typing import Any

import numpy as np

from numeric.estimate import Inconclusive
from problems.marking.beliefs import SCORED
from problems.marking.own_rule import estimated, rescored
from problems.problem import Problem
from problems.solution import Solution


def is_on_line(problem: Problem) -> bool:
    return problem.dimension == 1 and bool(problem.models) and not (problem.models[0].discrete or problem.symbols)


class Slipped:
    """The rule of `rule`, scored against the classes of `classes`."""

    def __init__(self, classes: Solution, rule: Solution) -> None:
        self.classes, self.rule, self.problem = classes, rule, classes.problem
        self._trees: dict[str, Any] = {}

    def __getitem__(self, quantity: str) -> Any:
        if quantity not in self._trees:
            quick = self._in_floats(quantity)
            self._trees[quantity] = self._exactly(quantity) if quick is None else quick
        return self._trees[quantity]

    def _exactly(self, quantity: str) -> Any:
        if self.rule is self.classes or (self.rule.believed and self.rule.problem is self.problem):
            return self.rule[quantity].tree
        return Solution(self.problem, self.rule.believed or self.rule.problem)[quantity].tree

    def _in_floats(self, quantity: str) -> Any:
        problem = self.problem
        if quantity in SCORED and is_on_line(problem) and problem.rule.name != "minimax":
            return rescored(self.classes, self.rule["regions"].tree, quantity)
        if quantity in ("posteriors", "conditional_risks") and problem.models and not problem.symbols:
            witness = self.classes.witness
            try:
                rows = getattr(witness.experiment, quantity)(witness.points).value
            except Inconclusive:
                return None
            return [list(map(estimated, row)) for row in rows] if np.isfinite(rows).all() else None
        return None
