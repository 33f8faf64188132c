"""The game: its rules, referee and record. This package does no I/O."""
