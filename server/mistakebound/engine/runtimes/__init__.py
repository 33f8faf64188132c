"""Starts the process that runs a bot."""
