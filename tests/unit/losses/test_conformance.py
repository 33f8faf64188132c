"""Every file in `losses/` is found, and held to what it declares."""

import math
from itertools import product

import numpy as np
import pytest

from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Rules
from mistakebound.losses import LOSS_NAMES, get_loss

PARAMETERS = {"pinball": [":0.1", ":0.5", ":0.9"]}
NAMES = [family + suffix for family in LOSS_NAMES for suffix in PARAMETERS.get(family, [""])]
GRID = np.linspace(0, 1, 41)
KNOWN_VALUES = [
    ("absolute", -2, 5, 7),
    ("square", -2, 5, 49),
    ("linear", -2, 5, -7),
    ("percentage", 90, -120, 1.75),
    ("pinball:0.9", 10, 20, 9),
    ("pinball:0.9", 20, 10, 1),
    ("log", 0.25, 1, 2 * math.log(2)),
    ("log", 0.25, 0, math.log(4 / 3)),
    ("log", 0.5, 0.3, math.log(2)),
    ("log", 1, 0, 15 * math.log(10)),
    ("log", 1, 1, 0),
]


@pytest.fixture(params=NAMES)
def loss(request):
    return get_loss(request.param)


def get_labels(loss):
    return GRID[np.broadcast_to(loss.accepts_labels(GRID), GRID.shape)]


def tabulate(loss, predictions=GRID):
    """Returns the loss with a row for each of `predictions`, and a column for each label."""
    return loss.compute_losses(predictions[:, None], get_labels(loss))


def is_exp_concave(loss, rate):
    values = np.exp(-rate * tabulate(loss, np.linspace(0, 1, 1001)))
    return np.diff(values, 2, axis=0).max() <= 1e-12


def is_mixable(loss, rate):
    """Tests mixtures of two predictions. Some prediction must do as well on every label."""
    table = tabulate(loss, np.linspace(0, 1, 2001))
    for first, second, weight in product(table[::400], table[::500], (0.125, 0.5)):
        mixture = np.logaddexp(math.log(weight) - rate * first, math.log1p(-weight) - rate * second)
        if (table + mixture / rate).max(axis=1).min() > 1e-3:
            return False
    return True


@pytest.mark.parametrize(("name", "p", "y", "expected"), KNOWN_VALUES)
def test_a_loss_has_its_textbook_value(name, p, y, expected):
    assert get_loss(name).evaluate(p, y) == pytest.approx(expected)


def test_every_loss_has_a_textbook_value():
    assert {name.partition(":")[0] for name, *_ in KNOWN_VALUES} == set(LOSS_NAMES)


def test_numbers_and_arrays_give_the_same_values(loss):
    expected = [[loss.evaluate(p, y) for y in get_labels(loss).tolist()] for p in GRID.tolist()]
    assert tabulate(loss) == pytest.approx(np.array(expected), rel=1e-14)


def test_it_is_convex_and_its_derivative_is_a_subgradient(loss):
    table, labels = tabulate(loss), get_labels(loss)
    for p, values in zip(GRID, table, strict=True):
        tangents = values + loss.differentiate(p, labels) * (GRID[:, None] - p)
        assert (tangents <= table + 1e-9).all()


def test_its_derivative_matches_a_difference_quotient(loss):
    predictions, step = GRID[1:] - 0.01, 1e-7
    quotients = (tabulate(loss, predictions + step) - tabulate(loss, predictions - step)) / step / 2
    derivatives = loss.differentiate(predictions[:, None], get_labels(loss))
    assert np.allclose(derivatives, quotients, rtol=1e-5, atol=1e-6)


def test_a_finite_maximum_is_attained_and_a_correct_binary_prediction_loses_nothing(loss):
    if math.isfinite(loss.max_value):
        assert (tabulate(loss).min(), tabulate(loss).max()) == (0, pytest.approx(loss.max_value))
        assert loss.evaluate(0, 0) == loss.evaluate(1, 1) == 0


def test_a_finite_lipschitz_constant_is_attained(loss):
    if math.isfinite(loss.lipschitz):
        slopes = loss.differentiate(GRID[:, None], get_labels(loss))
        assert np.abs(slopes).max() == pytest.approx(loss.lipschitz)


def test_it_scales_with_its_degree_if_any_unit_is_legal(loss):
    if np.all(loss.accepts_labels(8 * get_labels(loss))):
        scaled = loss.compute_losses(8 * GRID[:, None], 8 * get_labels(loss))
        assert scaled == pytest.approx(8**loss.degree * tabulate(loss))
    else:
        assert loss.degree == 0


def test_its_rates_are_the_largest_that_hold(loss):
    assert is_exp_concave(loss, loss.exp_concavity)
    assert not is_exp_concave(loss, 1.1 * loss.exp_concavity or 0.1)
    assert loss.mixability == 0 or is_mixable(loss, loss.mixability)
    if math.isfinite(loss.max_value):
        assert not is_mixable(loss, 1.2 * loss.mixability or 1)


def test_its_flags_describe_it_on_binary_labels(loss):
    if math.isfinite(loss.max_value):
        table = loss.compute_losses(GRID[:, None], [0, 1])
        assert loss.is_linear_on_binary_labels == np.allclose(np.diff(table, 2, axis=0), 0)
        assert loss.is_mistake_probability == np.allclose(table, np.c_[GRID, 1 - GRID])


@pytest.mark.parametrize("name", NAMES)
def test_an_adversary_plays_under_it_only_if_a_forfeit_has_a_score(name):
    values = {"class": "experts:2", "agnostic": True, "rounds": 4, "loss": name}
    if math.isinf(get_loss(name).max_value):
        with pytest.raises(BadInput, match="only for data"):
            Rules.from_json(values)
    else:
        rules, worst = Rules.from_json(values), 4 * tabulate(get_loss(name)).max()
        assert rules.get_forfeit_score("learner") == pytest.approx(worst)
        assert rules.get_forfeit_score("adversary") == pytest.approx(-worst)


def test_equal_losses_give_one_fingerprint():
    def get_fingerprint(loss):
        rules = Rules.from_json({"class": "experts:2", "agnostic": True, "loss": loss})
        return Arena.create(load_class("experts:2"), rules).fingerprint

    names = "pinball:0.9", "pinball:0.90", "pinball:quantile=0.9", "pinball:.9", "pinball:9e-1"
    assert len(set(map(get_fingerprint, names))) == 1
    assert get_fingerprint("pinball:0.1") != get_fingerprint("pinball:0.9")


@pytest.mark.parametrize("name", ["pinball", "pinball:1", "pinball:nan", "log:2", "base", "huber"])
def test_an_invalid_name_is_rejected(name):
    with pytest.raises(BadInput, match="loss"):
        Rules.from_json({"class": "experts:2", "agnostic": True, "loss": name})
