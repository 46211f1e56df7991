"""Whether some values of the symbols give several expressions their wanted signs: a proof that none do, or a search."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product

from flint import arb, ctx
from sympy import Add, Expr, Rational, S, Symbol, default_sort_key

from derive.balls import ball, ball_function
from derive.logarithms import multiplied_out

Sample = dict[Symbol, Expr]
Row = dict[Expr, Expr]  # a sum of terms that is positive, by their coefficients

BITS = 128
_MOST_ROWS = 300
_STEPS = 120


def bounds(kinds: Mapping[Symbol, str]) -> list[Expr]:
    """What is positive wherever the values are admissible."""
    return [symbol for symbol, kind in kinds.items() if kind != "real"] + [
        1 - symbol for symbol, kind in kinds.items() if kind == "probability"
    ]


def _row(expression: Expr) -> Row:
    row: Row = {}
    for term in Add.make_args(multiplied_out(expression)):
        number, rest = term.as_independent(*term.free_symbols, as_Add=False)
        row[rest] = row.get(rest, S.Zero) + number
    return row


def impossible(positive: list[Expr]) -> bool:
    """True where these cannot all be positive, by Fourier-Motzkin elimination. False proves nothing.

    Each term that is not a number counts as an unknown of its own, so for linear conditions the test is complete.
    """
    rows = list(map(_row, positive))
    unknowns = sorted({term for row in rows for term in row} - {S.One}, key=default_sort_key)
    rows += [{term: S.One} for term in unknowns if term.is_positive]
    for term in unknowns:
        above, below = ([row for row in rows if side * ball(row.get(term, S.Zero), BITS) > 0] for side in (1, -1))
        rows = [row for row in rows if row.get(term, 0) == 0]
        if len(rows) + len(above) * len(below) > _MOST_ROWS:
            return False
        for one, other in product(above, below):
            keys = (one.keys() | other.keys()) - {term}
            rows.append({k: multiplied_out(other.get(k, 0) * one[term] - one.get(k, 0) * other[term]) for k in keys})
    return any(ball(row.get(S.One, S.Zero), BITS) <= 0 for row in rows)


def search(target: Expr, positive: list[Expr], samples: list[Sample]) -> Sample | None:
    """Values at which the target is positive too, by climbing it along each symbol from the best of the samples.

    A step that gains grows and one that does not turns back shorter, so far and narrow places are both reached.
    """
    symbols = sorted(samples[0], key=default_sort_key)
    height, *conditions = (ball_function(each, symbols, BITS) for each in (target, *positive))
    linked = target.free_symbols.union(*(each.free_symbols for each in positive if each.has(*target.free_symbols)))
    with ctx.workprec(BITS):
        starts = [[ball(sample[symbol], BITS) for symbol in symbols] for sample in samples[::10]]
        here = max(starts, key=lambda point: float(height(*point)))
        best, steps = height(*here), [(float(value) or 1.0) / 3 for value in here]
        for _, at in product(range(_STEPS), [at for at, symbol in enumerate(symbols) if symbol in linked]):
            moved = float(here[at]) + steps[at]
            there = [*here[:at], arb(moved), *here[at + 1 :]]
            if abs(moved) < 1e30 and (value := height(*there)).mid() >= best.mid():
                if value.is_finite() and all(condition(*there) > 0 for condition in conditions):
                    here, best, steps[at] = there, value, 3 * steps[at]
                    if best > 0:
                        return {symbol: Rational(float(each)) for symbol, each in zip(symbols, here)}
                    continue
            steps[at] /= -math.sqrt(5)
    return None
