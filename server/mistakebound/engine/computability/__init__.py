"""The constructions of "On Computable Online Learning" that run a learner."""
