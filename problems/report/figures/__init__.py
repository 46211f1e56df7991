"""Figures, and the pieces that they are drawn with."""

from problems.report.figures.choice import figures
from problems.report.figures.diagram import block_diagram

__all__ = ["block_diagram", "figures"]
