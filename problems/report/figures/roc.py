"""The receiver operating characteristic of the likelihood-ratio test."""

from __future__ import annotations

from typing import Any

import numpy as np

from numeric.estimate import Array
from problems.report.figures import style
from problems.report.figures.scene import Scene


def curve(scene: Scene) -> Array:
    """False-alarm and detection rates, (2, n): small cells of the feature space, taken in order of their ratio."""
    first = scene.models[0]
    if first.dimension > 1:
        logs = scene.log_densities(np.concatenate(scene.samples))
        masses = np.repeat(np.eye(2), len(scene.samples[0]), axis=1) / len(scene.samples[0])
        ratios = np.round(logs[1] - logs[0], 9)
    else:
        if first.discrete:
            masses = np.exp(scene.log_densities(np.unique(np.concatenate([m.atoms(-30) for m in scene.models]))))
        else:
            marks = [np.quantile(sample, np.linspace(0, 1, 300)) for sample in scene.samples]
            edges = np.unique(np.concatenate([[-np.inf, np.inf], *marks, *(m.kinks for m in scene.models)]))
            masses = np.array([model.mass(edges[:-1], edges[1:])[0] for model in scene.models]).clip(0)
        ratios = np.round(np.log(masses[1]) - np.log(masses[0]), 9)
    order = np.argsort(-ratios, kind="stable")
    last_of_ties = np.append(ratios[order][1:] != ratios[order][:-1], True)
    return np.hstack([np.zeros((2, 1)), np.cumsum(masses[:, order], axis=1)[:, last_of_ties]])


def draw_roc(canvas: Any, scene: Scene, point: tuple[float, float] | None) -> None:
    axes = canvas.subplots()
    rates = curve(scene)
    if rates.shape[1] > 700:
        rates = rates[:, np.linspace(0, rates.shape[1] - 1, 700).astype(int)]
    axes.fill_between(*rates, color=style.tint(0, 0.1), linewidth=0)
    corners = {"marker": "o", "markersize": 3} if scene.models[0].discrete and rates.shape[1] < 60 else {}
    axes.plot(*rates, color=style.colour(0), label="likelihood-ratio tests", clip_on=False, **corners)
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle=style.dashes(3), label="guessing")
    if point:
        label = f"this rule: ({', '.join(map(style.number, point))})"
        axes.plot(
            *point,
            "D",
            color=style.colour(1),
            markeredgecolor="white",
            markersize=7,
            label=label,
            clip_on=False,
            zorder=5,
        )
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="false-alarm rate", ylabel="detection rate", aspect="equal")
    axes.legend(loc="lower right", fontsize=8, handlelength=1.5, borderaxespad=0.1)
