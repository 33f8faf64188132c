"""Loads arenas, whose classes may come from users' files."""
