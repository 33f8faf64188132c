"""Decides which games and jobs run next, and runs them."""
