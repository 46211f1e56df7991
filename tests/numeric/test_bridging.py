"""Rare mistakes between products, against a closed form."""

import numpy as np
import pytest
from scipy import stats

from numeric.decide import Bayes
from numeric.experiment import Experiment
from numeric.families import build


@pytest.mark.parametrize(("features", "ratio"), [(4, 30), (6, 300)])
def test_a_rare_error_of_independent_exponentials(features, ratio):
    # The rule looks at the sum alone, which is a gamma variable under each class.
    classes = [
        build("independent", {"components": [build("exponential", {"rate": rate})] * features}) for rate in (ratio, 1)
    ]
    threshold = features * np.log(ratio) / (ratio - 1)
    truth = np.array([stats.gamma.sf(threshold * ratio, features), stats.gamma.cdf(threshold, features)])
    found = Experiment(classes, [0.5, 0.5], [[0, 1], [1, 0]], Bayes()).confusion()[[1, 0], [0, 1]]
    assert (np.abs(found.value - truth) <= found.error).all()
    assert (found.error < 0.2 * truth).all()
