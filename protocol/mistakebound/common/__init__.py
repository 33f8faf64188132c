"""Utilities that do not depend on the game: errors, files, CSV and formatting."""
