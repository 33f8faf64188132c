"""Decides when a bot has exceeded its clock."""
