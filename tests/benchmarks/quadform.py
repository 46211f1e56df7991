"""The Bayes error of two normal classes, beside gx2. It is handed the boundary, which we must find ourselves."""

import warnings

import gx2
import numpy as np

from numeric import bayes_error
from tests.benchmarks.timing import seconds


def classes(d, apart):
    rng = np.random.default_rng(d)
    factors = rng.normal(size=(2, d, 3 * d))
    return apart * rng.normal(size=(2, d)) / d**0.5, factors @ factors.mT / (3 * d)


def rows():
    for d, target in ((1, 5), (2, 5), (5, 5), (12, 5), (100, 2)):
        for name, apart in (("different means", 1.5), ("equal means", 0.0)):
            (m0, m1), (c0, c1) = means, covariances = classes(d, apart)
            boundary = gx2.norm_class_opt_bd(m0, c0, m1, c1, p0=0.4, p1=0.6)

            def ours(means=means, covariances=covariances):
                return bayes_error(means, covariances, [0.4, 0.6])

            def peer(arguments=(m0, c0, m1, c1, boundary)):
                with warnings.catch_warnings(action="ignore"):
                    return gx2.norm_err(*arguments, p0=0.4, p1=0.6)

            assert abs(ours() - peer()) < 1e-4
            case = f"bayes_error, d = {d}, {name}"
            yield case, seconds(ours, 15), "gx2.norm_err", seconds(peer), target if apart else 1
