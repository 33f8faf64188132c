"""Every house bot plays legally wherever it declares support, and meets its guarantee."""

from functools import cache
from itertools import cycle, islice, product
from random import Random
from statistics import fmean, stdev

import pytest
from helpers import brute
from helpers.support import make_arena, make_factory, play_game

from mistakebound.api.catalogue import get_catalogue
from mistakebound.bots import Game
from mistakebound.bots.loading.house import list_default_house_bots

LEARNERS, ADVERSARIES = (
    [bot["name"] for bot in get_catalogue()[side] if bot["name"] in list_default_house_bots()]
    for side in ("learners", "adversaries")
)
SPECS = [
    "thresholds:20", "intervals:9", "singletons:6", "sparse:7,2", "parities:4", "conjunctions:5",
    "disjunctions:9,2", "rectangles:4,3", "halfplanes:3,3", "experts:6", "stumps:2",
    "projective:2", "thresholds:1", "experts:1",
]  # fmt: skip
HIDDEN_LIE = {"lies": 1, "predictions": "hidden"}
AGNOSTIC_SET = {"agnostic": True, "predictions": "label", "announce": "set"}
PROPER_SEQUENCE = {"agnostic": True, "predictions": "proper", "announce": "sequence"}
RULES = [
    {},
    {"predictions": "probability"},
    {"predictions": "hidden", "announce": "set"},
    {"predictions": "proper"},
    {"lies": 2},
    HIDDEN_LIE,
    {"lies": 1, "announce": "sequence"},
    {"agnostic": True},
    AGNOSTIC_SET,
    PROPER_SEQUENCE,
    {"agnostic": True, "labels": "real", "loss": "square"},
]
LOSS_RULES = [
    {"agnostic": True, "loss": "log"},
    {"agnostic": True, "loss": "log", "predictions": "hidden", "announce": "set"},
    {"agnostic": True, "loss": "pinball:0.9", "predictions": "proper", "labels": "real"},
    {"agnostic": True, "loss": "pinball:0.2", "announce": "sequence"},
]
LARGE = [
    f"thresholds:{2**52}", f"intervals:{2**52}", f"sparse:{2**52},3", "parities:60",
    "disjunctions:40", "conjunctions:12", "disjunctions:100,3", "rectangles:40,40",
    "halfplanes:20,20", "halfplanes:40,40", "experts:1000", "random:600,100,0.1,1",
]  # fmt: skip
PAPER = [
    "h-prime:4", "h-halt:32,100", "h-halt-dr:32,3", "h-ext:32,100", "h-halting:9,9", "h-init:99,99",
    "h-split:5,rote",
]  # fmt: skip
ARENAS = [*product(SPECS, RULES), *product(LARGE + PAPER, [{}])]
ARENAS += product(["experts:6", "thresholds:20", "stumps:2"], LOSS_RULES)
SAMPLE_SIZE = 30
get_factory = cache(make_factory)


def is_supported(name, arena):
    return get_factory(name).bot_class.supports(Game(arena))


def get_guarantee(name, arena):
    return get_factory(name).create_bot(Game(arena), 0).guarantee()


def play_house_game(learner, adversary, arena, seed=0):
    return play_game(get_factory(learner), get_factory(adversary), arena, seed).outcome


def estimate_score(learner, adversary, arena):
    """The mean score and its standard error."""
    scores = [play_house_game(learner, adversary, arena, s).score for s in range(SAMPLE_SIZE)]
    return fmean(scores), stdev(scores) / SAMPLE_SIZE**0.5


@pytest.mark.parametrize(("spec", "rules"), ARENAS, ids=str)
def test_house_bots_play_legally_and_keep_their_guarantees(spec, rules):
    arena = make_arena(spec, rounds=6 if rules.get("agnostic") else 14, **rules)
    learners = [name for name in LEARNERS if is_supported(name, arena)]
    adversaries = [name for name in ADVERSARIES if is_supported(name, arena)]
    assert learners
    assert adversaries
    pairs = product(learners, adversaries)
    if arena.rules.agnostic and spec not in ("experts:6", "projective:2"):
        # Agnostic arenas have many bots, so each meets a few opponents, which rotate by class.
        rotated = islice(cycle(adversaries), SPECS.index(spec), None)
        pairs = zip(2 * learners, rotated, strict=False)
        pairs = {*pairs, *zip(cycle(learners), adversaries, strict=False)}
    guarantees = {name: get_guarantee(name, arena) for name in learners + adversaries}
    for pair in pairs:
        (learner, adversary), outcome = pair, play_house_game(*pair, arena)
        assert outcome.forfeit is None, pair
        # The guarantee of a randomised bot holds only in expectation.
        if (bound := guarantees[learner]) is not None and outcome.score > bound + 1e-9:
            assert learner in ("ftpl", "herm") or arena.rules.predictions == "proper", pair
            mean, standard_error = estimate_score(*pair, arena)
            assert mean - 3 * standard_error <= bound, pair
        if (bound := guarantees[adversary]) is not None and outcome.score < bound - 1e-9:
            assert adversary == "coin" or not arena.rules.has_open_predictions, pair
            mean, standard_error = estimate_score(*pair, arena)
            assert mean + 4 * standard_error >= bound, pair


@pytest.mark.parametrize("spec", ["disjunctions:12,2", "conjunctions:6", "experts:16"])
def test_guarantees_hold_in_games_long_enough_to_break_them(spec):
    arena = make_arena(spec, rounds=200)
    for learner, adversary in product(LEARNERS, ["lure", "random"]):
        if is_supported(learner, arena) and (bound := get_guarantee(learner, arena)) is not None:
            assert play_house_game(learner, adversary, arena).score <= bound, (learner, adversary)


def test_optimal_forces_exactly_the_dimension_from_soa_and_no_less_from_anyone():
    rng = Random(0)
    for _ in range(150):
        rows, rounds = brute.make_random_rows(rng, 24, 8), rng.randint(1, 6)
        arena, value = make_arena(rows, rounds=rounds), min(brute.compute_ldim(rows), rounds)
        learners = [name for name in LEARNERS if is_supported(name, arena)]
        scores = {name: play_house_game(name, "optimal", arena).score for name in learners}
        assert scores["soa"] == value == min(scores.values())


def test_lure_forces_three_from_halving_where_soa_makes_two():
    arena = make_arena(brute.NINE_ROWS)
    assert play_game("halving", "lure", arena).outcome.score == 3
    assert play_game("soa", "lure", arena).outcome.score <= 2


def test_soa_and_optimal_meet_at_the_dimension_of_a_huge_class():
    for spec, depth in (
        (f"thresholds:{2**52}", 52),
        ("intervals:1279", 19),
        ("conjunctions:30", 30),
    ):
        assert play_game("soa", "optimal", make_arena(spec, rounds=60)).outcome.score == depth


def test_anti_leader_gives_following_the_leader_linear_regret():
    arena = make_arena("experts:2", agnostic=True, rounds=400)
    assert play_game("ftl", "anti-leader", arena).outcome.regret > 150
    assert play_game("hedge", "anti-leader", arena).outcome.regret < 12


def test_every_house_bot_says_where_it_plays_and_what_it_guarantees():
    for bot in get_catalogue()["learners"] + get_catalogue()["adversaries"]:
        assert bot["summary"]
        assert bot["plays"]
        assert bot["guarantee"]
