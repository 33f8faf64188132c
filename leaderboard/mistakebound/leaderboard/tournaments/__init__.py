"""A stored tournament: its configuration, participants, due pairings and public views."""
