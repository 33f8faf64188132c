"""The house learners, one per file. A docstring is its bot's entry in `mistakebound list`."""
