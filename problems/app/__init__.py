"""The command line and the interactive page."""
