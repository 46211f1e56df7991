"""Problem files in, verified worked solutions out."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a command that needs no algebra does not pay for it.
_HOMES = {
    "solve": "problems.api",
    "prove": "problems.proofs.library",
    "fit": "problems.learning.fit",
    "cluster": "problems.learning.cluster",
    "InputError": "problems.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'problems' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
