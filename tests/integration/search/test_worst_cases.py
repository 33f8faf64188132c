"""Worst-case scores at the default budget, compared with independent brute-force results."""

import math
from functools import cache
from random import Random

import numpy as np
import pytest
from helpers import brute, flawed
from helpers.support import FLAWED_BOTS, find_worst_case

from mistakebound import api
from mistakebound.bots import Adversary, Aggregator, Learner


def get_entrant_rows(write, arena, bots, house="", repetitions=2, **options):
    """The rows of `bots` in a tournament of one arena, in which they do not meet each other."""
    text = f'house = [{house}]\nopponents = "house"\nrepetitions = {repetitions}\nmax_batches = 1'
    file = write("t.toml", f"{text}\n[[arenas]]\n{arena}")
    result = api.tournament(file, bots=bots, seed=1, workers=1, **options)
    assert not result.totals.void
    return {row["name"]: row for row in result.rows() if not row["house"]}


def draw_arena(rng, write, lies):
    point_count = rng.randint(3, 7)
    thresholds = [tuple(int(x < k) for x in range(point_count)) for k in range(point_count + 1)]
    rows, rounds = rng.choice([thresholds, brute.make_random_rows(rng, 8, 6)]), rng.randint(4, 9)
    write("table.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    return rows, rounds, f'class = "table.csv"\nrounds = {rounds}\nlies = {lies}'


@pytest.mark.parametrize("lies", [0, 1])
def test_the_scores_of_generated_learners_and_adversaries_equal_brute_force(write, lies):
    rng, proved_count, learner_scores, adversary_scores = Random(lies), 0, set(), set()
    for _ in range(9):
        table, rounds, arena = draw_arena(rng, write, lies)
        strategies = {f"L{n}": flawed.FLAWS[n % 4](rng, table, lies, rounds) for n in range(12)}
        automata = {f"A{n}": flawed.Automaton.create(rng, len(table[0])) for n in range(12)}
        bots = [flawed.create_learner(name, s, table, lies) for name, s in strategies.items()]
        bots += [automaton.create_adversary(name) for name, automaton in automata.items()]
        rows = get_entrant_rows(write, arena, bots)
        for name, strategy in strategies.items():
            learner_scores.add(
                expected := flawed.compute_max_mistakes(strategy, table, lies, rounds)
            )
            assert rows[name]["worst"] == expected
            proved_count += rows[name]["proved"]
        for name, automaton in automata.items():
            adversary_scores.add(expected := automaton.compute_min_mistakes(table, lies, rounds))
            assert (rows[name]["forced"], rows[name]["proved"]) == (expected, True)
    assert proved_count > 100
    assert len(learner_scores) > 4
    assert len(adversary_scores) > 1


def test_a_budget_that_is_too_small_never_proves_a_wrong_score():
    rng, outcomes = Random(2), set()
    rows = [tuple(int(x < k) for x in range(6)) for k in range(7)]
    for number in range(24):
        strategy = flawed.FLAWS[number % 4](rng, rows, 1, 9)
        learner = flawed.create_learner("Flawed", strategy, rows, 1)
        result = find_worst_case(learner, rows, steps=rng.choice([5, 40, 200]), lies=1, rounds=9)
        expected = flawed.compute_max_mistakes(strategy, rows, 1, 9)
        assert result["score"] == expected if result["proved"] else result["score"] <= expected
        outcomes.add((result["proved"], result["score"] == expected))
    assert (False, False) in outcomes


@pytest.mark.parametrize(
    ("name", "spec", "worst"),
    [
        ("highest_label", "thresholds:1023", 32),
        ("two_thirds", "thresholds:63", 9),
        ("skewed_vote", "intervals:12", 7),
    ],
)
def test_a_flaw_that_no_house_bot_finds_decides_the_score(write, name, spec, worst):
    row = get_entrant_rows(
        write, f'class = "{spec}"', [FLAWED_BOTS / f"{name}.py"], house='"random"'
    )[name]
    assert (row["worst"], row["against"], row["low"]) == (worst, "best-response", worst)


def test_a_random_guesser_scores_badly_whatever_the_house(write):
    bots = [FLAWED_BOTS / "coin_flip.py"]
    row = get_entrant_rows(write, 'class = "thresholds:1023"', bots, '"random"', 20, trust=True)[
        "coin_flip"
    ]
    assert row["low"] > 18
    assert (row["proved"], row["search"]) == (False, "sampled")


@pytest.mark.parametrize("fraction", [0.1, 1 / 3, 0.45, 0.6, 0.75])
def test_the_worst_case_of_a_skewed_binary_search_is_exact(fraction):
    class Skewed(Learner):
        low, high = 0, 1023

        def predict(self, x):
            return x - self.low < fraction * (self.high - self.low)

        def update(self, x, y):
            self.low, self.high = (
                (max(self.low, x + 1), self.high) if y else (self.low, min(self.high, x))
            )

    # Indexed by the width of the interval. A mistake leaves the side that was not predicted.
    mistakes = [0]
    for width in range(1, 1024):
        sides = (x if x < fraction * width else width - x - 1 for x in range(width))
        mistakes.append(1 + max(mistakes[side] for side in sides))
    assert find_worst_case(Skewed, "thresholds:1023")["score"] == min(mistakes[1023], 32)


def test_a_wrong_answer_at_one_point_in_a_thousand_is_found():
    class Mistaken(Learner):
        def predict(self, x):
            zeros, ones = self.game.version_space.compute_split_weights(x)
            return (ones >= zeros) ^ (x == 700)

    assert find_worst_case(Mistaken, "thresholds:1023")["score"] == 32


def test_an_adversary_that_replays_one_script_forces_nothing():
    class Script(Adversary):
        def pick(self):
            return min(2**10 - 2 ** (10 - min(self.game.round, 10)) - 1, 1022)

        def label(self, x, p):
            return 1

    result = find_worst_case(Script, "thresholds:1023")
    assert (result["score"], result["proved"]) == (0, True)


class Cubic(Aggregator):
    def weights(self):
        return (1 + self.game.losses - self.game.losses.min()) ** -3


def weigh_anytime_hedge(losses, regrets, squares, round_number):
    return np.exp(-2 * math.sqrt(math.log(losses.shape[1]) / round_number) * losses)


def weigh_squint(losses, regrets, squares, round_number):
    rates = 0.5 ** np.arange(1, 4)[:, None, None]
    return (rates * np.exp(rates * regrets - rates**2 * squares)).sum(axis=0)


def weigh_ml_poly(losses, regrets, squares, round_number):
    weights = np.maximum(regrets, 0) / (1 + squares)
    return np.where(weights.any(axis=1, keepdims=True), weights, 1)


@pytest.mark.parametrize(
    ("bot", "weigh", "expert_count", "rounds"),
    [
        ("hedge:eta=0.5", lambda losses, *_: np.exp(-0.5 * losses), 2, 20),
        ("hedge:eta=2", lambda losses, *_: np.exp(-2 * losses), 3, 20),
        ("hedge:anytime=true", weigh_anytime_hedge, 4, 14),
        (Cubic, lambda losses, *_: (1 + losses - losses.min(axis=1, keepdims=True)) ** -3, 3, 16),
        ("squint", weigh_squint, 2, 16),
        ("ml-poly", weigh_ml_poly, 2, 16),
        ("ml-poly", weigh_ml_poly, 4, 4),
    ],
)
def test_aggregators_are_within_two_percent_of_exhaustive_search(bot, weigh, expert_count, rounds):
    expected = flawed.compute_worst_regret(
        weigh, expert_count, rounds, bot in ("squint", "ml-poly")
    )
    result = find_worst_case(bot, f"experts:{expert_count}", agnostic=True, rounds=rounds)
    assert 0.98 * expected <= result["score"] <= expected + 1e-9
    assert not result["proved"]  # Fractional advice was not searched.
    assert result["search"] != "binary" or result["score"] == pytest.approx(expected)


def test_a_search_of_binary_advice_reports_binary_coverage():
    assert find_worst_case("hedge", "experts:2", agnostic=True, rounds=8)["search"] == "binary"


@pytest.mark.parametrize(
    ("bot", "beam_regret"),
    [("hedge", 4.469), ("adahedge", 5.762), ("squint", 7.831), ("ml-poly", 8.604)],
)
def test_the_default_budget_reaches_regrets_that_a_wide_beam_is_known_to_find(bot, beam_regret):
    assert find_worst_case(bot, "experts:4", agnostic=True)["score"] >= 0.9 * beam_regret


@pytest.mark.parametrize("announce", ["set", "sequence"])
def test_every_announcement_is_tried_where_they_are_few(announce):
    class AnnouncementDependent(Learner):
        """Halving, unless the announcement begins with the points 2 and 0."""

        def predict(self, x):
            zeros, ones = self.game.version_space.compute_split_weights(x)
            return (ones >= zeros) ^ (self.game.announced[:2] == (2, 0))

    result = find_worst_case(AnnouncementDependent, "thresholds:3", rounds=4, announce=announce)
    assert (result["score"], result["proved"]) == (4, True)


@pytest.mark.parametrize(
    "rules", [{"predictions": "proper"}, {"agnostic": True, "predictions": "proper"}]
)
def test_a_proper_learner_equals_brute_force(rules):
    class Last(Learner):
        """Names the threshold next to the last point."""

        threshold = 2

        def propose(self):
            return self.threshold

        def update(self, x, y):
            self.threshold = x + y

    @cache
    def maximise(threshold, losses, rounds_left):
        if not rounds_left:
            return -min(losses)
        outcomes = (
            (x, y, tuple(loss + ((x < k) != y) for k, loss in enumerate(losses)))
            for x in range(3)
            for y in (0, 1)
        )
        return max(
            ((x < threshold) != y) + maximise(x + y, after, rounds_left - 1)
            for x, y, after in outcomes
            if "agnostic" in rules or min(after) == 0
        )

    result = find_worst_case(Last, "thresholds:3", rounds=5, **rules)
    assert (result["score"], result["proved"]) == (maximise(2, (0, 0, 0, 0), 5), True)


@pytest.mark.parametrize("predictions", ["hidden", "proper"])
def test_a_deterministic_adversary_is_predicted_where_predictions_are_hidden(predictions):
    class Alternate(Adversary):
        def pick(self):
            return 1

        def label(self, x, p):
            return self.game.round % 2

    result = find_worst_case(
        Alternate, "thresholds:3", rounds=8, agnostic=True, predictions=predictions
    )
    assert result["score"] == -4
    assert result["search"] == ("binary" if predictions == "hidden" else "complete")


def test_a_probability_is_placed_where_the_adversary_switches_its_label():
    class Switch(Adversary):
        def pick(self):
            return 0

        def label(self, x, p):
            return int(p < 0.3)

    result = find_worst_case(Switch, "thresholds:1", rounds=1, predictions="probability")
    assert result["score"] == pytest.approx(0.3, abs=0.01)
    assert not result["proved"]


def test_a_crash_in_a_rare_state_is_played_as_a_forfeit():
    class Crashing(Learner):
        def predict(self, x):
            zeros, ones = self.game.version_space.compute_split_weights(x)
            return 1 // ((zeros, ones) != (1, 2)) and ones >= zeros

    result = find_worst_case(Crashing, "thresholds:15")
    assert (result["score"], result["proved"]) == (32, True)
    assert "ZeroDivisionError" in result["forfeit"]


def test_a_long_game_continues_beyond_the_search_horizon():
    class Zero(Learner):
        def predict(self, x):
            return 0

    result = find_worst_case(Zero, "thresholds:7", steps=600, rounds=1500)
    assert (result["score"], result["proved"]) == (1500, True)
