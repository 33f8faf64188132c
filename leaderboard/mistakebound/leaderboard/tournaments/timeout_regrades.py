"""Voids the timeouts that happened under a shorter clock than the current one."""

from functools import partial

from mistakebound.game.failures import BotFailure
from mistakebound.game.rules import Clock

from ..store import Store
from ..store.regrades import void_forfeited_pairings
from ..store.submissions import Submissions
from .snapshot import TournamentSnapshot


def void_excused_timeouts(store: Store, snapshot: TournamentSnapshot, clock: Clock) -> None:
    """Voids the timeouts of `snapshot` in `store` whose limit `clock` raises.

    Their pairings become due again, as do the trials that left an account without a bot.
    """
    submissions, is_excused = Submissions(store), partial(BotFailure.is_excused_by, clock=clock)
    with store.transaction(write=True):
        for arena in snapshot.arenas:
            void_forfeited_pairings(store, arena.id, is_excused)
        uploads = submissions.list_all(snapshot.assignment)
        # An accepted upload is final, so a rejected one is not retried if it could replace it.
        accepted = [upload for upload in uploads if upload.status == "accepted"]
        occupied = {(upload.account, role) for upload in accepted for role in (upload.role, None)}
        for upload in uploads:
            if upload.status == "rejected" and (upload.account, upload.role) not in occupied:
                failures = submissions.get_trial_result(upload.id)["failures"]
                if all(is_excused(BotFailure.from_json(failure)) for failure in failures):
                    submissions.reset_trial(upload.id)
