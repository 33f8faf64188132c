"""Improves a script against a learner by mutating it, where every label is legal.

Beam search rates a prefix by what an optimal learner would lose afterwards, so it misses long runs
whose gain comes late. A mutation is rated by a whole ordinary game, which needs no clone.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from random import Random
from statistics import fmean

from mistakebound.game.record import Moves

from .candidates import PointSource, list_midpoints
from .policy import TOLERANCE
from .session import SearchSession, UnscoredGame
from .states import Example, create_state

_MUTANTS_PER_GENERATION, _MAX_DRAWS, _ACCEPTED_DECLINE = 8, 200, 0.005
_PERIODS = 1, 1, 2, 2, 3


class LocalSearch:
    """Mutates `script` against the learner in `session`, with `concurrency` games at a time.

    The score of a script is its mean over `bot_seeds`.
    """

    def __init__(
        self, session: SearchSession, concurrency: int, script: Moves, bot_seeds: Sequence[int]
    ) -> None:
        self._session, self._concurrency, self._bot_seeds = session, concurrency, bot_seeds
        self._arena, self._script, self._rng = session.arena, script, Random(0)
        is_set = self._arena.rules.announce == "set"
        self._announced = tuple(script.announced or ()) if is_set else None
        self._points = PointSource(self._arena, self._announced)
        self._state = create_state(self._arena)
        self._examples = list(zip(script.points, script.labels, strict=True))
        self._seen = {hash(tuple(self._examples))}

    async def run(self) -> Moves:
        """Returns the best script found within the budget. A mutated one has no predictions.

        The walk accepts slightly lower scores, in order to leave a local maximum.
        """
        best_script = self._script
        (best_score,) = await self._evaluate([self._examples])
        max_score = len(self._examples) * self._arena.rules.max_loss
        while self._session.budget.remaining_steps > 0 and best_score < max_score:
            if not (mutants := list(islice(self._generate_mutants(), _MUTANTS_PER_GENERATION))):
                break
            scores = await self._evaluate(mutants)
            if (score := max(scores)) >= best_score - _ACCEPTED_DECLINE * abs(best_score):
                self._examples = mutants[scores.index(score)]
            if score > best_score + TOLERANCE:
                best_score, best_script = score, self._create_script(self._examples)
        return best_script

    async def _evaluate(self, candidates: Sequence[list[Example]]) -> list[float]:
        scripts = map(self._create_script, candidates)
        games = [UnscoredGame.from_script(s, seed) for s in scripts for seed in self._bot_seeds]
        records = await self._session.play_games(games, len(self._examples), self._concurrency)
        scores = iter(record.outcome.score for record in records)
        return [fmean([next(scores) for _ in self._bot_seeds]) for _ in candidates]

    def _create_script(self, examples: list[Example]) -> Moves:
        points, labels = map(list, zip(*examples, strict=True))
        if self._arena.rules.announce != "sequence":
            return Moves(self._announced, points, [], labels, [])
        later_points = (self._script.announced or ())[len(self._script.labels) :]
        return Moves([*points, *later_points], points, [], labels, [])

    def _generate_mutants(self) -> Iterator[list[Example]]:
        """Yields mutations of the current examples that have not been evaluated yet."""
        for _ in range(_MAX_DRAWS):
            if (key := hash(tuple(mutant := self._mutate()))) not in self._seen:
                self._seen.add(key)
                yield mutant

    def _mutate(self) -> list[Example]:
        """Worst cases mostly consist of a few periodic phases, so most mutations act on blocks."""
        examples, rng = list(self._examples), self._rng
        length = len(examples)
        index, other_index = rng.randrange(length), rng.randrange(length)
        match rng.choice(("replace", "insert", "repeat", "move", "fill", "fill", "substitute")):
            case "replace":
                examples[index] = self._draw_example()
            case "insert":
                del examples[other_index]
                examples.insert(index, self._draw_example())
            case "repeat":
                block = examples[index : index + rng.choice(_PERIODS)]
                examples[index:index] = block
                del examples[other_index : other_index + len(block)]
            case "move":
                examples.insert(index, examples.pop(other_index))
            case "fill":
                start, stop = sorted((index, rng.choice((0, length, other_index))))
                examples[start:stop] = islice(cycle(self._draw_pattern()), stop - start)
            case "substitute":
                old, new = examples[other_index], self._draw_example()
                examples[index:] = [new if e == old else e for e in examples[index:]]
        return examples

    def _draw_pattern(self) -> list[Example]:
        pattern = [self._draw_example() for _ in range(self._rng.choice(_PERIODS))]
        if len(pattern) == 2:  # Alternating labels keep two leaders tied.
            pattern[1] = pattern[0][0], 1 - pattern[0][1]
        return pattern

    def _draw_example(self) -> Example:
        """Returns an example of the script, possibly with its label flipped, or a new example."""
        (x, y), choice = self._rng.choice(self._examples), self._rng.random()
        if choice < 0.6:
            return x, y if choice < 0.4 else 1 - y
        hypothesis_class = self._arena.hypothesis_class
        midpoints = list_midpoints(x, self._rng.choice(self._examples)[0])
        uses_midpoint = choice < 0.7 and not self._announced and midpoints
        if uses_midpoint and hypothesis_class.is_point(midpoints[0]):
            return hypothesis_class.read_point(midpoints[0]), self._rng.getrandbits(1)
        points = [self._points.draw_point() for _ in range(3)]
        fractions = self._state.get_positive_fractions(points)
        splitters = (x for x, fraction in zip(points, fractions, strict=True) if 0 < fraction < 1)
        return next(splitters, points[0]), self._rng.getrandbits(1)
