"""Computes Littlestone and VC dimensions, the values of games, and the slip of each move."""

from .arena_values import compute_arena_value, find_announcement, get_initial_position
from .bounds import Bounds
from .budget import Budget, OutOfReach
from .littlestone import compute_class_ldim, compute_house_ldim, search_ldim
from .positions import Position, compute_best_prediction
from .slips import Review, Slips, review_game
from .vc import compute_vc_dimension

__all__ = [
    "Bounds",
    "Budget",
    "OutOfReach",
    "Position",
    "Review",
    "Slips",
    "compute_arena_value",
    "compute_best_prediction",
    "compute_class_ldim",
    "compute_house_ldim",
    "compute_vc_dimension",
    "find_announcement",
    "get_initial_position",
    "review_game",
    "search_ldim",
]
