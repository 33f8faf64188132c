"""The seeds of a server's games. They never depend on a name, so equal uploads play equal games."""

from mistakebound.game import seeds
from mistakebound.leaderboard.ranking.entries import Entry, Pair
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.tournaments.snapshot import StoredArena

_MASTER_SEED_KEY = "master seed"


class GameSeeds:
    """Derives seeds from the master seed in `store`, which is created on first use."""

    def __init__(self, store: Store) -> None:
        with store.transaction(write=True):
            if (text := store.get_metadata(_MASTER_SEED_KEY)) is None:
                store.set_metadata(_MASTER_SEED_KEY, text := f"{seeds.generate_seed():x}")
        self._master_seed = int(text, 16)

    def derive_seed(self, arena: StoredArena, pair: Pair, has_connected_bot: bool) -> int:
        """Returns the seed of `pair` in `arena`.

        In a final, every upload gets the same seed. An open arena publishes its games, so there
        the seed depends on the versions. A connected bot can keep state between games, so
        `has_connected_bot` gives a new seed on every call.
        """
        if has_connected_bot:
            return seeds.generate_seed()

        def get_seed_name(entry: Entry) -> str:
            return entry.name if entry.house else "" if arena.final else entry.version

        return seeds.derive_seed(self._master_seed, arena.id, *map(get_seed_name, pair))
