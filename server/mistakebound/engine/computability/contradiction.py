"""Plays given points against a learner, and contradicts each of its predictions."""

from collections.abc import Sequence
from random import Random

from mistakebound.bots import Adversary
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import Point
from mistakebound.common.errors import BadInput, InternalError
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Clock
from mistakebound.game.seeds import derive_game_seeds, derive_seed

from ..batches import Batch, play_batch
from ..bot_inspection import inspect_bot
from ..runnable_bots import RunnableBot


async def find_contradicting_labels(
    learner: RunnableBot, arena: Arena, point_sequences: Sequence[Sequence[Point]], seed: int
) -> list[list[int]]:
    """Returns, for each of `point_sequences`, the labels opposite to the predictions of `learner`.

    Each sequence is one game in `arena`, seeded from `seed`. Where the opposite label is illegal,
    the learner receives the legal one.
    """

    class Contradict(Adversary):
        def start(self) -> None:
            self.points = points_by_draw[self.rng.random()]

        def pick(self) -> Point:
            return self.points[min(self.game.round, len(self.points)) - 1]

        def label(self, x: Point, p: float | None) -> float:
            return max(self.game.legal_labels(x), key=lambda y: y == _get_opposite_label(p or 0))

    adversary = await inspect_bot(parse_bot_spec(Contradict), [arena], Clock(), trust=True)
    sequences = dict(enumerate(point_sequences))
    seeds = {number: derive_game_seeds(derive_seed(seed, number)) for number in sequences}
    # A game may be result twice, and a bot receives only its seed, so that identifies the game.
    points_by_draw = {Random(seeds[n][1]).random(): points for n, points in sequences.items()}
    batch = Batch(arena, learner, adversary, Clock(), seeds)
    result = await play_batch(batch, lambda number, record: (number, record))
    if result.void_reasons:
        raise InternalError(next(iter(result.void_reasons.values())))
    records = dict(result.games)
    for record in records.values():
        if forfeit := record.outcome.forfeit:
            raise BadInput(f"{learner.entry.name} forfeits in {forfeit.reason}")
    predictions = (records[n].moves.predictions[: len(points)] for n, points in sequences.items())
    return [list(map(_get_opposite_label, sequence)) for sequence in predictions]


def _get_opposite_label(p: float) -> int:
    return int(p < 0.5)
