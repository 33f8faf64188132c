"""The aggregators on forecasts: their definitions, their invariances and their bounds."""

from functools import cache, partial

import numpy as np
import pytest
from helpers import aggregators as plain
from helpers.support import ROOT, make_factory

from mistakebound.bots import Game
from mistakebound.bots.data.prequential import run_prequential
from mistakebound.classes import load_class
from mistakebound.comparison.default_bots import SampleSource, list_default_learners
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Rules

get_factory = cache(make_factory)


def create_arena(forecasts, loss="square", **rules):
    labels = "real" if loss == "log" else "unbounded"
    defaults = {"class": f"experts:{forecasts.shape[1]}", "rounds": len(forecasts), "loss": loss}
    rules = Rules.from_json(
        defaults | {"agnostic": True, "labels": labels, "dataset": True} | rules
    )
    return Arena.create(load_class(rules.spec), rules)


def play(learner, forecasts, labels, /, loss="square", **rules):
    arena = create_arena(forecasts, loss, **rules)
    result = run_prequential(get_factory(learner), arena, forecasts, labels, 0, len, True)
    assert result.forfeit is None
    return result.predictions, result.weights


def make_data(rounds=40, size=4, asleep=0.0, seed=0):
    """Biased forecasts within (0, 1). The first expert never sleeps."""
    rng = np.random.default_rng(seed)
    labels = rng.uniform(0.3, 0.7, rounds)
    forecasts = (
        labels[:, None] + rng.uniform(-0.2, 0.2, (rounds, size)) + rng.uniform(-0.1, 0.1, size)
    )
    forecasts[1:, 1:][rng.random((rounds - 1, size - 1)) < asleep] = np.nan
    return forecasts, labels


def read_approval():
    path = ROOT / "docs" / "data" / "approval.csv"
    table = np.genfromtxt(path, delimiter=",", names=True)
    firms = [name for name in table.dtype.names if name not in ("date", "five_thirty_eight")]
    return np.transpose([table[firm] for firm in firms]), table["five_thirty_eight"]


DEFAULTS = [
    spec.name
    for spec in list_default_learners([create_arena(np.zeros((9, 3)))], SampleSource.DATASET)
]
RULES = plain.RULES | {
    "squint": partial(plain.weigh_squint, rounds=40),
    "fixed-share": plain.weigh_fixed_share,
}


@pytest.mark.parametrize("loss", plain.LOSSES)
@pytest.mark.parametrize("name", RULES)
def test_an_aggregator_follows_its_definition_on_data(name, loss):
    forecasts, labels = make_data(asleep=0.2 * (len(name + loss) % 2), seed=len(name))
    expected = plain.play_rule(RULES[name], forecasts, labels, loss)
    for actual, reference in zip(play(name, forecasts, labels, loss), expected, strict=True):
        np.testing.assert_allclose(actual, reference, atol=1e-8)


@pytest.mark.parametrize("gradient", [True, False])
@pytest.mark.parametrize("name", [*plain.RULES, "squint"])
def test_against_an_adversary_the_rules_give_the_scale(name, gradient):
    data = make_data()
    expected, _ = plain.play_rule(RULES[name], *data, "square", gradient, scale=1 + gradient)
    spec = name if gradient else f"{name}:gradient=false"
    np.testing.assert_allclose(play(spec, *data, labels="real", dataset=False)[0], expected)


@pytest.mark.parametrize("alpha", [0, 0.05])
def test_fixed_share_with_eta_and_alpha_is_the_textbook_algorithm(alpha):
    data, weigh = make_data(asleep=0.2), partial(plain.weigh_fixed_share, eta=30, alpha=alpha)
    expected, _ = plain.play_rule(weigh, *data, "square", gradient=False)
    np.testing.assert_allclose(play(f"fixed-share:eta=30,alpha={alpha}", *data)[0], expected)


def test_hedge_is_calibrated_on_data_unless_it_has_a_rate():
    data = make_data()
    calibrated = list(plain.predict_calibrated_hedge(*data, "square"))
    np.testing.assert_allclose(play("hedge", *data)[0], calibrated)
    weigh = partial(plain.weigh_fixed_share, eta=30, alpha=0)
    textbook, _ = plain.play_rule(weigh, *data, "square", gradient=False)
    np.testing.assert_allclose(play("hedge:eta=30", *data)[0], textbook)


