"""A small proof kernel for matrix and scalar algebra in symbolic dimension, and the theorems proved with it."""
