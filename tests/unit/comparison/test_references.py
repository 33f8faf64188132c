"""Checks the reference rows against SciPy's solvers."""

import numpy as np
import pytest
from scipy import optimize, sparse

from mistakebound.comparison.references import (
    compute_references,
    newton,
    quantile_regression,
    rows,
)
from mistakebound.game.rules import Rules
from mistakebound.losses import Loss, get_loss

LINEAR_PROGRAMS = ["absolute", "pinball:0.9", "percentage"]
SHAPES = [(1, 1), (1, 4), (30, 1), (4, 9), (60, 5)]
VARIANTS = ["plain", "duplicate", "collinear", "close", "integer", "perfect", "exact", "outlier"]


class CubicLoss(Loss):
    def evaluate(self, p, y):
        return abs(p - y) ** 3

    def differentiate(self, p, y):
        return 3 * abs(p - y) * (p - y)


class HuberLoss(Loss):
    def evaluate(self, p, y):
        return np.where(abs(p - y) < 1, (p - y) ** 2 / 2, abs(p - y) - 0.5)

    def differentiate(self, p, y):
        return np.clip(p - y, -1, 1)


class LinexLoss(Loss):
    def evaluate(self, p, y):
        return np.expm1(p - y) - (p - y)

    def differentiate(self, p, y):
        return np.expm1(p - y)


class InsensitiveLoss(Loss):
    """Has two kinks, and declares no structure."""

    def evaluate(self, p, y):
        return np.maximum(abs(p - y) - 0.25, 0)

    def differentiate(self, p, y):
        return np.sign(p - y) * (abs(p - y) > 0.25)


@pytest.fixture
def compute_rows(monkeypatch):
    """Returns a function that gives the rows by kind, under a loss or the name of one."""

    def compute(loss, forecasts, labels):
        loss = get_loss(loss) if isinstance(loss, str) else loss
        monkeypatch.setattr(Rules, "loss_function", loss)
        rules = {"class": "experts:1", "rounds": len(labels), "agnostic": True, "dataset": True}
        references = compute_references(Rules.from_json(rules), forecasts, labels, 2)
        return {row.kind: row for row in references}

    return compute


