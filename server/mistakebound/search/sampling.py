"""The search of a randomised bot. It selects a policy by its mean score over many seeds.

None of those seeds is used in a scored game.
"""

import math
from collections.abc import Sequence
from contextlib import closing
from statistics import fmean, pvariance, stdev
from typing import NamedTuple

from mistakebound.game.record import Moves, Record
from mistakebound.game.seeds import derive_seed

from .base import BaseSearch
from .candidates import AnnouncementSource
from .graph import ForfeitError
from .local_search import LocalSearch
from .policy import Policy, is_close, is_same_game
from .prober import ProbeMode, create_prober
from .result import SearchOptions
from .session import InconsistentBotError, SearchSession, UnscoredGame

_OTHER_SEED_COUNT = 3
_NOISY_VARIANCE, _ENSEMBLE_SIZE = 0.02, 8
"""A learner whose predictions have a higher variance is searched as the mean of several seeds."""
_NOISY_FRACTION, _ADVERSARY_FRACTION = 0.5, 0.1
"""Fractions of the budget. A wider beam would overfit to the search's own seeds."""
_EVALUATION_FRACTION, _MIN_GAMES, _MAX_GAMES = 0.03, 4, 64


class Randomness(NamedTuple):
    """How a bot's moves vary between games against the same opponent."""

    is_seeded: bool
    """Whether one seed always gives the same game."""
    variance: float
    """The mean variance of a prediction between seeds."""


async def measure_randomness(
    session: SearchSession, game: UnscoredGame | None, options: SearchOptions
) -> Randomness | None:
    """Replays `game` in new processes of `session`, with seeds from `options`.

    Returns None if every replay is the same.
    """
    policy, seed = game or (Policy(), options.seed)
    other_seeds = [derive_seed(options.seed, "other", n) for n in range(_OTHER_SEED_COUNT)]
    records: list[Record] = []
    for game_seed in (seed, seed, options.seed, *other_seeds):
        await session.restart()
        records += await session.play_games([UnscoredGame(policy, game_seed)], options.horizon, 1)
    if all(is_same_game(record, records[0]) for record in records):
        return None
    by_round = zip(*(record.moves.predictions for record in records[1:]), strict=False)
    return Randomness(is_same_game(*records[:2]), fmean([*map(pvariance, by_round)] or [0]))


class PolicySearch(BaseSearch):
    """Searches the randomised bot in `session` with `options`. `policy` is the best so far."""

    def __init__(self, session: SearchSession, options: SearchOptions) -> None:
        super().__init__(session, options)
        affordable_count = _EVALUATION_FRACTION * session.budget.steps / options.horizon
        self._game_count = int(min(max(affordable_count, _MIN_GAMES), _MAX_GAMES))
        self.policy = Policy(fallback=self._baselines[0])
        self._best_lower_bound, self._meets_guarantee = -math.inf, False

    async def try_baselines(self) -> None:
        """Evaluates the house bots as policies."""
        await self.try_policies([Policy(fallback=name) for name in self._baselines])

    async def try_policies(self, policies: Sequence[Policy]) -> None:
        """Evaluates `policies` by the mean minus one standard error, to avoid selecting noise."""
        session, horizon, guarantee = self._session, self._options.horizon, self._options.guarantee
        for policy in policies:
            if self._meets_guarantee:
                return
            games = [UnscoredGame(policy, s) for s in self._derive_seeds("mean", self._game_count)]
            await session.restart()
            records = await session.play_games(games, horizon, session.batch_size)
            scores = [record.outcome.score for record in records]
            lower_bound = self._sign * fmean(scores) - stdev(scores) / math.sqrt(len(scores))
            if lower_bound > self._best_lower_bound:
                self.policy, self._best_lower_bound = policy, lower_bound
                if guarantee is not None:
                    self._meets_guarantee = all(is_close(score, guarantee) for score in scores)

    async def try_scripts(self, mode: ProbeMode, randomness: Randomness) -> None:
        """Searches for a script in `mode`, as suits the bot's `randomness`, and evaluates it.

        Raises InconsistentBotError if a seeded bot deviates from the script in a new process.
        """
        if self._meets_guarantee:
            return
        is_noisy = self._is_learner and randomness.variance > _NOISY_VARIANCE
        fraction = _NOISY_FRACTION if is_noisy else 1 if self._is_learner else _ADVERSARY_FRACTION
        self._budget.start_phase(fraction * (1 - self._local_fraction))
        bot_seeds = self._derive_seeds("ensemble", _ENSEMBLE_SIZE if is_noisy else 1)
        try:
            if not (script := await self._find_script(mode, bot_seeds)):
                return
            if randomness.is_seeded:
                game_count = min(self._session.batch_size, _MIN_GAMES)
                games = [UnscoredGame.from_script(script, bot_seeds[0])] * game_count
                await self._session.restart()
                await self._session.verify_scripts(games, game_count)
        except InconsistentBotError:
            if randomness.is_seeded:
                raise
            return
        if script.labels and self._local_fraction:
            self._budget.start_phase(fraction * self._local_fraction)
            script.points = script.points[: len(script.labels)]
            script = await LocalSearch(self._session, mode.concurrency, script, bot_seeds).run()
        oblivious, adaptive = (Policy(script, self._baselines[0], flag) for flag in (True, False))
        await self.try_policies([oblivious] if self._is_learner else [oblivious, adaptive])

    def _derive_seeds(self, purpose: str, seed_count: int) -> list[int]:
        return [derive_seed(self._options.seed, purpose, n) for n in range(seed_count)]

    async def _find_script(self, mode: ProbeMode, bot_seeds: Sequence[int]) -> Moves | None:
        announced = AnnouncementSource(self._arena).first if self._chooses_announcement else None
        await self._session.restart()
        script, best_score = None, -math.inf
        with closing(create_prober(self._session, mode, varies_seeds=False)) as prober:
            explorer = self._create_explorer(prober, announced, bot_seeds)
            try:
                while not explorer.is_finished:
                    beam = await explorer.run_pass(best_score)
                    if beam and beam.best_path and (script is None or beam.best_score > best_score):
                        script = explorer.graph.create_script(beam.best_path)
                        best_score = beam.best_score
            except ForfeitError as error:
                return error.scripts[0]
        return script
