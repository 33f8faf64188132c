"""The learners and the proofs of "On Computable Online Learning" (Hasrati and Ben-David, 2023)."""
