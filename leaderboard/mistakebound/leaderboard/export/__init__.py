"""Writes stored results and shattered trees to files."""
