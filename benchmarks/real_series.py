"""Forecasts of the real series that ship inside River, so that a benchmark needs no download.

Each expert is a textbook one-step-ahead method, and sees only the values before the one that it
forecasts. The parameters are conventional, and were not fitted to these series.
"""

import numpy as np
from river import datasets


def _smooth_exponentially(history: np.ndarray, alpha: float) -> float:
    weights = (1 - alpha) ** np.arange(len(history))[::-1]
    return weights @ history / weights.sum()


def _forecast_next(history: np.ndarray, period: int) -> list[float]:
    """Returns each expert's forecast of the value after `history`, whose season has `period`."""
    last, seasonal = history[-1], history[-period]
    return [
        last,
        seasonal,
        last + (last - history[0]) / (len(history) - 1),  # Drift.
        last + seasonal - history[-period - 1],  # The change of one season ago.
        history[-period::-period].mean(),
        history.mean(),
        history[-3:].mean(),
        history[-period:].mean(),
        np.median(history[-period:]),
        *(_smooth_exponentially(history, alpha) for alpha in (0.05, 0.2, 0.5)),
    ]


def _build_experts(values: list[float], period: int) -> tuple[np.ndarray, np.ndarray]:
    series, start = np.array(values, dtype=float), period + 1
    forecasts = [_forecast_next(series[:end], period) for end in range(start, len(series))]
    return np.array(forecasts), series[start:]


def load_real_series() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Returns each series' forecasts, with a column for each expert, and its labels, by name.

    The experts of `approval` are five polling firms, and its label is FiveThirtyEight's estimate
    for the same day. `sp500-volatility` is the absolute daily return of ten S&P 500 stocks.
    """
    polls, approval = zip(*datasets.TrumpApproval(), strict=True)
    firms = [firm for firm in polls[0] if firm != "ordinal_date"]
    return {
        "airline-passengers": _build_experts([y for _, y in datasets.AirlinePassengers()], 12),
        "water-flow": _build_experts([y for _, y in datasets.WaterFlow()], 24),
        "sp500-volatility": _build_experts([abs(y) for _, y in datasets.SP500Stocks()], 5),
        "approval": (
            np.array([[row[firm] for firm in firms] for row in polls]),
            np.array(approval),
        ),
    }
