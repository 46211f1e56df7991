"""Class means and scatter matrices, and whitening with a rank test that does not depend on units."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from numeric.estimator import Codes, DataError, Floats, blocks, require_finite

# The share of a feature's variance that the features before it must leave unexplained. Below it, fewer than six
# digits of the inverse could be trusted.
RANK_TOLERANCE = 1e-10
_ROUNDING = 4 * np.finfo(float).eps


class SingularError(DataError):
    """A covariance has no inverse."""


def by_class(codes: Codes, counts: Codes) -> list[Codes]:
    """Each class's row numbers."""
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")  # a radix sort, on small types
    ends = np.cumsum(counts).tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends)]


def class_moments(rows: Floats, codes: Codes, counts: Codes, diagonal: bool = False) -> tuple[Floats, Floats]:
    """The means, and the sums of products of deviations: a matrix a class, or only its diagonal."""
    d = rows.shape[1]
    means = np.empty((len(counts), d))
    scatters = np.zeros((len(counts), d) if diagonal else (len(counts), d, d))
    for k, members in enumerate(by_class(codes, counts)):
        # Measured from a row of the class, an offset costs no digits and a constant column gives exactly zero.
        origin, total = rows[members[0]], np.zeros(d)
        for block in blocks(len(members), d):
            part = rows.take(members[block], axis=0) if rows.flags.c_contiguous else rows[members[block]]
            part -= origin
            ones = np.ones(len(part))
            if not block.start:
                centre = origin + ones @ part / len(part)
                part -= centre - origin
                origin = centre
            total += ones @ part
            scatters[k] += np.einsum("ij,ij->j", part, part) if diagonal else part.T @ part
        shift = total / len(members)
        means[k] = origin + shift
        scatters[k] -= total * shift if diagonal else total[:, None] * shift
    require_finite(scatters, rows)
    return means, scatters


def is_constant(variances: Floats, means: Floats) -> np.typing.NDArray[np.bool_]:
    """True where the spread is no more than the rounding of the values themselves."""
    return variances <= (_ROUNDING * means) ** 2


def spread(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; 1 for a constant column, which scaling then leaves alone."""
    (mean,), (scatter,) = class_moments(rows, np.zeros(len(rows), np.uint8), np.array([len(rows)]), diagonal=True)
    variances = scatter / max(len(rows) - 1, 1)
    return mean, np.sqrt(np.where(is_constant(variances, mean), 1.0, variances))


def _factor(correlations: Floats) -> Floats | None:
    try:
        lower = np.linalg.cholesky(correlations)
    except np.linalg.LinAlgError:
        return None
    return lower if lower.diagonal(axis1=-2, axis2=-1).min() ** 2 > RANK_TOLERANCE else None


def whiten(covariances: Floats, features: Sequence[str], refusal: Callable[[int, str], str]) -> tuple[Floats, Floats]:
    """For each covariance C, a matrix A with A C A' = I, and ln |C|. `refusal(k, cause)` words the error."""
    deviations = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    correlations = covariances / deviations[:, :, None] / deviations[:, None, :]
    lower = _factor(correlations)
    if lower is None:
        k = next(k for k, matrix in enumerate(correlations) if _factor(matrix) is None)
        raise SingularError(refusal(k, _dependence(correlations[k], features)))
    log_determinants = 2 * np.log(lower.diagonal(axis1=1, axis2=2) * deviations).sum(axis=1)
    return np.linalg.inv(lower) / deviations[:, None, :], log_determinants


def _dependence(correlation: Floats, features: Sequence[str]) -> str:
    """Name the first feature that the ones before it determine."""
    sound, singular = 1, len(correlation)
    while singular - sound > 1:
        middle = (sound + singular) // 2
        sound, singular = (sound, middle) if _factor(correlation[:middle, :middle]) is None else (middle, singular)
    weights = np.linalg.solve(correlation[:sound, :sound], correlation[:sound, sound])
    others = [features[at] for at in np.flatnonzero(abs(weights) > 1e-4)]
    return f"{features[sound]} is a linear function of {', '.join(others[:5])}{', ...' * (len(others) > 5)}"
