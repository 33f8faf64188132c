from itertools import combinations

import numpy as np
from helpers.figures import FORECAST_LEARNERS, HOSTILE_NAMES

from mistakebound.bots.loading.house import find_house_modules
from mistakebound.comparison.figures.styles import assign_styles

VARIANTS = [f"hedge:eta={eta}" for eta in (0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 100)]
NAMES = sorted({*find_house_modules(), *FORECAST_LEARNERS, *VARIANTS, *HOSTILE_NAMES})


def test_colors_are_stable_and_styles_differ_even_in_greyscale():
    random = np.random.default_rng(0)
    for _ in range(30):
        styles = assign_styles(NAMES[index] for index in random.permutation(len(NAMES))[:20])
        assert all(style.color == assign_styles([n])[n].color for n, style in styles.items())
        for first, second in combinations(styles.values(), 2):
            assert (first.dash, first.shape) != (second.dash, second.shape)


def test_default_learners_keep_their_own_color_dash_and_marker():
    styles = assign_styles([*VARIANTS, *FORECAST_LEARNERS])
    assert all(styles[name] == assign_styles([name])[name] for name in FORECAST_LEARNERS)
    assert len({styles[name].color for name in FORECAST_LEARNERS}) == len(FORECAST_LEARNERS)


def test_variants_differ_in_color_or_else_in_both_dash_and_marker():
    assert len({style.color for style in assign_styles(VARIANTS[:-1]).values()}) == 8
    styles = assign_styles(f"ridge:penalty={value}" for value in range(14)).values()
    pairs = [(a, b) for a, b in combinations(styles, 2) if a.color == b.color]
    assert pairs
    assert all(a.dash != b.dash and a.shape != b.shape for a, b in pairs)
