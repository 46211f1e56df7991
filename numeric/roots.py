"""Zeros and extrema of many functions of one variable at once."""

from collections.abc import Callable

import numpy as np

from numeric.estimate import EPS, Array

# f(x, which) is the value at x[i] of function number which[i].
Functions = Callable[[Array, Array], Array]

_ZOOM = np.linspace(0, 1, 17)


def bracketed(f: Functions, a: Array, b: Array, fa: Array, fb: Array, tolerance: Array | float = 0.0) -> Array:
    """Where each function changes sign between a and b, by Chandrupatla's method. Jumps are found too."""
    roots = np.empty(len(a))
    which = np.arange(len(a))
    floor = np.maximum(1e-18 * np.abs(b - a), tolerance) + 2e-300
    step = fa / (fa - fb)
    step = np.where((step > 0.01) & (step < 0.99), step, 0.5)
    while len(which):
        x = a + step * (b - a)
        fx = f(x, which)
        same = (fx < 0) == (fa < 0)
        c, fc = np.where(same, a, b), np.where(same, fa, fb)
        b, fb = np.where(same, b, a), np.where(same, fb, fa)
        a, fa = x, fx
        least = (2 * EPS * np.abs(a) + floor) / np.abs(b - a)
        done = ~(least < 0.5) | (fa == 0)
        if done.any():
            roots[which[done]] = np.where(np.abs(fa) <= np.abs(fb), a, b)[done]
            if done.all():
                break
            a, b, c, fa, fb, fc, least, floor, which = (v[~done] for v in (a, b, c, fa, fb, fc, least, floor, which))
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        parabola = fa / (fb - fc) * (fc / (fb - fa) - (c - a) / (b - a) * fb / (fc - fa))
        step = np.where((phi * phi < xi) & ((1 - phi) ** 2 < 1 - xi), parabola, 0.5)
        step = np.fmin(np.fmax(step, least), 1 - least)
    return roots


def lowest(f: Functions, a: Array, b: Array, rounds: int = 10, sign_only: bool = False) -> tuple[Array, Array]:
    """The place and value of each function's minimum, by repeated zooming; or just far enough to know its sign."""
    places, least = np.empty(len(a)), np.empty(len(a))
    which = np.arange(len(a))
    for _ in range(rounds):
        if not len(which):
            break
        x = a[:, None] + (b - a)[:, None] * _ZOOM
        values = f(x.ravel(), np.repeat(which, len(_ZOOM))).reshape(x.shape)
        values = np.where(np.isnan(values), np.inf, values)
        rows, best = np.arange(len(which)), values.argmin(1)
        left, right = np.maximum(best - 1, 0), np.minimum(best + 1, len(_ZOOM) - 1)
        a, b, low = x[rows, left], x[rows, right], values[rows, best]
        places[which], least[which] = x[rows, best], low
        if sign_only:
            unsure = (low >= 0) & (2 * low < np.maximum(values[rows, left], values[rows, right]))
            a, b, which = a[unsure], b[unsure], which[unsure]
    return places, least


def spaced(x: Array) -> Array:
    """Ascending points without near-duplicates, between which rounding would decide whether a function falls."""
    gaps = np.diff(x)
    padded = np.concatenate([[0, 0], gaps, [0, 0]])
    around = np.maximum(np.maximum(padded[:-4], padded[1:-3]), np.maximum(padded[3:-1], padded[4:]))
    return x[np.append(True, gaps > np.minimum(1e-7 * around, 1e-9 * np.abs(x[1:])))]


def dips(x: Array, values: Array) -> tuple[Array, ...]:
    """Indices, along the last axis less one, of samples beside which a function may cross zero twice unseen."""
    size = np.abs(values)
    before, here, after = size[..., :-2], size[..., 1:-1], size[..., 2:]
    negative = values < 0
    alike = (negative[..., :-2] == negative[..., 1:-1]) & (negative[..., 2:] == negative[..., 1:-1])
    found = np.nonzero(alike & (here < before) & (here <= after))
    steps = np.diff(np.broadcast_to(x, values.shape)[found[:-1]], axis=-1) if values.ndim > 1 else np.diff(x)
    rows = (np.arange(len(found[0])),) if values.ndim > 1 else ()
    left, right = steps[(*rows, found[-1])], steps[(*rows, found[-1] + 1)]
    low = here[found]
    # A convex function stays above each chord's extension.
    fall = np.maximum((before[found] - low) * right / left, (after[found] - low) * left / right)
    keep = (low < 2 * fall) & (np.maximum(before[found], after[found]) - low > 1e-9 * low)
    keep &= np.minimum(left, right) > 1e-12 * np.maximum(left, right)  # else this is a kink, sampled on both sides
    return tuple(index[keep] for index in found)
