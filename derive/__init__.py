"""Exact mathematics: class models in, derivations out."""
