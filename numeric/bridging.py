"""Importance sampling of rare mistakes between normal classes, or classes of independent features.

Such mistakes happen where both densities are small. Draws are made there from the bridges f^(1-s) g^s for several s,
which are normal, or products, too. The class itself is among the proposals, so no region is left out.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import linalg

from numeric.decide import Decider, Weighted
from numeric.estimate import Array
from numeric.model import Model, MultiNormal, is_product, log_sum
from numeric.survey import meeting

_SHARES = (0.15, 0.35, 0.5, 0.65, 0.85, 1.0)
_SPLITS = 24


class _Table:
    """One feature's proposal: a probability for each value, or for each of many short intervals."""

    def __init__(self, own: Model, rival: Model, s: float) -> None:
        self.discrete = own.discrete
        if self.discrete:
            self.starts = own.atoms()
            self.widths, centres = np.ones(len(self.starts)), self.starts
        else:
            marks = np.unique(np.concatenate([*(m.outline for m in (own, rival)), own.grid, rival.grid]))
            edges = np.unique(np.linspace(marks[:-1], marks[1:], _SPLITS + 1))
            self.starts, self.widths = edges[:-1], np.diff(edges)
            centres = self.starts + self.widths / 2
        first = own.logpdf(centres)
        logs = np.where(first > -np.inf, (1 - s) * first + s * rival.logpdf(centres), -np.inf) + np.log(self.widths)
        logs = np.where(logs < np.inf, logs, -np.inf)
        self.log_mass = float(log_sum(logs)[0]) if np.isfinite(logs).any() else -np.inf
        self.chances = np.exp(logs - self.log_mass)

    def sample(self, rng: np.random.Generator, n: int) -> Array:
        cells = rng.choice(len(self.chances), n, p=self.chances / self.chances.sum())
        return self.starts[cells] + (0 if self.discrete else self.widths[cells] * rng.random(n))

    def logpdf(self, x: Array) -> Array:
        cells = np.clip(np.searchsorted(self.starts, x, "right") - 1, 0, None)
        inside = (
            (x == self.starts[cells])
            if self.discrete
            else (x >= self.starts[0]) & (x <= self.starts[cells] + self.widths[cells])
        )
        return np.where(inside, np.log(self.chances[cells] / self.widths[cells]), -np.inf)


class _ProductBridge:
    def __init__(self, own: Model, rival: Model, s: float) -> None:
        self.tables = [_Table(*pair, s) for pair in zip(own.axes, rival.axes)]
        self.log_mass = sum(table.log_mass for table in self.tables)

    def sample(self, rng: np.random.Generator, n: int) -> Array:
        return np.transpose([table.sample(rng, n) for table in self.tables])

    def logpdf(self, x: Array) -> Array:
        return np.sum([table.logpdf(column) for table, column in zip(self.tables, x.T)], 0)


class _NormalBridge:
    def __init__(self, own: MultiNormal, rival: MultiNormal, s: float) -> None:
        self.mean, self.root = meeting(own, rival, (1 - s, s))
        self.whitener = linalg.solve_triangular(self.root, np.eye(own.dimension))
        self.log_peak = -np.log(np.abs(self.root.diagonal()) * np.sqrt(2 * np.pi)).sum()
        there = self.mean[None]
        self.log_mass = float((1 - s) * own.logpdf(there)[0] + s * rival.logpdf(there)[0] - self.log_peak)

    def sample(self, rng: np.random.Generator, n: int) -> Array:
        return self.mean + rng.standard_normal((n, len(self.mean))) @ self.root.T

    def logpdf(self, x: Array) -> Array:
        z = (x - self.mean) @ self.whitener.T
        return self.log_peak - 0.5 * np.einsum("ij,ij->i", z, z)


Bridges = dict[float, _ProductBridge | _NormalBridge]


def between(own: Model, rival: Model) -> Bridges:
    if isinstance(own, MultiNormal) and isinstance(rival, MultiNormal):
        return {s: _NormalBridge(own, rival, s) for s in _SHARES}
    return {s: _ProductBridge(own, rival, s) for s in _SHARES}


def applies(truth: Sequence[Model]) -> bool:
    return all(map(is_product, truth)) or all(isinstance(model, MultiNormal) for model in truth)


def _heaviest(decider: Decider, truth: Sequence[Model], k: int, r: int, bridges: dict[int, Bridges]) -> float:
    """A bound on the weights where action r beats action k.

    There one of the classes that speak for r outweighs its share of class k, which is then below a known multiple
    of each bridge to that class.
    """
    if not (isinstance(decider, Weighted) and list(decider.models) == list(truth) and r != k < decider.actions):
        return np.inf
    pair = decider.pair_number[r, k]
    favour, against = decider.sides[:: 1 if decider.pairs[pair][0] == r else -1, pair]
    if against[k] == -np.inf:
        return np.inf
    rivals = np.flatnonzero(favour > -np.inf)
    odds = favour + np.log(len(rivals)) - against[k]
    logs = [min(s * odds[j] + bridge.log_mass for s, bridge in bridges[j].items()) for j in rivals.tolist()]
    return 2 * float(np.exp(logs).sum())  # twice, since tables only approximate a bridge


def draws(first: Sequence[Model], bridges: Iterable[Bridges], n: int, seed: int) -> tuple[Array, Array, int]:
    """Equal shares of n draws from these classes and bridges, their log density as one mixture, and a share's size."""
    rng = np.random.default_rng([seed, 1])
    proposals: list[Any] = [*first, *(each for to in bridges for each in to.values() if each.log_mass > -np.inf)]
    count = n // len(proposals)
    x = np.concatenate([proposal.sample(rng, count) for proposal in proposals])
    logs = np.array([proposal.logpdf(x) for proposal in proposals])
    return x, log_sum(logs)[0] - np.log(len(proposals)), count


def decisions(decider: Decider, truth: Sequence[Model], k: int, n: int, seed: int) -> tuple[Array, Array, Array]:
    """Under class k, each action's probability, its variance, and the most that one draw adds to it."""
    own = truth[k]
    bridges = {j: between(own, rival) for j, rival in enumerate(truth) if j != k}
    x, log_density, count = draws([own], bridges.values(), n, seed)
    weights = np.nan_to_num(np.exp(own.logpdf(x) - log_density))
    shares = np.where(decider.decide(x) == np.arange(decider.actions)[:, None], weights, 0)
    largest = shares.max(1) / len(x)
    for r in np.flatnonzero(largest == 0).tolist():  # no draw met this decision
        largest[r] = _heaviest(decider, truth, k, r, bridges) / count
    return shares.mean(1), shares.var(1) / len(x), largest
