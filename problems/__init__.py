"""Problem files in, verified worked solutions out."""