@pytest.mark.parametrize(
    ("spec", "settings"),
    [("ridge", (0.003, 10)), ("ridge:forgetting=0.1,penalty=0.5", (0.1, 0.5))],
)
def test_ridge_solves_its_regression(spec, settings):
    forecasts, labels = make_data(asleep=0.2)
    predictions, weights = play(spec, forecasts, labels)
    np.testing.assert_allclose(predictions, plain.predict_ridge(forecasts, labels, *settings))
    np.testing.assert_allclose(np.nansum(weights * forecasts, axis=1), predictions)


def test_against_an_adversary_ridge_is_ordinary_ridge_regression():
    forecasts, labels = make_data()
    predictions, _ = play("ridge:penalty=0.1", forecasts, labels, labels="real", dataset=False)
    means = forecasts.mean(1)
    features, targets = forecasts - means[:, None], labels - means
    for t, p in enumerate(predictions):
        gram, moments = features[:t].T @ features[:t], features[:t].T @ targets[:t]
        offsets = np.linalg.solve(gram + 0.1 * np.eye(4), moments)
        assert p == pytest.approx(means[t] + offsets @ features[t])


@pytest.mark.parametrize("loss", plain.LOSSES)
def test_auto_aggregates_its_members(loss):
    forecasts, labels = make_data(asleep=0.1)
    forecasts = 0.5 + (forecasts - 0.5) * [0.3, 0.5, 0.6, 0.7]  # The regressions must extrapolate.
    labels[:10] = np.linspace(0.5, 0.9, 10)
    forecasts[:10] = 0.5 + (labels[:10, None] - 0.45) * [0.1, 0.3, 0.5, 0.7]
    predictions, weights = play("auto", forecasts, labels, loss)
    np.testing.assert_allclose(predictions, plain.predict_auto(forecasts, labels, loss))
    np.testing.assert_allclose(np.nansum(weights * forecasts, axis=1), predictions)


@pytest.mark.parametrize("loss", ["square", "log"])
def test_the_aggregating_algorithm_follows_its_definition(loss):
    data = make_data()
    expected = list(plain.predict_aggregating(*data, loss))
    np.testing.assert_allclose(play("aggregating", *data, loss, labels="real")[0], expected)


def list_unit_cases():
    """Integers make ties, exact hits and unanimous rows, where rounding could decide."""
    rng = np.random.default_rng(1)
    labels = rng.integers(-3, 4, 60).astype(float)
    forecasts = labels[:, None] + rng.integers(-1, 2, (60, 3))
    forecasts[:2], labels[:2] = [[1, 1, 1], [0, 1, 2]], [2, 1]
    forecasts[10::7, 1] = np.nan
    # In the third row, the members of auto predict 0 up to rounding.
    tenths = np.array([[3, 1, 2, 2], [2, 2, 0, 1], [1, -1, 0, 0], [1, 0, 3, 2], [0, 2, 1, 1]]) / 10
    return [
        (forecasts, labels),
        (tenths[:, :3], tenths[:, 3]),
        [array[:150] for array in read_approval()],
    ]


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("name", DEFAULTS)
def test_the_units_change_no_weight(name, loss):
    for forecasts, labels in list_unit_cases():
        _, expected = play(name, forecasts, labels, loss)
        for factor, offset in ((1.8, 32), (1e-30, 0), (-1e30, 1e31)):
            _, weights = play(name, factor * forecasts + offset, factor * labels + offset, loss)
            np.testing.assert_allclose(weights, expected, atol=1e-7)


@pytest.mark.parametrize("name", DEFAULTS)
def test_later_rows_change_no_prediction(name):
    forecasts, labels = make_data(60, asleep=0.1)
    forecasts[40:] *= -1000
    labels[39:] *= 5000  # The label of a round must not reach its prediction either.
    expected, _ = play(name, forecasts[:40], make_data(60, asleep=0.1)[1][:40], labels="real")
    np.testing.assert_array_equal(play(name, forecasts, labels)[0][:40], expected)


