"""Compares the regret of learners, against adversaries or on a CSV dataset."""
