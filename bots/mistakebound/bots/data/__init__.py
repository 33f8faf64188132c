"""Runs a learner on a fixed sample, with no adversary."""
