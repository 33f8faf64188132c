"""The classes of "On Computable Online Learning" (Hasrati and Ben-David, 2023), under a budget."""

from .enumerated import Enumerated

__all__ = ["Enumerated"]
