"""The aggregators as their sources state them: plain formulas that share no code with the product.

Each function takes the history of regrets, with a row for each round, and returns the next weights.
`scale` is the largest possible regret of a round, or 0 if it is estimated from the history.
"""

import math
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

LOSSES = {
    "square": lambda p, y: (p - y) ** 2,
    "absolute": lambda p, y: abs(p - y),
    "pinball:0.8": lambda p, y: np.maximum(0.8 * (y - p), 0.2 * (p - y)),
    "percentage": lambda p, y: abs(p - y) / abs(y),
    "log": lambda p, y: -y * np.log(p) - (1 - y) * np.log(1 - p),
}
SLOPES = {
    "square": lambda p, y: 2 * (p - y),
    "absolute": lambda p, y: np.sign(p - y),
    "pinball:0.8": lambda p, y: 0.2 if p > y else -0.8,
    "percentage": lambda p, y: np.sign(p - y) / abs(y),
    "log": lambda p, y: (p - y) / (p * (1 - p)),
}


def weigh_ml_poly(history, scale):
    largest = max(scale, abs(history).max())
    return np.maximum(history.sum(0), 0) / (largest**2 + (history**2).sum(0))


def weigh_second_order(history, scale, compute_factor):
    """Each round multiplies a weight by a factor, and raises it to the ratio of its rates."""
    size = history.shape[1]
    weights, rates = np.ones(size), np.full(size, np.inf)
    for t, regrets in enumerate(history, 1):
        if not (seen := abs(history[:t])).any():
            continue
        bounds = np.maximum(seen.max(0), max(scale, seen.max() / 10))
        old_rates = np.minimum(rates, 1 / (2 * bounds))
        variances = bounds**2 + (seen**2).sum(0)
        new_rates = np.minimum(1 / (2 * bounds), np.sqrt(math.log(size) / variances))
        weights = weights ** (new_rates / rates)
        weights *= compute_factor(old_rates * regrets) ** (new_rates / old_rates)
        rates = new_rates
    return rates * weights


def weigh_ogd(history, scale):
    size = history.shape[1]
    weights, gradients = np.full(size, 1 / size), history.mean(1, keepdims=True) - history
    for t, gradient in enumerate(gradients, 1):
        point = weights - gradient / math.sqrt(size * (gradients[:t] ** 2).sum())
        shift = max((np.sort(point)[::-1].cumsum() - 1) / np.arange(1, size + 1))
        weights = np.maximum(point - shift, 0)
    return weights


def weigh_normal_hedge(history, scale):
    regrets = np.maximum(history.sum(0), 0)
    if not regrets.any():
        return regrets
    regrets /= regrets.max()
    c = brentq(lambda c: np.exp(regrets**2 / (2 * c)).mean() - math.e, 0.01, 10, xtol=1e-15)
    return regrets / c * np.exp(regrets**2 / (2 * c))


def weigh_adahedge(history, scale, can_flip=False):
    size = history.shape[1]
    totals, gaps, is_hedging = np.zeros(size), [0, 0], not can_flip

    def compute_eta():
        return math.log(size) / gaps[1] if is_hedging and gaps[1] else math.inf

    for regrets in history:
        eta, after = compute_eta(), totals + regrets
        if eta == math.inf:
            gaps[is_hedging] += after.max() - totals.max()
        else:
            gaps[is_hedging] += (logsumexp(eta * after) - logsumexp(eta * totals)) / eta
        if can_flip and gaps[is_hedging] > (2.37 / 1.243, 1.243)[is_hedging] * gaps[not is_hedging]:
            is_hedging = not is_hedging
        totals = after
    if (eta := compute_eta()) == math.inf:
        return 1.0 * (totals == totals.max())
    return softmax(eta * totals)


