import math
from functools import partial
from itertools import accumulate, combinations_with_replacement, pairwise, product
from random import Random

import numpy as np
import pytest
from helpers.support import make_arena

from mistakebound.bots.kernels.passes import MIN_COMPILED_ROWS
from mistakebound.classes.points import ArrayPoints
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.comparison import metrics, recurrences
from mistakebound.comparison.references import compute_references


def set_block_size(monkeypatch, cell_count):
    """Makes blocks so small that a short game spans several of them."""
    monkeypatch.setattr(recurrences, "_CELLS_PER_BLOCK", cell_count)


@pytest.mark.parametrize("method", ["_compute_by_enumeration", "_compute_by_oracle"])
@pytest.mark.parametrize("loss", ["absolute", "square"])
def test_regrets_agree_with_their_definitions(method, loss, monkeypatch):
    monkeypatch.setattr(metrics, "_compute_by_enumeration", getattr(metrics, method))
    set_block_size(monkeypatch, 75)
    rng, power = Random(0), 2 if loss == "square" else 1
    for rounds in (1, 2, 7, 16, 17, 20):
        arena = make_arena("intervals:4", agnostic=True, labels="real", loss=loss, rounds=rounds)
        rows = arena.hypothesis_class.table().tolist()
        points = rng.choices(range(4), k=rounds)
        labels, predictions = ([rng.choice([0, 1, rng.random()]) for _ in points] for _ in "yp")
        intervals = [(a, b) for a, b in product(range(rounds + 1), repeat=2) if a <= b]
        best_losses = {
            (a, b): min(
                sum(abs(row[points[t]] - labels[t]) ** power for t in range(a, b)) for row in rows
            )
            for a, b in intervals
        }
        losses = {
            (a, b): sum(abs(predictions[t] - labels[t]) ** power for t in range(a, b))
            for a, b in intervals
        }
        switching = min(
            sum(best_losses[interval] for interval in pairwise([0, a, b, rounds]))
            for a, b in intervals
        )

        (result,) = metrics.compute_regret_metrics(arena, points, labels, [predictions], switches=2)
        assert result.regret == pytest.approx(
            [losses[0, t + 1] - best_losses[0, t + 1] for t in range(rounds)]
        )
        assert result.window_regret == pytest.approx(
            max(losses[interval] - best_losses[interval] for interval in intervals)
        )
        assert result.switching_regret == pytest.approx(losses[0, rounds] - switching)


def create_game(seed, round_count, expert_count, loss):
    """Returns an arena, forecasts, labels and two learners' predictions. Odd seeds have NaN."""
    rng = np.random.default_rng(seed)
    values = rng.random((round_count, expert_count + 3))
    if loss == "log":
        values = np.where(rng.random(values.shape) < 0.2, values.round(), values)
    else:
        values = (values - 0.5) * rng.choice([1e-30, 1, 1e30])
    forecasts, labels, predictions = values[:, 3:], values[:, 0], values[:, 1:3].T
    is_asleep = rng.random(forecasts.shape) < 0.4 * (seed % 2)
    is_asleep[np.arange(round_count), rng.integers(expert_count, size=round_count)] = False
    rules = {"labels": "real" if loss == "log" else "unbounded", "loss": loss, "dataset": True}
    arena = make_arena(f"experts:{expert_count}", agnostic=True, rounds=round_count, **rules)
    return arena, np.where(is_asleep, np.nan, forecasts), labels, predictions


def list_filled_losses(arena, forecasts, labels):
    """Returns each round's losses of the experts; one that is asleep predicts the others' mean."""
    evaluate, rows = arena.rules.loss_function.evaluate, []
    for row, label in zip(forecasts.tolist(), labels.tolist(), strict=True):
        awake = [x for x in row if not math.isnan(x)]
        rows.append([evaluate(sum(awake) / len(awake) if math.isnan(x) else x, label) for x in row])
    return rows


def list_round_regrets(arena, forecasts, labels, predictions):
    """Returns, for each expert, the regret against it in each round; 0 if it is asleep."""
    evaluate = arena.rules.loss_function.evaluate
    return [
        [
            0 if math.isnan(x) else evaluate(p, y) - evaluate(x, y)
            for x, y, p in zip(column, labels.tolist(), predictions.tolist(), strict=True)
        ]
        for column in forecasts.T.tolist()
    ]


