"""Plays one batch of games, wherever its bots run."""
