"""Data files and tournament files for the tests of data arenas."""

import math
from random import Random

MEAN_BOT_SOURCE = """
class Mean(Learner):
    def predict(self, x):
        awake = [forecast for forecast in x if forecast is not None]
        return sum(awake) / len(awake)
"""


def make_rows(row_count=30, seed=0, sleep_probability=0.0):
    """Returns rows of three forecasts and a label. The last two experts may be asleep."""
    rng, rows = Random(seed), []
    for index in range(row_count):
        y = round(20 + 8 * math.sin(index / 5) + rng.gauss(0, 1), 3)
        x = [round(y + bias + rng.gauss(0, 2), 3) for bias in (-3, 1, 2)]
        rows.append([x[0], *(None if rng.random() < sleep_probability else v for v in x[1:]), y])
    return rows


def write_rows(file, rows, header="a,b,c,y"):
    """Writes `rows` under `header` to the CSV `file`, with an empty cell for None."""
    lines = (",".join("" if value is None else repr(value) for value in row) for row in rows)
    file.write_text("\n".join([header, *lines, ""]))
    return file


def format_data_arena(name="rows", extra='loss = "square"', file="rows.csv"):
    return f'[[arenas]]\nname = "{name}"\ndata = "{file}"\nlabel = "y"\n{extra}\n'


def compute_mean_regret(rows):
    """Returns the regret under square loss of the bot in MEAN_BOT_SOURCE on `rows`."""
    regrets = [0] * (len(rows[0]) - 1)
    for *x, y in rows:
        awake = {index: forecast for index, forecast in enumerate(x) if forecast is not None}
        p = sum(awake.values()) / len(awake)
        for index, forecast in awake.items():
            regrets[index] += (p - y) ** 2 - (forecast - y) ** 2
    return max(regrets)