@pytest.mark.parametrize("loss", ["square", "pinball:0.9", "percentage", "log", "linear"])
@pytest.mark.parametrize("seed", range(8))
def test_metrics_of_a_dataset_agree_with_brute_force(loss, seed, monkeypatch):
    set_block_size(monkeypatch, 2 + seed)
    rng = Random(f"{loss} {seed}")
    round_count, expert_count, switches = rng.randint(1, 7), rng.randint(1, 3), rng.randint(0, 3)
    arena, forecasts, labels, predictions = create_game(seed, round_count, expert_count, loss)
    losses = list_filled_losses(arena, forecasts, labels)
    switching_loss = min(
        sum(row[expert] for row, expert in zip(losses, sequence, strict=True))
        for sequence in product(range(expert_count), repeat=round_count)
        if sum(a != b for a, b in pairwise(sequence)) <= switches
    )
    approx = partial(pytest.approx, rel=1e-12, abs=1e-12 * np.abs(losses).max())
    intervals = list(combinations_with_replacement(range(round_count + 1), 2))

    row = compute_references(arena.rules, forecasts, labels, switches)[-1]
    assert (row.kind, row.loss) == ("best switching", approx(switching_loss))
    for points in (ArrayPoints(forecasts), list(ArrayPoints(forecasts))):
        results = metrics.compute_regret_metrics(arena, points, labels, predictions, switches)
        for result, learner in zip(results, predictions, strict=True):
            regrets = list_round_regrets(arena, forecasts, labels, learner)
            total = arena.rules.loss_function.evaluate(learner, labels).sum()
            assert result.loss[-1] == approx(total)
            assert result.regret == approx(
                [max(sum(column[: t + 1]) for column in regrets) for t in range(round_count)]
            )
            assert result.window_regret == approx(
                max(sum(column[a:b]) for column in regrets for a, b in intervals)
            )
            assert result.switching_regret == approx(total - switching_loss)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("round_count", "expert_count"), [(MIN_COMPILED_ROWS + 1, 7), (700, 30), (40, 2100)]
)
def test_long_games_agree_with_plain_loops(seed, round_count, expert_count):
    arena, forecasts, labels, (learner, _) = create_game(seed, round_count, expert_count, "square")
    if seed >= 2:  # A learner that beats the experts has its worst window in a short burst.
        learner = (learner + 2 * labels) / 3
    layers = [[0.0] * expert_count] * 4
    for row in list_filled_losses(arena, forecasts, labels):
        entry_costs = [math.inf, *map(min, layers[:-1])]
        layers = [
            [min(value, cost) + loss for value, loss in zip(layer, row, strict=True)]
            for layer, cost in zip(layers, entry_costs, strict=True)
        ]
    regrets = list_round_regrets(arena, forecasts, labels, learner)
    windows = [max(accumulate(row, lambda a, b: max(a + b, 0), initial=0)) for row in regrets]
    curve = np.cumsum(regrets, axis=1).max(axis=0)[select_checkpoints(round_count) - 1]

    (result,) = metrics.compute_regret_metrics(arena, ArrayPoints(forecasts), labels, [learner], 3)
    assert result.loss[-1] - result.switching_regret == pytest.approx(min(layers[-1]), rel=1e-12)
    assert result.window_regret == pytest.approx(max(windows), rel=1e-12, abs=0)
    assert result.regret == pytest.approx(curve, abs=1e-12 * abs(curve).max())


def test_a_huge_loss_does_not_absorb_the_losses_after_it():
    arena, *_ = create_game(0, 9, 2, "square")
    forecasts = np.array([[1e20, 1], *[[1, 2]] * 8])
    points, labels, learner = ArrayPoints(forecasts), np.zeros(9), np.full(9, 2)
    (result,) = metrics.compute_regret_metrics(arena, points, labels, [learner], switches=1)
    assert (result.switching_regret, result.window_regret, result.regret[-1]) == (36 - 9, 24, 3)
