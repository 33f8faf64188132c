"""One game."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.base import Bot
from mistakebound.bots.loading.specs import BestResponseSpec, BotSpec, parse_bot_spec
from mistakebound.common.errors import BadInput, InternalError
from mistakebound.engine.async_utils import run_blocking
from mistakebound.engine.batches import Batch, BatchResult, play_batch, retry_void_games
from mistakebound.engine.bot_inspection import inspect_bot, require_playable
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.game import seeds
from mistakebound.game.arena import Arena
from mistakebound.game.record import Forfeit, Record
from mistakebound.game.rules import ROLES, Clock, Role
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.search.jobs import SearchJob, attach_policy, create_placeholder
from mistakebound.solver import Bounds, Review, review_game
from mistakebound.solver.significance import Significance, compute_significance

from .inputs import parse_game_rules

__all__ = ["AnyBot", "GameResult", "Significance", "play"]

AnyBot = str | os.PathLike[str] | type[Bot]


@dataclass(frozen=True)
class GameResult:
    """A finished game, with its score and its slips."""

    record: Record
    arena: Arena
    seed: int
    logs: dict[Role, str]
    """The end of what each child process printed."""
    heuristic: frozenset[Role]
    """The roles of house bots that aim at perfect play, where the game is beyond the solver."""

    @cached_property
    def review(self) -> Review:
        """The value and the slips, computed on first use."""
        return review_game(self.arena, self.record)

    @cached_property
    def significance(self) -> list[Significance] | None:
        """The significance of each round's input, in a classic game that has slips."""
        rules, moves = self.record.rules, self.record.moves
        if not (rules.is_classic and self.review.slips):
            return None
        space = self.arena.hypothesis_class.create_search_space()
        return list(compute_significance(space, zip(moves.points, moves.labels, strict=True)))

    @property
    def bounds(self) -> Bounds:
        """Proven bounds on the score under perfect play."""
        return self.review.bounds

    @property
    def loss(self) -> float:
        """The learner's total loss."""
        return self.record.outcome.loss

    @property
    def regret(self) -> float:
        """The loss less that of the best hypothesis."""
        return self.record.outcome.regret

    @property
    def score(self) -> float:
        """The loss, or the regret if agnostic; after a forfeit, the offender's worst score."""
        return self.record.outcome.score

    @property
    def forfeit(self) -> Forfeit | None:
        """The role that forfeited, as `by`, and its `reason`."""
        return self.record.outcome.forfeit

    @property
    def value(self) -> float | None:
        """The score under perfect play, if it is known exactly."""
        return self.bounds.value

    def rows(self) -> list[dict[str, Any]]:
        """Returns a row for each round."""
        rounds: list[dict[str, Any]] = self.as_json()["rounds"]
        return rounds

    def as_json(self) -> dict[str, Any]:
        """Returns what `play --json` prints."""
        extra = {"seed": seeds.seed_to_json(self.seed), "heuristic": sorted(self.heuristic)}
        game, unknown = self.review.as_json(self.record), Significance(None, None, None)
        for index, row in enumerate(game["rounds"]):
            row |= (self.significance[index] if self.significance else unknown).as_json()
        return extra | game


def play(
    learner: AnyBot,
    adversary: AnyBot,
    spec: str | os.PathLike[str],
    *,
    seed: int | str | None = None,
    trust: bool = False,
    **rules: Any,
) -> GameResult:
    """Plays one game.

    Args:
        learner: A house name, a path, or a subclass of Learner.
        adversary: A house name, a path, or a subclass of Adversary.
        spec: The hypothesis class, such as "thresholds:7", or the path of its file.
        seed: Makes the result repeatable.
        trust: Whether bot files run in this process, with no sandbox and no clock.
        **rules: The game's rules, such as `rounds=10` or `agnostic=True`.
    """
    arena = load_arena(parse_game_rules(spec, rules))
    master_seed, clock = seeds.parse_seed(seed), Clock()

    specs = [parse_bot_spec(learner), parse_bot_spec(adversary)]
    if all(isinstance(bot, BestResponseSpec) for bot in specs):
        raise BadInput("best-response is computed against its opponent, so name another bot")

    async def prepare_bot(bot: BotSpec, role: Role) -> RunnableBot:
        if isinstance(bot, BestResponseSpec):
            return create_placeholder(role, SearchSettings())
        runnable_bot = await inspect_bot(bot, [arena], clock, trust)
        require_playable(runnable_bot, role, arena)
        return runnable_bot

    async def play_game() -> tuple[list[RunnableBot], BatchResult[Record]]:
        bots = [await prepare_bot(bot, role) for bot, role in zip(specs, ROLES, strict=True)]
        batch = Batch(arena, bots[0], bots[1], clock, {0: seeds.derive_game_seeds(master_seed)})
        if any(isinstance(bot, BestResponseSpec) for bot in specs):
            search_seed = seeds.derive_seed(master_seed, "search")
            job = SearchJob.create(batch, SearchSettings(), search_seed)
            batch = attach_policy(batch, (await job.run()).policy)
        return bots, await retry_void_games(lambda games: play_batch(games, lambda _, r: r), batch)

    bots, result = run_blocking(play_game)
    if result.void_reasons:
        raise InternalError(f"the game is void: {result.void_reasons[0]}")
    heuristic = frozenset(bot.entry.role for bot in bots if bot.entry.heuristic)
    return GameResult(result.games[0], arena, master_seed, result.logs, heuristic)
