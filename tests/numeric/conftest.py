import numpy as np
import pytest


@pytest.fixture
def within():
    """Asserts that an estimate's error bounds its distance from the truth, and is at most `tight` of it."""

    def check(estimate, truth, tight=1e-10):
        truth = np.array(truth, float)
        assert np.shape(estimate.value) == truth.shape == np.shape(estimate.error)
        assert (np.abs(estimate.value - truth) <= estimate.error + 2e-16 * np.abs(truth)).all(), (estimate, truth)
        assert (estimate.error <= tight * np.where(truth == 0, 1, np.abs(truth))).all(), estimate

    return check
