"""Isolates the modules and random generators of games that share a process."""
