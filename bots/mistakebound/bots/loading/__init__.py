"""Parses bot specs, loads the code that they name, and creates bot instances."""
