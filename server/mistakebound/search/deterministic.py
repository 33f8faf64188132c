"""The search of a deterministic bot. Each result of the graph is confirmed in an ordinary game."""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from mistakebound.game.record import Moves, Record
from mistakebound.game.seeds import derive_seed
from mistakebound.leaderboard.ranking.searches import Coverage, SearchSummary

from .base import BaseSearch
from .candidates import Announcement, AnnouncementSource
from .explorer import Explorer
from .graph import ForfeitError
from .local_search import LocalSearch
from .policy import TOLERANCE, Policy, follows_script, is_close, is_same_game
from .prober import ProbeMode, create_prober
from .result import BestResponse, SearchOptions
from .session import InconsistentBotError, SearchSession, UnscoredGame

_MIN_WALKS, _MAX_WALKS, _STEPS_PER_WALK, _MAX_WALK_LENGTH = 8, 200, 10_000, 32
_MAX_CONFIRMING_GAMES = 32


class Witness(NamedTuple):
    """A `policy`, and the `record` of an ordinary game against it."""

    policy: Policy
    record: Record


class DeterministicSearch(BaseSearch):
    """Searches the bot in `session` with `options`, and probes it in `mode`."""

    explorer: Explorer | None = None
    witness: Witness | None = None
    """The worst game for the bot so far."""
    is_exhaustive = uses_randomness = _has_verified_walks = False

    def __init__(self, session: SearchSession, mode: ProbeMode, options: SearchOptions) -> None:
        super().__init__(session, options)
        self.mode, self._rng = mode, Random(0)
        self._seeds = (derive_seed(options.seed, "check", number) for number in count())
        self._baselines = self._baselines if options.uses_solver else []
        self._announced: Announcement | None = None

    @property
    def state_count(self) -> int:
        return len(self.explorer.graph.nodes) if self.explorer else 0

    async def run(self) -> BestResponse:
        """Runs the search. Raises InconsistentBotError if an ordinary game contradicts it."""
        forfeit_scripts: list[Moves] = []
        try:
            self._budget.start_phase(1 - self._local_fraction)
            await self._explore()
            walk_count = min(
                self._budget.steps // _STEPS_PER_WALK, 2 * self.state_count, _MAX_WALKS
            )
            await self._verify_scripts(self._draw_walks(int(walk_count)))
            self._close_explorer()
            if self._local_fraction and not (self.is_exhaustive or self._is_done()):
                self._budget.start_phase(self._local_fraction, time_fraction=1)
                await self._improve_locally()
        except ForfeitError as error:
            forfeit_scripts = error.scripts
        finally:
            self._close_explorer()
        if forfeit_scripts:
            await self._reproduce_forfeit(forfeit_scripts)
        if self.witness is None:
            raise InconsistentBotError
        await self._confirm_witness(self.witness)
        return BestResponse(self.witness.policy, self._summarise(self.witness.record.outcome.score))

    async def _explore(self) -> None:
        """Runs one pass per initial announcement, then the baselines, then wider passes."""
        initial: Iterable[Announcement | None] = [None]
        later = initial
        if self._chooses_announcement:
            source = AnnouncementSource(self._arena, self._options.uses_solver)
            initial = source.list_initial_announcements()
            later = source.generate_announcements(self._get_best_announcement)
        for announced in initial:
            if not self._is_done():
                await self._run_pass(self._get_explorer(announced))
        if not self._is_done():
            baselines = [Policy(fallback=name, seed=0) for name in self._baselines]
            await self._try_policies(baselines, self._options.horizon)
        for announced in later:
            explorer = self._get_explorer(announced)
            while not (explorer.is_finished or self._is_done()):
                await self._run_pass(explorer)
            if not explorer.covers_game:
                return
        self.is_exhaustive = True

    async def _improve_locally(self) -> None:
        if self.witness and (moves := self.witness.record.moves).labels:
            search = LocalSearch(self._session, self.mode.concurrency, moves, [self._options.seed])
            await self._try_script(await search.run(), expects_match=False)

    def _get_best_announcement(self) -> Announcement:
        return tuple(self.witness.record.moves.announced or ()) if self.witness else ()

    def _get_explorer(self, announced: Announcement | None) -> Explorer:
        if self.explorer is None or self._announced != announced:
            self._close_explorer()
            prober = create_prober(self._session, self.mode, varies_seeds=True)
            self.explorer = self._create_explorer(prober, announced, [self._options.seed])
            self._announced = announced
        return self.explorer

    def _close_explorer(self) -> None:
        if self.explorer:
            self.uses_randomness |= "random" in self.explorer.accessed_fields
            self.explorer.graph.prober.close()

    def _get_best_score(self) -> float:
        return self._sign * self.witness.record.outcome.score if self.witness else -math.inf

    def _is_done(self) -> bool:
        """Returns whether the witness has reached a score that no opponent can improve on."""
        horizon, guarantee = self._options.horizon, self._options.guarantee
        limit = horizon * self._rules.max_loss if self._is_learner or self._rules.agnostic else 0
        limit = limit if guarantee is None else min(limit, self._sign * guarantee)
        return self._get_best_score() >= limit - TOLERANCE

    async def _run_pass(self, explorer: Explorer) -> None:
        beam = await explorer.run_pass(self._get_best_score())
        if beam and beam.best_path:
            await self._try_script(explorer.graph.create_script(beam.best_path), expects_match=True)
        if beam and not self._has_verified_walks:  # Early, so that a wrong mode wastes few steps.
            self._has_verified_walks = True
            await self._verify_scripts(self._draw_walks(_MIN_WALKS))

    async def _try_script(self, script: Moves, expects_match: bool) -> None:
        fallback = next(iter(self._baselines), None)
        stops_early = self._is_learner and not fallback
        max_rounds = len(script.labels) if stops_early else self._options.horizon
        await self._try_policies([Policy(script, fallback, seed=0)], max_rounds, expects_match)

    async def _try_policies(
        self, policies: Sequence[Policy], max_rounds: int, expects_match: bool = False
    ) -> None:
        """Plays each of `policies` for `max_rounds`, and keeps the best as the witness."""
        games = [UnscoredGame(policy, next(self._seeds)) for policy in policies]
        records = await self._session.play_games(games, max_rounds, concurrency=1)
        for (policy, seed), record in zip(games, records, strict=True):
            if expects_match and not follows_script(record, policy.script):
                raise InconsistentBotError(UnscoredGame.from_script(policy.script, seed))
            if self._sign * record.outcome.score > self._get_best_score() + TOLERANCE:
                self.witness = Witness(policy, record)

    def _draw_walks(self, walk_count: int) -> list[Moves]:
        """Returns `walk_count` random paths; none if the result does not depend on the graph."""
        if self.explorer is None or not self.explorer.graph.nodes or self._is_done():
            return []
        graph, length = self.explorer.graph, min(self._options.horizon, _MAX_WALK_LENGTH)
        paths = [graph.draw_path(self._rng, length) for _ in range(walk_count)]
        return [graph.create_script(path) for path in paths if path]

    async def _verify_scripts(self, scripts: Sequence[Moves], concurrency: int = 0) -> None:
        """Checks the clones and merges behind `scripts` against ordinary games."""
        games = [UnscoredGame.from_script(script, next(self._seeds)) for script in scripts]
        await self._session.verify_scripts(games, concurrency or self.mode.concurrency)

    async def _reproduce_forfeit(self, scripts: Sequence[Moves]) -> None:
        """Finds the one of `scripts` on which the bot also forfeits in an ordinary game."""
        await self._session.restart()
        for script in scripts:
            max_rounds = len(script.labels) + (1 if self._is_learner else 2)
            await self._try_policies([Policy(script, seed=0)], max_rounds)
            if self.witness and self.witness.record.outcome.forfeit:
                return
        raise InconsistentBotError(UnscoredGame.from_script(scripts[0], self._options.seed))

    async def _confirm_witness(self, witness: Witness) -> None:
        """Replays `witness` and some walks as scored games are played: in new processes."""
        policy, expected = witness
        batch_size = min(self._session.batch_size, _MAX_CONFIRMING_GAMES)
        games = [UnscoredGame(policy, next(self._seeds)) for _ in range(batch_size)]
        max_rounds = len(expected.moves.labels) + bool(expected.outcome.forfeit)
        self._session.is_isolated = True
        records = await self._session.play_games(games, max_rounds, batch_size)
        for game, record in zip(games, records, strict=True):
            if not is_same_game(record, expected):
                script = policy.script if policy.script.points else expected.moves
                raise InconsistentBotError(UnscoredGame.from_script(script, game.seed))
        walk_count = math.ceil(_MIN_WALKS / batch_size) * batch_size
        await self._verify_scripts(self._draw_walks(walk_count), batch_size)

    def _summarise(self, score: float) -> SearchSummary:
        guarantee = self._options.guarantee
        if guarantee is not None and self._sign * (guarantee - score) <= TOLERANCE:
            return SearchSummary("complete", guarantee)
        if self.uses_randomness:
            return SearchSummary("partial", guarantee)
        if is_close(score, worst_possible := self._rules.get_forfeit_score(self._session.role)):
            return SearchSummary("complete", worst_possible)
        if self.is_exhaustive and self.explorer and self.explorer.graph.covers_all_moves:
            return SearchSummary("complete", score)
        coverage: Coverage = "binary" if self.is_exhaustive else "partial"
        return SearchSummary(coverage, worst_possible if guarantee is None else guarantee)
