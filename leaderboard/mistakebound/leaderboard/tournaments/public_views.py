"""Stored games as the public sees them: public arenas only, with aliases and redacted crashes."""

from dataclasses import replace
from typing import Any

from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.record import Forfeit, Outcome, Record

from ..store import Store
from ..store.games import GameSummary, GameSummaryJson
from .participants import Participants
from .public_names import REVOKED


def list_public_games(
    store: Store,
    participants: Participants,
    arena: str | None = None,
    learner: str | None = None,
    adversary: str | None = None,
    **paging: Any,
) -> list[GameSummaryJson]:
    """Returns the games in `store` that match the public names `arena`, `learner` and `adversary`.

    `participants` decides what is public. `paging` is passed to `Store.list_games`.
    """
    arena_ids = [a.id for a in participants.replayable_arenas if arena in (None, a.name)]
    find_real_name = participants.public_names.find_real_name
    learner, adversary = (name and find_real_name(name) for name in (learner, adversary))
    games = []
    for game in store.list_games(arena_ids, learner, adversary, **paging):
        learner_id = _redact_bot(participants, game.learner, game.learner_version)
        adversary_id = _redact_bot(participants, game.adversary, game.adversary_version)
        outcome = _redact_outcome(game.outcome, learner_id[0], adversary_id[0], game.rounds)
        fields = *learner_id, *adversary_id, game.finished, game.rounds, outcome
        games.append(GameSummary(game.id, game.arena, *fields).as_json())
    return games


def find_public_record(store: Store, participants: Participants, game_id: int) -> Record | None:
    """Returns the game `game_id` in `store`, redacted, or None if `participants` may not see it."""
    if record := store.find_record(game_id, [a.id for a in participants.replayable_arenas]):
        for bot in (record.learner, record.adversary):
            bot.name, bot.version = _redact_bot(participants, bot.name, bot.version)
        names = record.learner.name, record.adversary.name
        record.outcome = _redact_outcome(record.outcome, *names, len(record.moves.labels))
    return record


def _redact_bot(participants: Participants, name: str, version: str) -> tuple[str, str]:
    """A bot chooses its own version string, so that of a revoked account is hidden too."""
    display_name = participants.get_display_name(name)
    return display_name, REVOKED if display_name == REVOKED else version


def _redact_outcome(outcome: Outcome, learner: str, adversary: str, round_count: int) -> Outcome:
    """A bot chooses its reason for resigning, so that of a revoked account is hidden."""
    if not (forfeit := outcome.forfeit):
        return outcome
    if (learner if forfeit.by == "learner" else adversary) == REVOKED:
        forfeit = Forfeit(forfeit.by, BotFailure(FailureKind.UNKNOWN, REVOKED))
    return replace(outcome, forfeit=forfeit.redact(round_count))
