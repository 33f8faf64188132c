"""Brute-force reference implementations that share no code with the product."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

NINE_SETS = [{0}, {1}, {2}, {3}, {4}, {5}, {5, 6}, {5, 7}, {5, 6, 7}]
NINE_ROWS = [tuple(int(x in members) for x in range(8)) for members in NINE_SETS]


def compute_ldim(rows):
    """Returns the Littlestone dimension of the table `rows`."""
    return _compute_ldim(frozenset(map(tuple, rows)))


@cache
def _compute_ldim(rows):
    best = 0 if rows else -1
    for x in range(len(next(iter(rows), ()))):
        ones = frozenset(row for row in rows if row[x])
        if min(len(ones), len(rows) - len(ones)) >= 2**best:  # A tree needs a row for each leaf.
            best = max(best, 1 + min(_compute_ldim(ones), _compute_ldim(rows - ones)))
    return best


def compute_vc_dimension(rows):
    """Returns the VC dimension of the table `rows`."""
    size = 0
    while any(
        len({tuple(row[x] for x in subset) for row in rows}) == 2 ** (size + 1)
        for subset in combinations(range(len(rows[0])), size + 1)
    ):
        size += 1
    return size


def compute_game_value(
    rows, rounds, predictions, lies=0, agnostic=False, points=None, sequence=None
):
    """Returns the minimax score of a game on the table `rows`.

    The adversary picks from `points`, or follows `sequence`. The best probability is 0, 1, or the
    one for which both labels give the same score.
    """

    @cache
    def compute_value(losses, round_index):
        if round_index == rounds:
            return -min(losses) if agnostic else 0
        point_values = []
        for x in [sequence[round_index]] if sequence else points or range(len(rows[0])):
            values = {}
            for y in (0, 1):
                updated = tuple(losses[index] + (row[x] != y) for index, row in enumerate(rows))
                if agnostic or min(updated) <= lies:
                    values[y] = compute_value(updated, round_index + 1)
            candidates = [0, 1]
            if predictions != "label" and len(values) == 2:
                candidates.append(min(max(Fraction(1 + values[1] - values[0], 2), 0), 1))
            point_values.append(
                min(max(abs(p - y) + values[y] for y in values) for p in candidates)
            )
        return max(point_values)

    return compute_value((0,) * len(rows), 0)


def enumerate_samples(rows, length):
    """Returns every sample of `length` examples that is realizable by `rows`."""
    points = product(range(len(rows[0])), repeat=length)
    return {tuple((x, row[x]) for x in xs) for xs in points for row in rows}


def compute_loss(loss, p, y):
    """Returns the `loss`, which is a name, of the prediction `p` on the label `y`."""
    match loss.split(":"):
        case ["absolute"]:
            return abs(p - y)
        case ["square"]:
            return (p - y) ** 2
        case ["log"]:
            one, zero = (1e-15 + (1 - 1e-15) * q for q in (p, 1 - p))
            return y * math.log(1 / one) + (1 - y) * math.log(1 / zero)
        case ["pinball", quantile]:
            return max(float(quantile) * (y - p), (1 - float(quantile)) * (p - y))
    raise KeyError(loss)


def compute_min_loss(rows, examples, loss="absolute"):
    """Returns the minimum loss of any of `rows` on `examples`, which are (x, y, weight) triples."""
    return min(sum(w * compute_loss(loss, row[x], y) for x, y, w in examples) for row in rows)


def make_random_rows(rng, max_rows=12, max_points=7):
    """Returns a random table with distinct rows, of at most `max_rows` by `max_points`."""
    point_count, density = rng.randint(1, max_points), rng.uniform(0.15, 0.7)
    row_count = rng.randint(1, max_rows)
    rows = (
        tuple(int(rng.random() < density) for _ in range(point_count)) for _ in range(row_count)
    )
    return list(dict.fromkeys(rows))


def enumerate_labelings(spec, points):
    """Returns every labeling of `points` by the class `spec`, from its family's definition."""
    family, _, arguments = spec.partition(":")
    n, *other_sizes = map(int, arguments.split(","))
    k = other_sizes[0] if other_sizes else n
    sets = [s for size in range(k + 1) for s in combinations(range(n), size)] if n < 12 else []
    spans = [range(a, b) for a in range(n + 1) for b in range(n + 1)]
    heights = [range(a, b) for a in range(k + 1) for b in range(k + 1)]
    slopes = range(-2 * max(n, k), 2 * max(n, k) + 1)
    hypotheses, evaluate = {
        "thresholds": (range(n + 1), lambda threshold, x: x < threshold),
        "intervals": (spans, lambda span, x: x in span),
        "singletons": (range(n), lambda h, x: x == h),
        "sparse": (sets, lambda s, x: x in s),
        "parities": (sets, lambda s, x: sum(x[i] for i in s) % 2),
        "conjunctions": (sets, lambda s, x: all(x[i] for i in s)),
        "disjunctions": (sets, lambda s, x: any(x[i] for i in s)),
        "experts": (range(n), lambda i, x: x[i]),
        "rectangles": (product(spans, heights), lambda r, x: x[0] in r[0] and x[1] in r[1]),
        "halfplanes": (
            product(slopes, slopes, [*points, (-99, -99), (99, 99)]),
            lambda h, x: h[0] * (x[0] - h[2][0]) + h[1] * (x[1] - h[2][1]) >= 0,
        ),
    }[family]
    return {tuple(int(evaluate(h, x)) for x in points) for h in hypotheses}
