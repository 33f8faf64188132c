"""Each aggregator's formula under square loss as a plain Numba loop, with no checks or options.

A function takes the forecasts and the labels, and returns the predictions.
"""

import math

import numpy as np
from numba import njit


@njit
def compute_mean(weights, x):
    total = mean = 0.0
    for i in range(len(x)):
        total += weights[i]
        mean += weights[i] * x[i]
    return mean / total if total > 0 else x.mean()


@njit
def run_ml_poly(forecasts, labels):
    size, predictions, largest = forecasts.shape[1], np.empty(len(labels)), 0.0
    weights, sums, squares = np.ones(size), np.zeros(size), np.zeros(size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        slope = 2 * (p - labels[t])
        for i in range(size):
            r = slope * (p - x[i])
            sums[i] += r
            squares[i] += r * r
            largest = max(largest, r * r)
        for i in range(size):
            weights[i] = max(sums[i], 0.0) / (squares[i] + largest)
    return predictions


@njit
def run_second_order(forecasts, labels, is_product):
    size, predictions, largest = forecasts.shape[1], np.empty(len(labels)), 0.0
    weights, sums, squares, scales = np.ones(size), np.zeros(size), np.zeros(size), np.zeros(size)
    rates, log_size = np.full(size, np.inf), math.log(size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        slope, top = 2 * (p - labels[t]), -np.inf
        for i in range(size):
            largest = max(largest, abs(slope * (p - x[i])))
        if largest < 1e-12:
            continue
        for i in range(size):
            r = slope * (p - x[i])
            scales[i] = max(scales[i], abs(r), largest / 10)
            squares[i] += r * r
            eta = min(rates[i], 0.5 / scales[i])
            sums[i] += math.log(1 + eta * r) / eta if is_product else r - eta * r * r
            rates[i] = min(0.5 / scales[i], math.sqrt(log_size / (scales[i] ** 2 + squares[i])))
            top = max(top, rates[i] * sums[i])
        for i in range(size):
            weights[i] = rates[i] * math.exp(rates[i] * sums[i] - top)
    return predictions


@njit
def run_ogd(forecasts, labels):
    size, predictions, norms = forecasts.shape[1], np.empty(len(labels)), 0.0
    weights = np.full(size, 1 / size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        slope, mean = 2 * (p - labels[t]), x.mean()
        for i in range(size):
            norms += (slope * (x[i] - mean)) ** 2
        step, shift, previous_count = slope / math.sqrt(size * norms), 0.0, -1
        for i in range(size):
            weights[i] -= step * (x[i] - mean)
        while True:
            count, total = 0, 0.0
            for i in range(size):
                if weights[i] > shift:
                    count, total = count + 1, total + weights[i]
            if count >= previous_count >= 0:
                break
            shift, previous_count = (total - 1) / count, count
        for i in range(size):
            weights[i] = max(weights[i] - shift, 0.0)
    return predictions


@njit
def run_normal_hedge(forecasts, labels):
    size, predictions, exponent = forecasts.shape[1], np.empty(len(labels)), 1.0
    weights, sums, limit = np.ones(size), np.zeros(size), 1 + math.log(size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        largest, step = 0.0, 1.0
        for i in range(size):
            sums[i] += 2 * (p - labels[t]) * (p - x[i])
            largest = max(largest, sums[i])
        while abs(step) > 1e-11:
            total = derivative = 0.0
            for i in range(size):
                ratio = max(sums[i], 0.0) / largest
                term = math.exp(exponent * ratio * ratio)
                weights[i] = ratio * term
                total, derivative = total + term, derivative + term * ratio * ratio
            step = (math.log(total) - limit) * total / derivative
            exponent = min(exponent - step, limit)
    return predictions


@njit
def set_exponential_weights(sums, temperature, weights):
    """Returns the soft maximum of `sums`."""
    largest, total = sums.max(), 0.0
    for i in range(len(sums)):
        weights[i] = (
            math.exp((sums[i] - largest) / temperature) if temperature else sums[i] == largest
        )
        total += weights[i]
    return largest + temperature * math.log(total)


@njit
def run_adahedge(forecasts, labels, can_flip):
    size, predictions, is_hedging = forecasts.shape[1], np.empty(len(labels)), int(not can_flip)
    weights, sums, gaps = np.ones(size), np.zeros(size), np.zeros(2)
    for t, x in enumerate(forecasts):
        temperature = is_hedging * gaps[1] / math.log(size)
        before = set_exponential_weights(sums, temperature, weights)
        p = predictions[t] = compute_mean(weights, x)
        for i in range(size):
            sums[i] += 2 * (p - labels[t]) * (p - x[i])
        gaps[is_hedging] += set_exponential_weights(sums, temperature, weights) - before
        if can_flip and gaps[is_hedging] > (2.37 / 1.243, 1.243)[is_hedging] * gaps[1 - is_hedging]:
            is_hedging = 1 - is_hedging
    return predictions


@njit
def run_squint(forecasts, labels, etas):
    size, predictions, scale = forecasts.shape[1], np.empty(len(labels)), 0.0
    weights, sums, squares = np.ones(size), np.zeros(size), np.zeros(size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        for i in range(size):
            r = 2 * (p - labels[t]) * (p - x[i])
            sums[i] += r
            squares[i] += r * r
            scale = max(scale, abs(r))
        weights[:] = 0
        for eta in etas:
            rate = eta / scale
            for i in range(size):
                weights[i] += eta * math.exp(rate * sums[i] - rate * rate * squares[i])
    return predictions


@njit
def run_fixed_share(forecasts, labels):
    size, predictions, ranges = forecasts.shape[1], np.empty(len(labels)), 0.0
    weights = np.ones(size)
    for t, x in enumerate(forecasts):
        p = predictions[t] = compute_mean(weights, x)
        slope, alpha, total = 2 * (p - labels[t]), 4 / (t + 5), 0.0
        ranges += (slope * (x.max() - x.min())) ** 2
        eta = math.sqrt(8 * (5 * math.log(size) + 4 * (1 + math.log(1 + (t + 1) / 4))) / ranges)
        for i in range(size):
            weights[i] *= math.exp(eta * slope * (p - x[i]))
            total += weights[i]
        for i in range(size):
            weights[i] = weights[i] * ((1 - alpha) / total) + alpha / size
    return predictions


@njit
def run_hedge(forecasts, labels):
    size, predictions = forecasts.shape[1], np.empty(len(labels))
    weights, sums = np.ones(size), np.zeros(size)
    for t, x in enumerate(forecasts):
        if t:
            temperature = -sums.mean() / t / (2 * math.sqrt(math.log(size) / (t + 1)))
            set_exponential_weights(sums, temperature, weights)
        predictions[t] = compute_mean(weights, x)
        for i in range(size):
            sums[i] -= (x[i] - labels[t]) ** 2
    return predictions


@njit
def run_aggregating(forecasts, labels):
    size, predictions = forecasts.shape[1], np.empty(len(labels))
    weights, sums = np.ones(size), np.zeros(size)
    for t, x in enumerate(forecasts):
        set_exponential_weights(sums, 0.5, weights)
        zero = one = 0.0
        for i in range(size):
            zero += weights[i] * math.exp(-2 * x[i] ** 2)
            one += weights[i] * math.exp(-2 * (x[i] - 1) ** 2)
            sums[i] -= (x[i] - labels[t]) ** 2
        predictions[t] = 0.5 + math.log(one / zero) / 4
    return predictions


@njit
def run_ridge(forecasts, labels, forgetting, penalty):
    size, predictions, errors, count = forecasts.shape[1], np.empty(len(labels)), 0.0, 0.0
    offsets, gain, covariance = np.zeros(size), np.zeros(size), np.eye(size) / penalty
    decay = (1 - forgetting) ** 2
    for t, x in enumerate(forecasts):
        p = mean = x.mean()
        gain[:] = 0
        for i in range(size):
            deviation = x[i] - mean
            p += offsets[i] * deviation
            for j in range(size):
                gain[j] += covariance[i, j] * deviation
        predictions[t], error = p, labels[t] - p
        errors, count = 0.99 * errors + error**2, 0.99 * count + 1
        variance = errors / count
        for i in range(size):
            variance += gain[i] * (x[i] - mean)
        for i in range(size):
            factor = gain[i] / variance
            offsets[i] = (1 - forgetting) * (offsets[i] + factor * error)
            for j in range(size):
                covariance[i, j] = decay * (covariance[i, j] - factor * gain[j])
            covariance[i, i] += (1 - decay) / penalty
    return predictions


def run_auto(forecasts, labels):
    settings = (0.0, 10.0), (0.003, 10.0), (0.03, 1.0)
    members = [run_ml_poly(forecasts, labels), forecasts.mean(axis=1)]
    members += [run_ridge(forecasts, labels, *pair) for pair in settings]
    return run_second_order(np.stack(members, axis=1), labels, False)


LOOPS = {
    "ml-poly": run_ml_poly,
    "auto": run_auto,
    "boa": lambda *data: run_second_order(*data, False),
    "ml-prod": lambda *data: run_second_order(*data, True),
    "ogd": run_ogd,
    "ridge": lambda *data: run_ridge(*data, 0.003, 10.0),
    "normal-hedge": run_normal_hedge,
    "adahedge": lambda *data: run_adahedge(*data, False),
    "flipflop": lambda *data: run_adahedge(*data, True),
    "squint": lambda x, y: run_squint(x, y, 0.5 ** np.arange(1, 2 + len(y).bit_length() // 2)),
    "fixed-share": run_fixed_share,
    "hedge": run_hedge,
    "aggregating": run_aggregating,
}