def create_data(shape, variant="plain", seed=0):
    """Returns forecasts and labels, which are multiples of 2^-20 unless they are derived."""
    rng = np.random.default_rng([seed, *shape])
    labels = 20 + 3 * rng.normal(size=shape[0])
    errors = rng.normal(size=shape) * rng.uniform(0.5, 2, shape[1]) + rng.normal(size=shape[1])
    resolution = 1 if variant == "integer" else 2**20
    forecasts, labels = (
        (values * resolution).round() / resolution for values in (labels[:, None] + errors, labels)
    )
    if variant == "duplicate":
        forecasts = forecasts[:, rng.integers(shape[1], size=shape[1])]
    elif variant == "collinear":
        forecasts[:, 0] = 0.3 * forecasts[:, -1] + 0.7 * forecasts[:, shape[1] // 2]
    elif variant == "close":
        forecasts[:, 0] = forecasts[:, -1] + 1e-5 * rng.normal(size=shape[0])
    elif variant == "perfect":
        forecasts[:, -1] = labels
    elif variant == "exact":
        labels = forecasts @ rng.dirichlet(np.ones(shape[1]))
    elif variant == "outlier":
        forecasts[0, 0] = 1e6
    return forecasts, labels


def solve_linear_program(forecasts, labels, is_convex, below, above, margin=0):
    """Returns the best weights, if errors beyond `margin` cost `below` or `above` for each unit."""
    row_count, expert_count = forecasts.shape
    identity, ones = sparse.eye(row_count), np.ones(row_count)
    matrix = sparse.hstack([forecasts, identity, -identity, identity])
    if is_convex:
        matrix = sparse.vstack([matrix, [np.arange(matrix.shape[1]) < expert_count]])
    bounds = [(0 if is_convex else None, None)] * expert_count
    bounds += [(0, None)] * 2 * row_count + [(-margin, margin)] * row_count
    costs = np.concatenate([np.zeros(expert_count), below * ones, above * ones, 0 * ones])
    targets = np.append(labels, 1) if is_convex else labels
    return optimize.linprog(costs, A_eq=matrix, b_eq=targets, bounds=bounds).x[:expert_count]


def solve_with_scipy(loss, forecasts, labels, is_convex):
    """Returns the least total of the built-in loss with the name `loss`."""
    if loss != "square":
        slopes = {"absolute": (1, 1), "pinball:0.9": (0.9, 0.1), "percentage": [1 / labels] * 2}
        weights = solve_linear_program(forecasts, labels, is_convex, *slopes[loss])
    elif is_convex:
        matrix = np.vstack([forecasts - labels[:, None], np.ones(forecasts.shape[1])])
        weights = optimize.nnls(matrix, np.append(0 * labels, 1))[0]
        weights /= weights.sum()
    else:
        weights = np.linalg.lstsq(forecasts, labels, rcond=1e-14)[0]
    return get_loss(loss).evaluate(forecasts @ weights, labels).sum()


def solve_smooth(loss, forecasts, labels, is_convex):
    """Returns the least total of the differentiable `loss`."""
    count = forecasts.shape[1]
    return optimize.minimize(
        lambda weights: loss.evaluate(forecasts @ weights, labels).sum(),
        np.full(count, 1 / count),
        jac=lambda weights: loss.differentiate(forecasts @ weights, labels) @ forecasts,
        method="SLSQP",
        bounds=[(0, 1)] * count if is_convex else None,
        constraints=[optimize.LinearConstraint(np.ones(count), 1, 1)] * is_convex,
        options={"ftol": 1e-12, "maxiter": 1000},
    ).fun


def assert_optimal(result, loss, forecasts, labels):
    for kind, is_convex in (("best convex", True), ("best linear", False)):
        expected = solve_with_scipy(loss, forecasts, labels, is_convex)
        reached = get_loss(loss).evaluate(forecasts @ result[kind].weights, labels).sum()
        assert [result[kind].loss, reached] == pytest.approx([expected] * 2, rel=1e-8, abs=1e-8)
    assert result["best convex"].weights.min() >= 0
    assert result["best convex"].weights.sum() == pytest.approx(1, abs=1e-12)


def test_rows_of_a_small_table(compute_rows):
    forecasts, labels = np.array([[1.0, 4], [2, 6], [3, 3]]), np.array([2.0, 4, 6])
    result = compute_rows("square", forecasts, labels)
    assert {kind: row.loss for kind, row in result.items()} == pytest.approx(
        {
            "uniform": 9.25,
            "best expert": 14,
            "best convex": 9.16,
            "best linear": 0,
            "best switching": 14,
        }
    )
    assert [row.expert for row in result.values()] == [None, 0, None, None, None]
    weights = [row.weights for row in result.values()]
    assert np.allclose(weights[:4], [[0.5, 0.5], [1, 0], [0.56, 0.44], [2, 0]])
    assert weights[4] is None


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("loss", ["square", *LINEAR_PROGRAMS])
def test_combinations_agree_with_scipy(compute_rows, loss, variant):
    for shape in SHAPES:
        data = create_data(shape, variant)
        assert_optimal(compute_rows(loss, *data), loss, *data)


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_a_sleeping_expert_predicts_the_mean_of_the_others(compute_rows, loss):
    forecasts, labels = create_data((40, 4))
    filled = forecasts.copy()
    for index in range(0, 40, 3):
        filled[index, index % 4] = np.delete(forecasts[index], index % 4).mean()
        forecasts[index, index % 4] = np.nan
    result, evaluate = compute_rows(loss, forecasts, labels), get_loss(loss).evaluate
    assert_optimal(result, loss, filled, labels)
    totals = [evaluate(column, labels).sum() for column in filled.T]
    best = result["best expert"]
    assert (best.expert, best.loss) == (np.argmin(totals), pytest.approx(min(totals)))
    uniform_loss = evaluate(np.nanmean(forecasts, axis=1), labels).sum()
    assert result["uniform"].loss == pytest.approx(uniform_loss)


@pytest.mark.parametrize("scale", [1e-30, 1e40])
@pytest.mark.parametrize("loss", ["square", *LINEAR_PROGRAMS])
def test_combinations_hold_at_any_scale(compute_rows, loss, scale):
    forecasts, labels = create_data((60, 5))
    result = compute_rows(loss, forecasts * scale, labels * scale)
    unit = scale ** get_loss(loss).degree
    result = {kind: row._replace(loss=row.loss / unit) for kind, row in result.items()}
    assert_optimal(result, loss, forecasts, labels)


@pytest.mark.parametrize("loss", ["square", "absolute", "pinball:0.9"])
def test_combinations_hold_under_a_huge_offset(compute_rows, loss):
    (forecasts, labels), offset = create_data((60, 5)), 2**30
    result = compute_rows(loss, forecasts + offset, labels + offset)
    convex = solve_with_scipy(loss, forecasts, labels, is_convex=True)
    # These columns span the same space as the shifted forecasts, and are well conditioned.
    first = forecasts[:, 0]
    columns = np.column_stack([1 + first / offset, forecasts[:, 1:] - first[:, None]])
    linear = solve_with_scipy(loss, columns, labels - first, False)
    losses = result["best convex"].loss, result["best linear"].loss
    assert losses == pytest.approx((convex, linear), rel=1e-8)


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_the_linear_row_does_not_depend_on_the_units_of_an_expert(compute_rows, loss):
    forecasts, labels = create_data((60, 5))
    result = compute_rows(loss, forecasts * [1e-20, 1, 1e15, -1, 1], labels)
    expected = solve_with_scipy(loss, forecasts, labels, is_convex=False)
    assert result["best linear"].loss == pytest.approx(expected, rel=1e-8)


def test_large_biases_cancel_in_a_combination(compute_rows):
    forecasts, labels = create_data((60, 4))
    signs = np.array([1, -1, 1, -1])
    result = compute_rows("square", forecasts + 2**20 * signs, labels)
    columns = forecasts[:, 1:] - forecasts[:, :1] * signs[1:]
    columns = np.column_stack([1 + forecasts[:, 0] / 2**20, columns])
    expected = solve_with_scipy("square", columns, labels, is_convex=False)
    assert result["best linear"].loss == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("variant", ["plain", "duplicate", "integer", "exact", "outlier"])
@pytest.mark.parametrize("loss", LINEAR_PROGRAMS)
def test_merging_rows_keeps_the_optimum(compute_rows, monkeypatch, loss, variant):
    monkeypatch.setattr(quantile_regression, "_MIN_ROWS_TO_MERGE", 0)
    # Without refinement, the first rows that are kept rarely suffice.
    monkeypatch.setattr(quantile_regression, "_REFINEMENT_STEPS", 3 * (loss != "absolute"))
    data = create_data((700, 3), variant)
    assert_optimal(compute_rows(loss, *data), loss, *data)


@pytest.mark.parametrize("variant", ["plain", "duplicate", "collinear", "perfect"])
@pytest.mark.filterwarnings("ignore:overflow")  # SLSQP tries weights that are far too large.
@pytest.mark.parametrize("loss", [CubicLoss(), HuberLoss(), LinexLoss()], ids=type)
def test_a_new_smooth_loss_needs_only_its_derivative(compute_rows, loss, variant):
    for shape in SHAPES:
        forecasts, labels = (values - 20 for values in create_data(shape, variant))
        result = compute_rows(loss, forecasts, labels)
        for kind, is_convex in (("best convex", True), ("best linear", False)):
            expected = solve_smooth(loss, forecasts, labels, is_convex)
            assert result[kind].loss == pytest.approx(expected, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_new_loss_may_have_kinks(compute_rows, variant):
    loss = InsensitiveLoss()
    for shape in SHAPES:
        forecasts, labels = create_data(shape, variant)
        result = compute_rows(loss, forecasts, labels)
        for kind, is_convex in (("best convex", True), ("best linear", False)):
            weights = solve_linear_program(forecasts, labels, is_convex, 1, 1, margin=0.25)
            expected = loss.evaluate(forecasts @ weights, labels).sum()
            assert result[kind].loss == pytest.approx(expected, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize("variant", ["plain", "certain", "duplicate", "fractional"])
def test_the_convex_row_under_log_loss_is_no_worse_than_another_method(compute_rows, variant):
    loss = get_loss("log")
    for shape in SHAPES:
        forecasts, labels = (1 / (1 + np.exp(20 - x)) for x in create_data(shape, variant))
        labels = labels if variant == "fractional" else labels.round()
        forecasts = forecasts.round() if variant == "certain" else forecasts
        result = compute_rows(loss, forecasts, labels)
        assert "best linear" not in result
        # Expectation-maximization never raises the loss, and converges to the optimum.
        weights = np.full(shape[1], 1 / shape[1])
        likelihoods = 1e-15 + (1 - 1e-15) * np.vstack([forecasts, 1 - forecasts])
        counts = np.append(labels, 1 - labels)
        for _ in range(3000):
            weights *= counts / (likelihoods @ weights) @ likelihoods / len(labels)
        expected = -counts @ np.log(likelihoods @ weights)
        row = result["best convex"]
        assert row.loss <= expected * (1 + 1e-7) + 1e-12
        assert row.weights.min() >= 0 and row.weights.sum() == pytest.approx(1, abs=1e-12)
        assert row.loss == pytest.approx(-counts @ np.log(likelihoods @ row.weights), rel=1e-9)


def test_a_loss_matrix_has_no_combinations(compute_rows):
    result = compute_rows("linear", np.array([[-1.0, 2], [3, -4]]), np.zeros(2))
    losses = {kind: row.loss for kind, row in result.items()}
    assert losses == {"uniform": 0, "best expert": -2, "best switching": -5}


@pytest.mark.parametrize("limit", ["MAX_EXPERTS", "MAX_OPERATIONS"])
def test_combinations_are_omitted_past_a_size_limit(compute_rows, monkeypatch, limit):
    monkeypatch.setattr(rows, limit, {"MAX_EXPERTS": 5, "MAX_OPERATIONS": 60 * 25}[limit])
    assert len(compute_rows("square", *create_data((60, 5)))) == 5
    assert len(compute_rows("square", *create_data((60, 6)))) == 3


@pytest.mark.parametrize(
    ("loss", "solver"), [("absolute", quantile_regression), (HuberLoss(), newton)]
)
def test_a_combination_is_omitted_unless_it_converges(compute_rows, monkeypatch, loss, solver):
    monkeypatch.setattr(solver, "_MAX_ITERATIONS", 1)
    result = compute_rows(loss, *create_data((60, 5)))
    assert list(result) == ["uniform", "best expert", "best switching"]
