"""Algorithms and base classes that several house bots use."""
