"""Readers for what users type and save."""
