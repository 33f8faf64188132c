"""Prints each command's result as text."""
