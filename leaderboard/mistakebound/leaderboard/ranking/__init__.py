"""Computes standings and ranks from the scores of games."""
