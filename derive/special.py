"""Functions that are kept by name, so that they print as a person writes them."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Function, S, erfc, erfinv, exp, pi, sqrt

# Asking SymPy whether a long number is infinite makes it evaluate the number.
INFINITIES = (S.Infinity, S.NegativeInfinity)


class Phi(Function):
    """The standard normal distribution function."""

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
        return _in_sympy_terms(self)._evalf(prec)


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
        return _in_sympy_terms(self)._evalf(prec)


class Exp(Function):
    """exp, kept as it is. SymPy would turn exp(2.7183 ln 12.345) into a root of a huge integer, and take minutes."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return self

    def _eval_is_positive(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> Any:
        return exp(self.args[0]._evalf(prec + 20))._evalf(prec) if self.is_number else None

    def _sympystr(self, printer: Any) -> str:
        return f"exp({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = rf"\exp\left({printer._print(self.args[0])}\right)"
        return rf"\left[{call}\right]^{{{exp}}}" if exp else call


def _in_sympy_terms(expression: Expr) -> Expr:
    without_phi = expression.replace(Phi, lambda z: erfc(-z / sqrt(2), evaluate=False) / 2)
    return without_phi.replace(Quantile, lambda p: sqrt(2) * erfinv(2 * p - 1, evaluate=False))
