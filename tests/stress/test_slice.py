import numpy as np
import pytest

import problems
from tests.stress import generate, judge


@pytest.mark.parametrize("seed", range(2, 22))
def test_a_random_problem_agrees_with_brute_force(seed):
    assert judge.judge(seed) == ("verified", "")


def test_brute_force_notices_a_wrong_result():
    case = generate.case(1)
    results = problems.solve(case.problem()).json()["results"]
    assert not list(judge.differences(case, results))
    results["thresholds"]["value"].pop(0)
    results["confusion"]["value"] = np.array(results["confusion"]["value"]) * (1 + 1e-7)
    assert {line.split()[0] for line in judge.differences(case, results)} >= {"thresholds", "confusion"}


def test_a_junction_of_three_regions_just_beside_a_tangency():
    experiment = problems.solve(generate.case(5193).problem()).witness.experiment
    assert experiment.confusion().value == pytest.approx(experiment.confusion_again().value, rel=1e-11)
