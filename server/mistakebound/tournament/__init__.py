"""A tournament: its configuration file, its bots, their trials and the local run."""
