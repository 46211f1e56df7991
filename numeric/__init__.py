"""Floating-point mathematics, written apart from the exact half so that it can check it."""
