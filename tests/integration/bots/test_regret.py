"""The learners for regret, against their definitions and their bounds."""

import math
from copy import deepcopy
from fractions import Fraction
from itertools import combinations, product
from random import Random
from statistics import fmean

import numpy as np
import pytest
from helpers import brute
from helpers.support import make_arena, make_factory, play_game
from river import base, ensemble, linear_model, optim, preprocessing

from mistakebound import api
from mistakebound.api.catalogue import get_catalogue
from mistakebound.bots import Adversary, Game
from mistakebound.bots.learners.herm import Herm
from mistakebound.bots.learners.playout import Playout
from mistakebound.classes import load_class

AGGREGATORS = [
    "hedge",
    "hedge:anytime=true",
    "adahedge",
    "flipflop",
    "squint",
    "ml-poly",
    "fixed-share",
]
ADVERSARIES = [bot["name"] for bot in get_catalogue()["adversaries"] if "agnostic" in bot["plays"]]


def list_predictions(learner, arena, sample, announced=None, seed=0):
    points, labels, predicted = [], [], []
    game = Game(arena, points, labels)
    game.announced = announced
    bot = make_factory(learner).create_bot(game, seed)
    for x, y in sample:
        predicted.append(bot.predict(x))
        points.append(x)
        labels.append(y)
        bot.update(x, y)
    return predicted


def make_forecasts(rounds, experts, seed=0):
    rng = Random(seed)
    return [
        (tuple(rng.random() ** (1 + i / 4) for i in range(experts)), rng.random())
        for _ in range(rounds)
    ]


