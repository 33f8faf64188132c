"""The seeds of a server's pairings."""

from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.tournaments.snapshot import StoredArena
from mistakebound.server.scheduling.game_seeds import GameSeeds


def test_a_final_gives_every_upload_the_same_seed_even_after_a_restart(tmp_path):
    house_bot = Entry("random", "1", "adversary", house=True)
    first, second = Entry("a/x", "1", "learner"), Entry("b/y", "2", "learner")
    final = StoredArena(1, "final", None, None, True, {})

    def derive_seed(store_name, learner, is_connected=False):
        with Store(tmp_path / store_name) as store:
            return GameSeeds(store).derive_seed(final, (learner, house_bot), is_connected)

    assert derive_seed("a", first) == derive_seed("a", second) != derive_seed("b", first)
    assert derive_seed("a", first, True) != derive_seed("a", first, True)
