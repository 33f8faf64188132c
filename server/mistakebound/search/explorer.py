"""Runs passes of beam search over one graph, each wider than the last."""

from collections.abc import Sequence

from .beam import Beam, BeamSettings
from .graph import StateGraph
from .prober import CloningProber

_INITIAL_MOVE_COUNT, _GROWTH = 16, 4
_WARM_UP = BeamSettings(width=1, move_count=2, horizon=2, expected_depth=2)


class Explorer:
    """Searches `graph` to the depth `horizon`, with one instance of the bot per `bot_seeds`."""

    def __init__(self, graph: StateGraph, bot_seeds: Sequence[int], horizon: int) -> None:
        self.graph, self._bot_seeds, self._budget = graph, bot_seeds, graph.prober.session.budget
        self._settings = BeamSettings(1, _INITIAL_MOVE_COUNT, horizon, horizon)
        self.accessed_fields: set[str] = set()
        """The fields of its game that the bot has read, and "random" if it drew a number."""
        self._is_exhaustive = self.covers_game = False
        """`covers_game` is true once no path through the graph can beat the best score."""

    @property
    def is_finished(self) -> bool:
        return self._is_exhaustive or self._budget.remaining_steps <= 0

    async def run_pass(self, incumbent: float) -> Beam | None:
        """Runs one pass for a signed score above `incumbent`.

        Returns None if the pass is invalid, because it merged states that the bot distinguishes.
        """
        graph, budget, (width, move_count, horizon, _) = self.graph, self._budget, self._settings
        if not graph.nodes:
            await graph.create_root(self._bot_seeds)
            if isinstance(graph.prober, CloningProber) and horizon > _WARM_UP.horizon:
                await Beam(graph, _WARM_UP, -horizon * graph.arena.rules.max_loss - 1).run()
                await self.validate_digests()
        start_steps, beam = budget.used_steps, Beam(graph, self._settings, incumbent)
        await beam.run()
        if not await self.validate_digests():
            self.covers_game = False
            return None
        is_cut_off = beam.reached_horizon and horizon < graph.arena.rules.rounds
        self._is_exhaustive = beam.is_exhaustive
        self.covers_game = beam.is_exhaustive and not is_cut_off
        # If two more passes would not fit, the next one is as wide as the budget allows.
        two_pass_steps = _GROWTH * (_GROWTH + 1) * (budget.used_steps - start_steps)
        width *= _GROWTH**2 if two_pass_steps > budget.remaining_steps else _GROWTH
        self._settings = BeamSettings(width, 2 * move_count, horizon, beam.depth)
        return beam

    async def validate_digests(self) -> bool:
        """Resets the graph and returns False if the bot has read fields that the digests omit."""
        if not isinstance(prober := self.graph.prober, CloningProber):
            return True
        covered_fields = self.accessed_fields | {"random"}
        checkpoint = self.graph.root.checkpoints[0]
        self.accessed_fields.update(await prober.list_accessed_fields(checkpoint))
        if not (is_valid := self.accessed_fields <= covered_fields):
            await self.graph.reset(prober)
        return is_valid
