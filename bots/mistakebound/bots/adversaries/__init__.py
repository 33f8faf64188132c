"""The house adversaries, one per file. A docstring is its bot's entry in `mistakebound list`."""
