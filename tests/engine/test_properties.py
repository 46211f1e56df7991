"""What must hold for any classes, on seeded random ones."""

import random
from fractions import Fraction

import pytest

import problems
from tests.engine.exercises import normal, plane, problem


def drawn(seed, unit=1):
    """Two classes, with the feature measured in the given unit."""
    generator = random.Random(seed)

    def tenths(low, high):
        return Fraction(generator.randint(low, high), 10)

    def continuous():
        place, size = tenths(-20, 20) * unit, tenths(5, 25) * unit
        return generator.choice(
            [
                normal(place, size),
                {"laplace": {"location": place, "scale": size}},
                {"uniform": {"low": place - size, "high": place + size}},
                {"mixture": [{"weight": 0.4, **normal(place, size)}, {"weight": 0.6, **normal(place + size, unit)}]},
            ]
        )

    def positive():
        size = tenths(5, 25) * unit
        families = [{"exponential": {"rate": 1 / size}}, {"rayleigh": {"sigma": size}}]
        return generator.choice([*families, {"gamma": {"shape": tenths(12, 40), "rate": 1 / size}}])

    def in_plane():
        a, b, r = tenths(5, 20) * unit, tenths(5, 20), tenths(-7, 7)
        return plane([tenths(-20, 20) * unit, tenths(-20, 20)], [[a * a, r * a * b], [r * a * b, b * b]])

    make = [continuous, continuous, positive, in_plane][seed % 4]
    prior = tenths(2, 8)
    return [{"prior": prior, **make()}, {"prior": 1 - prior, **make()}]


@pytest.mark.parametrize("seed", range(12))
def test_no_rule_beats_the_bayes_risk(seed):
    others = [
        "ml",
        "mahalanobis",
        "euclidean",
        "minimax",
        "neyman-pearson",
        {"w1": "x1 < 0.3" if seed % 4 == 3 else "x < 0.3"},
    ]
    table = problem(*drawn(seed), loss=[[0, 1 + seed % 3], [2, 0.5]], compare=others, false_alarm=0.1)
    result = problems.solve(table)["compared_risks"]
    assert result.verified
    assert result.value[0] <= min(result.value) * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(12, 24))
def test_the_bounds_lie_above_the_error(seed):
    solution = problems.solve(problem(*drawn(seed)))
    error, chernoff, bhattacharyya = (solution[n].value for n in ("error", "chernoff_bound", "bhattacharyya_bound"))
    assert error <= chernoff * (1 + 1e-9) and chernoff <= bhattacharyya * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(24, 44))
def test_labels_and_units_change_nothing(seed):
    unit = Fraction(10) ** random.Random(seed).choice([-9, -3, 4, 9])
    plain, swapped, scaled = (
        problems.solve(problem(*classes)) for classes in (drawn(seed), drawn(seed)[::-1], drawn(seed, unit))
    )
    for other in (swapped, scaled):
        assert other["error"].value == pytest.approx(plain["error"].value, rel=1e-9) and other["error"].verified
    if seed % 4 != 3:
        assert swapped["thresholds"].value == pytest.approx(plain["thresholds"].value)
        assert [t / float(unit) for t in scaled["thresholds"].value] == pytest.approx(plain["thresholds"].value)
