"""The standard normal distribution function and its inverse, kept by name so that they print as people write."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Function, S, erfc, erfinv, exp, pi, sqrt

# Asking SymPy whether a long number is infinite makes it evaluate the number.
INFINITIES = (S.Infinity, S.NegativeInfinity)


class Phi(Function):
    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        if isinstance(z, Quantile):
            return z.args[0]
        if z.is_Mul and isinstance(-z, Quantile):
            return 1 - (-z).args[0]
        return {S.Zero: S.Half, S.Infinity: S.One, S.NegativeInfinity: S.Zero}.get(z)

    def fdiff(self, argindex: int = 1) -> Expr:
        return exp(-(self.args[0] ** 2) / 2) / sqrt(2 * pi)

    def _eval_is_positive(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> Any:
        return in_sympy_terms(self)._evalf(prec)


class Quantile(Function):
    """The inverse of Phi."""

    @classmethod
    def eval(cls, p: Expr) -> Expr | None:
        if p.is_Rational and p < S.Half:
            return -cls(1 - p)
        return {S.Half: S.Zero, S.One: S.Infinity}.get(p)

    def fdiff(self, argindex: int = 1) -> Expr:
        return sqrt(2 * pi) * exp(self**2 / 2)

    def _eval_is_real(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> Any:
        return in_sympy_terms(self)._evalf(prec)


def in_sympy_terms(expression: Expr) -> Expr:
    """The same value with only SymPy's own functions, so that its text reads back anywhere."""
    without_phi = expression.replace(Phi, lambda z: erfc(-z / sqrt(2), evaluate=False) / 2)
    return without_phi.replace(Quantile, lambda p: sqrt(2) * erfinv(2 * p - 1, evaluate=False))
