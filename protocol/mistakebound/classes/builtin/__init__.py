"""The built-in families. Any class here that defines `usage` is discovered automatically."""