def predict_by_definition(name, sample):
    """Each algorithm as its source states it, in plain floats."""
    n, rounds = len(sample[0][0]), len(sample)
    total, regrets, squares, shares = [0] * n, [0] * n, [0] * n, [1] * n
    logaddexp = np.logaddexp.reduce
    gaps, regime = [0, 0], int(name == "adahedge")
    for t, (x, y) in enumerate(sample, 1):
        losses = [abs(advice - y) for advice in x]
        if name.startswith("hedge"):
            eta = math.sqrt(math.log(n) * (8 / rounds if name == "hedge" else 4 / t))
            weights = [math.exp(-eta * loss) for loss in total]
        elif name in ("adahedge", "flipflop"):
            eta = math.log(n) / gaps[1] if regime and gaps[1] else math.inf
            gaps_to_leader = [loss - min(total) for loss in total]
            weights = [math.exp(-eta * b) if b else 1 for b in gaps_to_leader]
        elif name == "squint":
            rates = [2.0**-i for i in range(1, 2 + rounds.bit_length() // 2)]
            weights = [
                sum(e * math.exp(e * r - e * e * v) for e in rates)
                for r, v in zip(regrets, squares, strict=True)
            ]
        elif name == "ml-poly":
            weights = [max(r, 0) / (1 + v) for r, v in zip(regrets, squares, strict=True)]
            weights = weights if any(weights) else [1] * n
        else:
            weights = shares
        weights = [w / sum(weights) for w in weights]
        yield np.dot(weights, x)
        mean, after = np.dot(weights, losses), np.add(total, losses)
        if name in ("adahedge", "flipflop"):
            mix = min(after) - min(total)
            if eta < math.inf:
                mix = (logaddexp(-eta * np.array(total)) - logaddexp(-eta * after)) / eta
            gaps[regime] += mean - mix
            if (
                name == "flipflop"
                and gaps[regime] > (2.37 / 1.243, 1.243)[regime] * gaps[1 - regime]
            ):
                regime = 1 - regime
        alpha = 4 / (rounds - 1)
        entropy = -alpha * math.log(alpha) - (1 - alpha) * math.log(1 - alpha)
        rate = math.sqrt(8 * (5 * math.log(n) + (rounds - 1) * entropy) / rounds)
        updated = np.multiply(weights, np.exp(-rate * np.array(losses)))
        shares = (1 - alpha) * updated / updated.sum() + alpha / n
        steps = mean - np.array(losses)
        total, regrets, squares = list(after), regrets + steps, squares + steps**2


@pytest.mark.parametrize("name", AGGREGATORS)
def test_an_aggregator_follows_its_definition(name):
    sample = make_forecasts(200, 4)
    arena = make_arena("experts:4", agnostic=True, labels="real", rounds=200)
    spec = name if name.startswith("hedge") else f"{name}:gradient=false"
    assert list_predictions(spec, arena, sample) == pytest.approx(
        list(predict_by_definition(name, sample))
    )


@pytest.mark.parametrize("loss", ["absolute", "square"])
def test_hedge_matches_rivers_ewa_from_round_two(loss):
    class Column(base.Regressor):
        def __init__(self, index):
            self.index = index

        def learn_one(self, x, y):
            pass

        def predict_one(self, x):
            return x[self.index]

    river_loss = optim.losses.Absolute() if loss == "absolute" else optim.losses.Squared()
    model, expected = (
        ensemble.EWARegressor([Column(index) for index in range(5)], river_loss, 0.7),
        [],
    )
    for x, y in (sample := make_forecasts(300, 5)):
        expected.append(model.predict_one(x))
        model.learn_one(x, y)
    arena = make_arena("experts:5", agnostic=True, labels="real", loss=loss, rounds=300)
    assert list_predictions("hedge:eta=0.7", arena, sample)[1:] == pytest.approx(
        expected[1:], rel=1e-9
    )


@pytest.mark.parametrize("name", [*AGGREGATORS, "agnostic-soa", "sauer", "minimax"])
def test_no_short_game_at_all_breaks_a_bound(name):
    rows, rounds = load_class("thresholds:2").table(), 5
    announce, announced = ("set", (0, 1)) if name == "sauer" else ("none", None)
    arena = make_arena(rows, agnostic=True, rounds=rounds, announce=announce)
    factory = make_factory(name)
    bound = factory.create_bot(Game(arena), 0).guarantee()
    for sample in product(product(range(2), range(2)), repeat=rounds):
        predicted = list_predictions(factory, arena, sample, announced)
        loss = sum(abs(p - y) for p, (_, y) in zip(predicted, sample, strict=True))
        min_loss = brute.compute_min_loss(rows.tolist(), [(x, y, 1) for x, y in sample])
        assert loss - min_loss <= bound + 1e-9


@pytest.mark.parametrize("name", ["ftpl", "herm"])
def test_no_short_game_breaks_a_bound_on_average(name):
    arena = make_arena("thresholds:1", agnostic=True, rounds=6, predictions="hidden")
    factory = make_factory(name)
    bound = factory.create_bot(Game(arena), 0).guarantee()
    for labels in product((0, 1), repeat=6):
        sample = [(0, y) for y in labels]
        predicted = np.mean(
            [list_predictions(factory, arena, sample, seed=s) for s in range(20)], 0
        )
        assert abs(predicted - labels).sum() - min(sum(labels), 6 - sum(labels)) <= bound


def test_every_learner_keeps_its_bound_against_every_adversary_in_a_long_game():
    learners = [*AGGREGATORS, "agnostic-soa", "sauer", "ftpl", "herm"]
    rules = {"agnostic": True, "predictions": "hidden", "announce": "set", "rounds": 300}
    result = api.compare(
        spec="thresholds:7",
        bots=learners,
        adversaries=[*ADVERSARIES, "optimal", "random"],
        repetitions=2,
        seed=1,
        workers=1,
        **rules,
    )
    assert len(result.rows()) == len(learners) * (len(ADVERSARIES) + 2)
    assert all(row["regret"] <= row["bound"] and not row["forfeits"] for row in result.rows())
    fixed_share_rows = [row for row in result.rows() if row["name"] == "fixed-share"]
    assert all(row["switching_regret"] <= row["bound"] for row in fixed_share_rows)


def test_agnostic_soa_is_hedge_over_the_listed_copies():
    rng, rounds = Random(0), 6
    for _ in range(20):
        rows = brute.make_random_rows(rng, 8, 4)
        sample = [(rng.randrange(len(rows[0])), rng.getrandbits(1)) for _ in range(rounds)]
        flips = [
            s for d in range(brute.compute_ldim(rows) + 1) for s in combinations(range(rounds), d)
        ]
        copies, expected = dict.fromkeys(flips, (rows, 0)), []
        eta = math.sqrt(8 * math.log(len(flips)) / rounds)
        for t, (x, y) in enumerate(sample):
            votes = [0, 0]
            for flipped, (space, loss) in list(copies.items()):
                sides = [[row for row in space if row[x] == label] for label in (0, 1)]
                p = (brute.compute_ldim(sides[1]) >= brute.compute_ldim(sides[0])) ^ (t in flipped)
                del copies[flipped]
                if sides[p]:  # A copy that contradicts the class is dropped.
                    votes[p] += math.exp(-eta * loss)
                    copies[flipped] = sides[p], loss + (p != y)
            expected.append(votes[1] / sum(votes))
        arena = make_arena(rows, agnostic=True, rounds=rounds)
        assert list_predictions("agnostic-soa", arena, sample) == pytest.approx(expected)


@pytest.mark.parametrize("name", AGGREGATORS)
def test_weights_stay_finite_when_a_long_leading_expert_loses(name):
    arena = make_arena("experts:2", agnostic=True, rounds=10**6)
    bot = make_factory(name).create_bot(Game(arena), 0)
    if hasattr(bot, "weigh"):
        assert bot.weigh(np.array([10.0**6, 3.0]), 10**6).argmax() == 1
        return
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for losses, rounds in (([0.0, 1.0], 5000), ([1.0, 0.0], 10_500)):
            for _ in range(rounds):
                bot.update(tuple(losses), 0)
    assert bot.weights()[1] / bot.weights().sum() > 0.99


def test_alternating_labels_defeat_online_erm():
    record = play_game(
        "ftl", "anti-leader", make_arena("thresholds:1", agnostic=True, predictions="proper")
    )
    assert record.moves.labels == [1, 0] * 16
    assert (record.outcome.loss, record.outcome.regret) == (32, 16)


@pytest.mark.parametrize(
    "spec", ["intervals:1000000", "stumps:20", "halfplanes:12,12", "sparse:1000000,3"]
)
def test_the_oracle_learners_play_huge_classes_with_one_call_a_round_or_two(spec, monkeypatch):
    arena = make_arena(spec, agnostic=True, rounds=40, announce="sequence", predictions="hidden")
    class_type, calls = type(arena.hypothesis_class), []
    oracle = class_type.oracle

    def create_counting_oracle(self, points):
        erm = oracle(self, points)
        return lambda costs: calls.append(1) or erm(costs)

    monkeypatch.setattr(class_type, "oracle", create_counting_oracle)
    proper = make_arena(spec, agnostic=True, rounds=40, announce="set", predictions="proper")
    for learner, rules, expected in (
        ("herm", proper, 40),
        ("herm-window", proper, 40),
        ("playout", arena, 80),
    ):
        calls.clear()
        assert play_game(learner, "noisy", rules).outcome.forfeit is None
        assert len(calls) == expected


@pytest.mark.parametrize(
    "spec",
    [
        "thresholds:9",
        "intervals:9",
        "sparse:9,2",
        "sparse:3,0",
        "stumps:2",
        "halfplanes:40,20",
        "experts:4",
    ],
)
def test_an_oracle_agrees_with_the_tally(spec):
    hypotheses, rng = load_class(spec), Random(0)
    for _ in range(60):
        points = [hypotheses.random_point(rng) for _ in range(rng.randint(1, 7))]
        if "stumps" in spec:
            points = [tuple(round(3 * v) / 2 for v in x) for x in points]
        costs = [rng.randint(-3, 3) for _ in points]
        h, min_cost = hypotheses.oracle(points)(np.array(costs, float))
        h, pairs = hypotheses.read_hypothesis(h), list(zip(points, costs, strict=True))
        assert min_cost == sum(cost * hypotheses.evaluate(h, x) for x, cost in pairs)
        assert min_cost == hypotheses.erm((x, 0, cost) for x, cost in pairs)[1]


def test_playout_meets_the_minimax_value_on_average_whatever_the_labels():
    rng, rounds = Random(0), 4
    for _ in range(6):
        rows = brute.make_random_rows(rng, 6, 3)
        sequence = rng.choices(range(len(rows[0])), k=rounds)
        arena = make_arena(rows, agnostic=True, rounds=rounds, announce="sequence")
        value = brute.compute_game_value(
            rows, rounds, "probability", agnostic=True, sequence=sequence
        )
        for labels in product((0, 1), repeat=rounds):
            sample, losses = list(zip(sequence, labels, strict=True)), []
            for draws in product((0, 1), repeat=rounds - 1):
                fixed = type(
                    "Fixed", (Playout,), {"draw_labels": lambda _, n, t=draws: np.array(t[:n], int)}
                )
                predicted = list_predictions(fixed, arena, sample, sequence)
                losses.append(
                    sum(abs(Fraction(p) - y) for p, y in zip(predicted, labels, strict=True))
                )
            min_loss = brute.compute_min_loss(rows, [(x, y, 1) for x, y in sample])
            assert sum(losses) / len(losses) - min_loss == value


class NoiseLearner(Adversary):
    """Records the prediction at each value of the sum of signed labels, and contradicts it."""

    def start(self):
        self.label_sum, self.predicted = 0, {}

    def pick(self):
        return 0

    def label(self, x, p):
        return 1 - self.predicted.get(self.label_sum, int(self.label_sum > 0))

    def update(self, x, p, y):
        self.predicted[self.label_sum] = p
        self.label_sum += 2 * y - 1


def compute_mean_regret(learner, adversary, spec, rounds, **rules):
    arena = make_arena(spec, agnostic=True, predictions="proper", rounds=rounds, **rules)
    return fmean(play_game(learner, adversary, arena, seed).outcome.regret for seed in range(6))


def test_herms_regret_is_sublinear_against_an_adversary_that_learns_its_noise():
    class Frozen(Herm):
        def propose(self):
            self.numpy_rng = deepcopy(vars(self).setdefault("first", self.numpy_rng))
            return super().propose()

    assert compute_mean_regret(Frozen, NoiseLearner, "thresholds:1", 400) > 150
    short, long = (
        compute_mean_regret("herm", NoiseLearner, "thresholds:1", t) / t for t in (100, 1600)
    )
    assert long < min(short / 2, 0.04)
    short, long = (
        compute_mean_regret("herm", "pressure", "intervals:1000000", t, announce="set") / t
        for t in (50, 800)
    )
    assert long < short / 2


def test_a_window_lowers_regret_against_shifting():
    herm, window = (
        compute_mean_regret(b, "shifting", "thresholds:63", 1000) for b in ("herm", "herm-window")
    )
    assert window < herm - 50


@pytest.mark.parametrize("spec", ["experts:8", "thresholds:15"])
def test_pressure_forces_more_regret_on_hedge_than_other_adversaries(spec):
    adversaries = ["pressure", "coin", "anti-leader", "iid"]
    result = api.compare(
        spec=spec, agnostic=True, rounds=64, bots=["hedge"], adversaries=adversaries, seed=0
    )
    pressure, *others = result.rows()
    assert all(pressure["low"] > other["high"] for other in others)
    assert pressure["low"] > result.panels[0].value.lower


def test_iid_has_its_gap_and_shifting_its_switches():
    arena = make_arena("experts:4", agnostic=True, rounds=4000)

    def list_errors(adversary):
        moves = play_game("ftl", adversary, arena).moves
        return np.array(moves.points) != np.array(moves.labels)[:, None]

    assert sorted(list_errors("iid:gap=0.2").mean(0)) == pytest.approx(
        [0.3, 0.5, 0.5, 0.5], abs=0.03
    )
    segment_errors = list_errors("shifting:switches=3,noise=0").reshape(4, 1000, 4).mean(1)
    assert (segment_errors.min(1) == 0).all()
    assert np.diff(segment_errors.argmin(1)).all()


def test_a_river_classifier_plays_as_it_would_alone():
    model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    for row in api.play(model, "noisy", "stumps:3", agnostic=True, rounds=100, seed=1).rows():
        features = {f"x{i}": value for i, value in enumerate(row["x"])}
        assert row["p"] == pytest.approx(model.predict_proba_one(features)[True])
        model.learn_one(features, bool(row["y"]))
    for name in (
        "tree.HoeffdingTreeClassifier",
        "naive_bayes.GaussianNB",
        "neighbors.KNNClassifier",
    ):
        assert api.play(f"river:model={name}", "random", "thresholds:99").forfeit is None
    with pytest.raises(api.BadInput, match="did you mean 'HoeffdingTreeClassifier'"):
        api.play("river:model=tree.HoefdingTreeClassifier", "random", "thresholds:9")


@pytest.mark.parametrize("name", ["hedge", "adahedge", "ftl", "perceptron", "agnostic-soa"])
def test_the_batch_predictor_averages_the_prefixes(name):
    rng = Random(0)
    points = [tuple(float(rng.getrandbits(1)) for _ in range(4)) for _ in range(15)]
    sample = [(x, rng.getrandbits(1)) for x in points[:10]]
    arena = make_arena("experts:4", agnostic=True, rounds=10)
    expected = [
        fmean(list_predictions(name, arena, [*sample[:t], (x, 0)])[-1] for t in range(10))
        for x in points[10:]
    ]
    assert api.batch_predictor(name, "experts:4", sample)(points[10:]) == pytest.approx(expected)
