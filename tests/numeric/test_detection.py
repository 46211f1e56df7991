import numpy as np
import pytest
from scipy import special, stats

from numeric.decide import Minimax, NeymanPearson
from numeric.experiment import Inconclusive, repeated
from tests.numeric.models import (
    binomial,
    density,
    exponential,
    independent,
    laplace,
    mixture,
    normal,
    poisson,
    trial,
    uniform,
)


def shifted(d, distance=2):
    return normal(np.zeros(d), np.eye(d)), normal(np.full(d, distance / d**0.5), np.eye(d))


@pytest.mark.parametrize("d", [1, 2, 6])
@pytest.mark.parametrize("rate", [0.05, 1e-30])
def test_neyman_pearson_for_a_shift(d, rate, within):
    experiment, z = trial(*shifted(d), rule=NeymanPearson(rate)), -special.ndtri(rate)
    within(experiment.level(), np.exp(2 * z - 2), 1e-9)
    within(experiment.level_again(), np.exp(2 * z - 2), 1e-9)
    within(experiment.confusion()[1], [rate, special.ndtr(2 - z)], 1e-9)


def test_neyman_pearson_randomizes(within):
    experiment = trial(poisson(2), poisson(5), rule=NeymanPearson(0.05))
    assert experiment.runs() == [(0, 4, 0), (5, 5, -1), (6, np.inf, 1)]
    within(experiment.randomization(), (0.05 - stats.poisson.sf(5, 2)) / stats.poisson.pmf(5, 2))
    within(experiment.level_again(), 2.5**5 * np.exp(-3))
    experiment = trial(laplace(0, 1), laplace(2, 1), rule=NeymanPearson(0.05))
    assert experiment.regions()[1] == [0, -1]
    within(experiment.randomization(), 0.1 * np.exp(2))
    within(experiment.confusion_again()[1], [0.05, 0.05 * np.exp(2)])


def test_neyman_pearson_spends_no_false_alarm_in_vain(within):
    within(trial(uniform(0, 10), uniform(9, 12), rule=NeymanPearson(0.3)).confusion(), [[0.9, 0], [0.1, 1]])


def test_minimax(within):
    golden = (5**0.5 - 1) / 2  # exp(-threshold), from u + u² = 1
    experiment = trial(exponential(1), exponential(2), rule=Minimax())
    within(experiment.regions()[0], [-np.log(golden)])
    within(experiment.least_favourable_prior(), 2 * golden / (1 + 2 * golden))
    experiment = trial(uniform(0, 2), uniform(1, 4), rule=Minimax(), loss=[[0, 2], [1, 0]])
    assert experiment.regions()[1] == [0, -1, 1]
    within(experiment.randomization(), 4 / 7)
    within(experiment.least_favourable_prior(), 4 / 7)


def test_minimax_needs_two_classes():
    with pytest.raises(Inconclusive):
        trial(normal(0, 1), normal(1, 1), normal(2, 1), rule=Minimax()).confusion()


def test_the_level_of_the_bayes_rule(within):
    within(trial(*shifted(1), priors=[0.8, 0.2], loss=[[1, 7], [4, 2]]).level(), 0.8 * 3 / (0.2 * 5))


def test_a_test_in_the_plane_without_normal_classes(within):
    experiment = trial(repeated(exponential(2), 2), repeated(exponential(1), 2), rule=NeymanPearson(0.1))
    within(experiment.confusion()[1, 1], stats.gamma.sf(stats.gamma.isf(0.1, 2) / 2, 2), 1e-9)


@pytest.mark.parametrize(
    ("classes", "area", "at_a_tenth"),
    [
        (shifted(1), special.ndtr(2**0.5), special.ndtr(2 + special.ndtri(0.1))),
        (shifted(5), special.ndtr(2**0.5), special.ndtr(2 + special.ndtri(0.1))),
        ((normal(0, 1), normal(0, 4)), 2 / np.pi * np.arctan(2), 2 * special.ndtr(special.ndtri(0.05) / 2)),
        ((normal([0, 0], np.eye(2)), normal([0, 0], 3 * np.eye(2))), 0.75, 0.1 ** (1 / 3)),
        ((exponential(3), exponential(1)), 0.75, 0.1 ** (1 / 3)),
        ((uniform(0, 2), uniform(1, 3)), 0.875, 0.6),
        ((binomial(1, 0.2), binomial(1, 0.7)), 0.75, 0.35),
        (shifted(2, 0), 0.5, 0.1),
    ],
)
def test_roc(classes, area, at_a_tenth, within):
    experiment = trial(*classes)
    within(experiment.auc(), area)
    within(experiment.auc_again(), area)
    within(experiment.detection_at([0.1, 1]), [at_a_tenth, 1])
    false_alarms, detections = experiment.roc(60)
    assert np.trapezoid(detections, false_alarms) == pytest.approx(area, abs=2e-3)


def test_an_area_by_simulation(within):
    within(trial(repeated(exponential(2), 3), repeated(exponential(1), 3)).auc(), stats.f.cdf(2, 6, 6), 0.02)


def twice(model):
    return mixture([0.5, 0.5], [model, model])


@pytest.mark.parametrize(
    ("classes", "integral"),
    [
        (shifted(1), lambda s: np.exp(-2 * s * (1 - s))),
        (shifted(7, 60), lambda s: np.exp(-1800 * s * (1 - s))),
        (tuple(map(twice, shifted(2))), lambda s: np.exp(-2 * s * (1 - s))),
        ((normal([0, 0], np.eye(2)), normal([0, 0], 4 * np.eye(2))), lambda s: 4**s / (1 + 3 * s)),
        ((exponential(1), exponential(3)), lambda s: 3 ** (1 - s) / (3 - 2 * s)),
        ((uniform(0, 2), uniform(1, 4)), lambda s: 2**-s * 3 ** (s - 1)),
        ((poisson(2), poisson(5)), lambda s: np.exp(2**s * 5 ** (1 - s) - 5 + 3 * s)),
        (
            (independent(exponential(1), normal(0, 1)), independent(exponential(3), normal(2, 1))),
            lambda s: 3 ** (1 - s) / (3 - 2 * s) * np.exp(-2 * s * (1 - s)),
        ),
        (
            (density((0, 1, lambda x: np.log(2 * x))), density((0, 1, lambda x: np.log(2 - 2 * x)))),
            lambda s: 2 * special.beta(1 + s, 2 - s),
        ),
    ],
)
def test_chernoff(classes, integral, within):
    experiment, bound = trial(*classes, priors=[0.45, 0.55]), lambda s: 0.45**s * 0.55 ** (1 - s) * integral(s)
    for s in (0.0, 0.3):
        within(experiment.chernoff_bound(s), bound(s))
        within(experiment.chernoff_bound_again(s), bound(s), 0.02 if classes[0].discrete else 1e-9)
    best, least = experiment.chernoff_optimum()
    within(least, bound(best.value))
    assert best.error < 1e-9
    assert least.value <= bound(np.clip(best.value + np.array([-1e-5, 1e-5]), 0, 1)).min() * (1 + 1e-12)
