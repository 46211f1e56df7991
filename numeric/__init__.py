"""Floating-point mathematics, written apart from the exact half so that it can check it."""

from importlib import import_module
from typing import Any

# Loaded on first use: importing one module of this package must not load the rest.
_HOMES = {
    "AndersonSeries": "anderson",
    "KNN": "neighbours",
    "LDA": "classifiers",
    "Mahalanobis": "classifiers",
    "NaiveBayes": "classifiers",
    "NearestMean": "classifiers",
    "QDA": "classifiers",
    "Selected": "selection",
    "bayes_error": "quadform",
    "bootstrap_error": "validation",
    "confusion": "validation",
    "cross_validate": "validation",
    "leave_one_out": "validation",
    "roc": "validation",
    "sweep_radius": "forel",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'numeric' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"numeric.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
