"""Compares the labels that the referee accepts with a brute-force search."""

from random import Random

import pytest
from helpers import brute
from helpers.support import make_arena

from mistakebound.common.errors import IllegalMove
from mistakebound.game.record import Participant
from mistakebound.game.referee import Referee

PARTICIPANTS = Participant("a", "1", 0), Participant("b", "1", 1)


@pytest.mark.parametrize("lies", [0, 1, 3])
@pytest.mark.parametrize(
    "spec",
    [None, "thresholds:9", "intervals:8", "singletons:5", "sparse:6,2", "parities:3",
     "conjunctions:4", "disjunctions:5,2", "rectangles:3,3", "halfplanes:3,4", "experts:4"],
)  # fmt: skip
def test_a_label_is_accepted_exactly_when_brute_force_allows_it(spec, lies):
    rng = Random(f"{spec}{lies}")
    for _ in range(25):
        arena = make_arena(spec or brute.make_random_rows(rng), lies=lies, rounds=16)
        points = arena.hypothesis_class.point_listing
        rows = (
            brute.enumerate_labelings(spec, points)
            if spec
            else arena.hypothesis_class.table().tolist()
        )
        referee, sample = Referee(arena), []
        while referee.next_move:
            index, y = rng.randrange(len(points)), rng.getrandbits(1)
            referee.pick(points[index]), referee.predict(0)
            legal = [
                v for v in (0, 1) if brute.compute_min_loss(rows, [*sample, (index, v, 1)]) <= lies
            ]
            assert list(referee.get_legal_labels()) == legal
            if y not in legal:
                with pytest.raises(IllegalMove, match=f"the legal label is {1 - y}"):
                    referee.label(y)
                y = 1 - y
            sample.append((index, referee.label(y), 1))
        outcome = referee.create_record(*PARTICIPANTS).outcome
        assert outcome.score == outcome.loss == sum(y for _, y, _ in sample)
        assert outcome.regret == outcome.loss - brute.compute_min_loss(rows, sample)