def weigh_squint(history, scale, rounds):
    regrets = history / max(scale, abs(history).max())
    etas = [2.0**-i for i in range(1, 2 + rounds.bit_length() // 2)]
    return sum(eta * np.exp(eta * regrets.sum(0) - eta**2 * (regrets**2).sum(0)) for eta in etas)


def weigh_fixed_share(history, scale, eta=None, alpha=None):
    size = history.shape[1]
    weights = np.full(size, 1 / size)
    for t, regrets in enumerate(history, 1):
        complexity = 5 * math.log(size) + 4 * (1 + math.log(1 + t / 4))
        rate = eta or math.sqrt(8 * complexity / (np.ptp(history[:t], axis=1) ** 2).sum())
        share = 4 / (t + 4) if alpha is None else alpha
        weights = (1 - share) * softmax(np.log(weights) + rate * regrets) + share / size
    return weights


weigh_boa = partial(weigh_second_order, compute_factor=lambda x: np.exp(x - x * x))
RULES = {
    "ml-poly": weigh_ml_poly,
    "boa": weigh_boa,
    "ml-prod": partial(weigh_second_order, compute_factor=lambda x: 1 + x),
    "ogd": weigh_ogd,
    "normal-hedge": weigh_normal_hedge,
    "adahedge": weigh_adahedge,
    "flipflop": partial(weigh_adahedge, can_flip=True),
}


def play_rule(weigh, forecasts, labels, loss, gradient=True, scale=0):
    """Returns the predictions and the weights. A forecast of NaN is asleep."""
    history, predictions, all_weights = [], [], []
    for row, y in zip(forecasts, labels, strict=True):
        awake, x = ~np.isnan(row), np.nan_to_num(row, nan=0.5)
        weights = awake * (weigh(np.array(history), scale) if np.any(history) else 1)
        weights = weights / weights.sum() if weights.any() else awake / awake.sum()
        p = weights @ x
        losses = SLOPES[loss](p, y) * x if gradient else LOSSES[loss](x, y)
        is_unanimous = np.ptp(row[awake]) == 0
        history.append(awake * (weights @ losses - losses) * (not is_unanimous))
        predictions.append(p)
        all_weights.append(weights)
    return np.array(predictions), np.array(all_weights)


def predict_ridge(forecasts, labels, forgetting, penalty):
    """Solves the dual of kernel ridge regression afresh in each round."""
    means = np.nanmean(forecasts, axis=1)
    features, targets = np.nan_to_num(forecasts - means[:, None]), labels - means
    indices = np.arange(len(labels))
    kernel = features @ features.T * (1 - forgetting) ** abs(indices[:, None] - indices) / penalty
    predictions, noises = [], []
    for t in indices:
        coefficients = np.linalg.solve(kernel[:t, :t] + np.diag(noises), targets[:t]) if t else []
        predictions.append(means[t] + kernel[t, :t] @ coefficients)
        errors = labels[: t + 1] - predictions
        noises.append(np.average(errors**2, weights=0.99 ** indices[: t + 1][::-1]))
    seen = [np.append(forecasts[: t + 1], labels[:t]) for t in indices]
    return np.clip(predictions, [*map(np.nanmin, seen)], [*map(np.nanmax, seen)])


def predict_auto(forecasts, labels, loss, scale=0):
    members = [play_rule(weigh_ml_poly, forecasts, labels, loss, scale=scale)[0]]
    members.append(np.nanmean(forecasts, axis=1))
    for settings in [] if loss == "log" else [(0, 10), (0.003, 10), (0.03, 1)]:
        members.append(predict_ridge(forecasts, labels, *settings))
    members = np.transpose(members)
    members[0] = members[0, 1]  # Every member starts at the mean, up to rounding.
    return play_rule(weigh_boa, members, labels, loss, scale=scale)[0]


def predict_aggregating(forecasts, labels, loss):
    """Finds the prediction whose losses on both labels exceed the mix losses equally."""
    eta, compute_loss = {"square": 2, "log": 1}[loss], LOSSES[loss]
    for t, x in enumerate(forecasts):
        weights = softmax(-eta * compute_loss(forecasts[:t], labels[:t, None]).sum(0))
        zero, one = (-logsumexp(-eta * compute_loss(x, y), b=weights) / eta for y in (0, 1))
        difference = zero - one
        yield brentq(
            lambda p, d=difference: compute_loss(p, 0) - compute_loss(p, 1) - d, 1e-9, 1 - 1e-9
        )


def predict_calibrated_hedge(forecasts, labels, loss):
    for t, x in enumerate(forecasts):
        losses = LOSSES[loss](forecasts[:t], labels[:t, None])
        eta = 2 * math.sqrt(math.log(len(x)) / (t + 1)) / losses.mean() if t else 0
        yield softmax(-eta * losses.sum(0)) @ x
