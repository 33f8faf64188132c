"""Hypothesis classes, their version spaces and their ERM."""

from mistakebound.common.errors import BadInput, IllegalMove

from .base import HypothesisClass, IntegerPoints
from .finite import ListedClass, Table
from .loss_trackers import Tally
from .points import Hypothesis, Point
from .specs import families, load_class
from .version_spaces import EMPTY, VersionSpace

__all__ = [
    "EMPTY",
    "BadInput",
    "Hypothesis",
    "HypothesisClass",
    "IllegalMove",
    "IntegerPoints",
    "ListedClass",
    "Point",
    "Table",
    "Tally",
    "VersionSpace",
    "families",
    "load_class",
]