@pytest.mark.parametrize("name", ["ridge", "auto"])
def test_a_range_that_later_rows_remove_changes_no_regression(name):
    rng = np.random.default_rng(0)
    labels = 1.0 * (rng.random(100) < 0.3)
    signal = labels + rng.normal(0, 0.35, 100)
    forecasts = np.c_[0.4 + 0.1 * signal, 0.3 + 0.3 * signal, 0.5 - 0.05 * signal].clip(0, 1)
    predictions, weights = play(name, forecasts, labels, labels="binary")
    np.testing.assert_array_equal(play(name, forecasts, labels)[0], predictions)
    np.testing.assert_allclose((weights * forecasts).sum(1), predictions, atol=1e-12)


@pytest.mark.parametrize("name", [*DEFAULTS, "squint"])
def test_degenerate_data_gives_valid_weights(name):
    forecasts, labels = make_data(30, 3, asleep=0.3)
    cases = [
        (forecasts[:, :1], labels),
        (np.zeros((30, 3)), np.zeros(30)),
        (np.tile(labels, (3, 1)).T, labels + 1),
        (np.c_[labels, forecasts], labels),
        (np.c_[forecasts, 1e50 * labels], labels),
        (np.vstack([forecasts * 1e-99, forecasts * 1e50]), np.append(labels * 1e-99, -labels)),
    ]
    for forecasts, labels in cases:
        with np.errstate(all="raise", under="ignore"):
            predictions, weights = play(name, forecasts, labels)
        assert np.isfinite(predictions).all()
        np.testing.assert_allclose(weights.sum(1), 1)
        assert not weights[np.isnan(forecasts)].any()


@pytest.mark.parametrize("name", [*DEFAULTS, "squint"])
def test_a_game_and_a_pass_make_the_same_predictions(name):
    forecasts, labels = make_data(asleep=0.2)

    class Entrant(get_factory(name).bot_class):
        def predict(self, x):
            return super().predict(x)

    actual, expected = (play(bot, forecasts, labels[:-3], rounds=37) for bot in (Entrant, name))
    assert len(actual[0]) == 40
    np.testing.assert_allclose(actual[0], expected[0], atol=1e-12)
    # A regression shares out the weight of a sleeping expert, where a vote would renormalize.
    rows = ~np.isnan(forecasts).any(1) if name in ("auto", "ridge") else slice(None)
    np.testing.assert_allclose(actual[1][rows], expected[1][rows], atol=1e-12)


@pytest.mark.parametrize("name", ["auto", "ml-poly"])
def test_a_proper_pass_proposes_before_it_sees_who_is_awake(name):
    forecasts, labels = make_data(asleep=0.3)
    entrant = type("Entrant", (get_factory(name).bot_class,), {})
    actual, expected = (
        play(b, forecasts, labels, predictions="proper")[0] for b in (name, entrant)
    )
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("loss", ["absolute", "square", "pinball:0.8", "log"])
@pytest.mark.parametrize(
    "name", [*RULES, "hedge", "auto", "ridge", "aggregating", "fixed-share:eta=1,alpha=0.1"]
)
def test_a_bound_holds_against_a_greedy_adversary(name, loss):
    """It sets the leading expert against the others, and chooses the label of the larger loss."""
    rng, arena = (
        np.random.default_rng(0),
        create_arena(np.zeros((150, 3)), loss, labels="real", dataset=False),
    )
    game, factory, function = Game(arena, [], []), get_factory(name), arena.rules.loss_function
    if not factory.bot_class.supports(game):
        assert name in ("ridge", "aggregating")
        return
    bot, regrets = factory.create_bot(game, 0), np.zeros(3)
    for t in range(1, 151):
        x = tuple(np.eye(3)[bot.weights().argmax() if t % 3 else rng.integers(3)].tolist())
        p = bot.predict(x)
        steps = [function.evaluate(p, y) - function.compute_losses(x, y) for y in (0, 1)]
        regrets += steps[y := int(p < 0.5)]
        game._points.append(x)
        game._labels.append(y)
        bot.update(x, y)
        if (bound := bot.regret_bound(t)) is not None:
            assert regrets.max() <= bound + 1e-9
    assert bound is not None or (name, loss) == ("auto", "log") or name == "ridge"
