"""One house learner in each file."""
