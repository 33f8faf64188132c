"""Stores finished games, and derives standings, grades, pages and exports from them."""
