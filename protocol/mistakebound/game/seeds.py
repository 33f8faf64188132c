"""Random seeds. They are derived by a one-way hash, so a bot's seed reveals no other seed."""

import hashlib
import secrets

from mistakebound.common.errors import BadInput


def generate_seed() -> int:
    """Returns a new random 128-bit seed."""
    return secrets.randbits(128)


def derive_seed(seed: int, *path: str | int) -> int:
    """Returns the 128-bit child of `seed` that `path` identifies."""
    return int.from_bytes(hashlib.blake2b(ascii((seed, *path)).encode(), digest_size=16).digest())


def parse_seed(seed: int | str | None) -> int:
    """Parses the user's `seed`, a number or decimal or hex text. Returns a new seed for None."""
    if seed is None:
        return generate_seed()
    try:
        number = int(text := str(seed).strip().lower(), 16 if text.startswith("0x") else 10)
    except ValueError:
        number = -1
    if not 0 <= number < 2**256:
        form = "a whole number of up to 256 bits, such as 7 or 0x1f"
        raise BadInput(f"a seed is {form}, not {seed!r:.80}")
    return number


def seed_to_json(seed: int) -> int | str:
    """Returns `seed` for JSON and `parse_seed`: as hex text if a double would round it."""
    return seed if seed < 2**53 else hex(seed)


def derive_game_seeds(master_seed: int) -> tuple[int, int]:
    """Returns the learner's and the adversary's seeds for a single game with `master_seed`."""
    return derive_seed(master_seed, "learner"), derive_seed(master_seed, "adversary")
