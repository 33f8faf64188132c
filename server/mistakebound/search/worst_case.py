"""A bot's worst case in one arena, as a tournament would find it, for `check`."""

from typing import Any

from typing_extensions import TypedDict

from mistakebound.classes import Point
from mistakebound.engine.batches import Batch, play_batch, retry_void_games
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Clock
from mistakebound.game.seeds import derive_game_seeds, derive_seed
from mistakebound.leaderboard.ranking.pairings import Pairing
from mistakebound.leaderboard.ranking.searches import Coverage, SearchSettings
from mistakebound.leaderboard.ranking.standings import OPPONENT_ROLES, ROLE_SIGNS
from mistakebound.solver import compute_arena_value

from .jobs import SearchJob, attach_policy, create_placeholder


class WorstCase(TypedDict):
    """A bot's score against its best response in one arena, as `check --json` prints it."""

    arena: str
    rules: dict[str, Any]
    """The rules that differ from the defaults."""
    score: float
    margin: float | None
    proved: bool
    search: Coverage
    lower: float
    upper: float | None
    """Bounds on the arena's value."""
    witness: list[tuple[Point, float]]
    forfeit: str | None


async def find_worst_case(
    bot: RunnableBot,
    arena: Arena,
    clock: Clock,
    settings: SearchSettings,
    repetitions: int,
    seed: int,
) -> WorstCase:
    """Searches `bot` in `arena` under `clock` and `settings`, and plays `repetitions` games.

    The seeds of the search and of the games derive from `seed`.
    """
    role, opponent = bot.entry.role, create_placeholder(OPPONENT_ROLES[bot.entry.role], settings)
    learner, adversary = (bot, opponent) if role == "learner" else (opponent, bot)
    game_seeds = {n: derive_game_seeds(derive_seed(seed, n)) for n in range(repetitions)}
    batch = Batch(arena, learner, adversary, clock, game_seeds)
    result = await SearchJob.create(batch, settings, derive_seed(seed, "search")).run()
    batch = attach_policy(batch, result.policy)
    scored = await retry_void_games(
        lambda games: play_batch(games, lambda _, record: record), batch
    )
    scored.require_no_void_games()
    pairing = Pairing.from_scores(record.outcome.score for record in scored.games)
    worst = max(scored.games, key=lambda record: ROLE_SIGNS[role] * record.outcome.score)
    value = compute_arena_value(arena)
    return {
        "arena": arena.name,
        "rules": arena.rules.omit_defaults(),
        "score": pairing.mean,
        "margin": pairing.margin if pairing.game_count > 1 else None,
        "proved": result.summary.proves_score(pairing.mean, pairing.margin),
        "search": result.summary.coverage,
        "lower": value.lower,
        "upper": value.upper,
        "witness": list(zip(worst.moves.points, worst.moves.labels, strict=True)),
        "forfeit": worst.outcome.forfeit and worst.outcome.forfeit.reason,
    }
