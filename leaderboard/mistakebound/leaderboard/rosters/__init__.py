"""Reads a course's roster, and matches it to accounts."""
