"""The built-in problems, as ordinary problem files, and what lists, verifies and prints them."""
