"""The SQLite database that holds games, accounts, submissions and assignments."""

from .database import FILE_NAME
from .games import PackedGame, Store

__all__ = ["FILE_NAME", "PackedGame", "Store"]
