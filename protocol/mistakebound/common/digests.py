"""Short content hashes, which identify files, bot versions and arenas."""

import hashlib


def compute_digest(content: bytes) -> str:
    """Returns the first 16 hex digits of the SHA-256 hash of `content`."""
    return hashlib.sha256(content).hexdigest()[:16]
