"""Machine-checked proofs: the built-in theorems, and chains that users write."""

from problems.proofs.library import prove

__all__ = ["prove"]
