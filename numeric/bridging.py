"""Importance sampling of rare mistakes between classes of independent features.

Such mistakes happen where both densities are small. Draws are made there from f^(1-s) g^s for several s, which is
a product too, and is tabulated feature by feature. The class itself is among the proposals, so no region is left out.
"""

from collections.abc import Sequence

import numpy as np

from numeric.decide import Decider, Weighted
from numeric.estimate import Array
from numeric.model import Independent, Model, log_sum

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


def applies(truth: Sequence[Model]) -> bool:
    return all(isinstance(model, Independent) for model in truth)


def _heaviest(decider: Decider, truth: Sequence[Model], k: int, r: int, bridges: dict[float, list[_Table]]) -> float:
    """Where class r's weighted density beats class k's, the latter is below a known multiple of each bridge."""
    if not (isinstance(decider, Weighted) and decider.simple and list(decider.models) == list(truth)):
        return np.inf
    pair = decider.pair_number[r, k]
    weights = dict(zip(decider.classes[:, pair], decider.offsets[:, pair]))
    if set(weights) != {r, k} or not np.isfinite(weights[r] - weights[k]):
        return np.inf
    logs = [s * (weights[r] - weights[k]) + sum(table.log_mass for table in each) for s, each in bridges.items()]
    return 2 * float(np.exp(min(logs)))  # twice, since the tables only approximate the bridge


def decisions(decider: Decider, truth: Sequence[Model], k: int, n: int, seed: int) -> tuple[Array, Array, Array]:
    """Under class k, each action's probability, its variance, and the most that one draw adds to it."""
    rng, own = np.random.default_rng([seed, 1]), truth[k]
    bridges = {
        r: {s: [_Table(*pair, s) for pair in zip(own.axes, rival.axes)] for s in _SHARES}
        for r, rival in enumerate(truth)
        if r != k
    }
    tables = [
        each for bridge in bridges.values() for each in bridge.values() if all(t.log_mass > -np.inf for t in each)
    ]
    count = n // (len(tables) + 1)
    x = np.concatenate(
        [own.sample(rng, count), *(np.transpose([t.sample(rng, count) for t in each]) for each in tables)]
    )
    logs = [own.logpdf(x), *(sum(table.logpdf(x[:, j]) for j, table in enumerate(each)) for each in tables)]
    weights = np.nan_to_num(len(logs) * np.exp(logs[0] - log_sum(np.array(logs))[0]))
    shares = np.where(decider.decide(x) == np.arange(decider.actions)[:, None], weights, 0)
    largest = shares.max(1) / len(x)
    for r in np.flatnonzero(largest == 0).tolist():  # no draw met this decision
        largest[r] = (
            _heaviest(decider, truth, k, r, bridges[r]) / count if r in bridges and k < decider.actions else np.inf
        )
    return shares.mean(1), shares.var(1) / len(x), largest
