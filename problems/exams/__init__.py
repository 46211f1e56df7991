"""Exam variants with their keys, and the marking of a class."""
