import re
import struct

import numpy as np
import pytest
from helpers.figures import (
    FORECAST_LEARNERS,
    HOSTILE_NAMES,
    assert_legible,
    make_group,
    read_figure,
)

from mistakebound.comparison.figures.options import FigureOptions
from mistakebound.comparison.figures.regret_figure import draw_comparison
from mistakebound.comparison.results import ForfeitedGame, LearnerSeries

MIXED_SIGNS = dict(zip(FORECAST_LEARNERS, np.linspace(-2e8, 1e8, 11), strict=True))
EXTREMES = np.geomspace(1e-9, 1e12, 20) * np.resize([1, -1], 20)
SWEPT_VALUES = 1e-9, 0.001, 0.0011, 0.123456789, 1e12
CASES = {
    "a million rounds": [make_group(MIXED_SIGNS, 10**6)],
    "extreme values": [
        make_group(dict(zip([*HOSTILE_NAMES, *FORECAST_LEARNERS], EXTREMES, strict=True)), 2, 3)
    ],
    "one round without regret": [make_group({"hedge": 0}, 1)],
    "tiny values": [make_group({"hedge": -1.25e-9, "ftl": 3e-9}, 7, bound=1e-6)],
    "a sweep": [make_group({"boa": 1, "ogd": 900}, setting={"eta": v}) for v in SWEPT_VALUES],
}


def draw_figure(groups, **options):
    return read_figure(draw_comparison(groups, "Default title", FigureOptions(**options)))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("size", "width"), [("screen", 940), ("column", 234), ("2in", 144)])
def test_nothing_overlaps_or_is_cut_off(case, size, width):
    figure = draw_figure(CASES[case], size=size, panels="regret,final,loss")
    assert_legible(figure)
    assert figure.size[0] == width
    assert len(figure.plots[0].lines) >= len(CASES[case][0].series)
    assert len(figure.plots[0].ticks["y"]) >= 2


def test_long_titles_and_a_large_font_fit_a_column():
    texts = {"title": "Wide " * 50, "x_label": "M" * 99, "y_label": "long " * 19}
    figure = draw_figure(CASES["a million rounds"], size="column", font_size=24, **texts)
    assert_legible(figure)
    assert figure.size[0] == 234


def test_values_can_be_read_from_the_axes():
    group = make_group({"boa": -30, "ogd": 50}, 40)
    curves, finals, losses = draw_figure([group], panels="regret,final,loss").plots
    for line, series in zip(curves.lines, group.series, strict=True):
        assert curves.read_values(line, "x") == pytest.approx(range(41), abs=0.01)
        assert curves.read_values(line, "y") == pytest.approx(
            [0, *series.games[0].regret], abs=0.01
        )
    assert [finals.read_values(dot, "x")[0] for dot in finals.symbols] == pytest.approx([50, -30])
    rmses = [losses.read_values(dot, "x")[0] for dot in losses.symbols]
    assert rmses == pytest.approx([(150 / 40) ** 0.5, (70 / 40) ** 0.5])


def test_an_outlier_does_not_flatten_the_other_curves():
    figure = draw_figure([make_group({"boa": 1, "ogd": 3, "ridge": -2, "ftl": 1e4})])
    assert "regret (symlog)" in figure.list_strings()
    ends = np.sort([line.points[-1, 1] for line in figure.plots[0].lines])
    assert np.diff(ends).min() > 10


def test_a_spike_between_plotted_points_is_kept():
    group = make_group({"boa": 1}, 500)
    group.series[0].games[0].regret[251] = 7
    (plot,) = draw_figure([group], size="2in", panels="regret").plots
    assert plot.read_values(plot.lines[0], "y").max() == pytest.approx(7, abs=0.01)


def test_each_format_has_the_requested_size():
    chart = draw_comparison(CASES["a million rounds"], "", FigureOptions(size="3.5x5in"))
    assert read_figure(chart).size == (252, 360)
    assert re.search(rb"/MediaBox \[0 0 252 360\]", chart.render(".pdf"))
    assert struct.unpack(">II", chart.render(".png")[16:24]) == pytest.approx((1050, 1500), abs=1)


def test_a_figure_grows_if_its_labels_do_not_fit_the_height():
    figure = draw_figure(CASES["extreme values"], size="3x1in")
    assert figure.size[1] > 72
    assert_legible(figure)


def test_options_replace_the_titles_and_select_the_panels():
    groups = [make_group({"boa": 1})]
    assert {"Default title", "on data.csv", "final regret"} < {*draw_figure(groups).list_strings()}
    figure = draw_figure(groups, title="Load", x_label="day", y_label="MW", panels="regret")
    assert {text for text in figure.list_strings() if text[0].isalpha()} == {
        *("Load", "day", "MW", "boa")
    }


def test_limits_crop_the_curves_and_labels_give_the_hidden_values():
    group = make_group({"boa": -30, "ogd": 50, "ridge": 1})
    for size in ("screen", "column"):
        figure = draw_figure([group], y_limits=(-10, 10), size=size)
        assert {"boa ↓ −30", "ogd ↑ 50", "ridge"} < {*figure.list_strings()}
    figure = draw_figure([group], x_limits=(20, 60))
    assert_legible(figure)
    plot = figure.plots[0]
    assert plot.read_values(plot.lines[0], "x") == pytest.approx(range(20, 61), abs=0.01)


def test_logarithmic_axes_space_powers_of_ten_evenly():
    group = make_group({"boa": 10, "ogd": 1e4}, 500)
    plot = draw_figure([group], x_scale="log", y_scale="log").plots[0]
    for axis, values in (("x", (1, 10, 100)), ("y", (100, 1000, 10_000))):
        first, second = np.diff([plot.ticks[axis][value] for value in values])
        assert first == pytest.approx(second, rel=0.02)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_infinite_regret_and_a_learner_without_games_are_listed():
    group = make_group({"boa": 1, "ogd": 2})
    group.series[0].games[0].regret[50:] = np.inf
    group.series.append(LearnerSeries("crasher", [], [ForfeitedGame(3, "crashed")], None))
    figure = draw_figure([group], panels="regret,final")
    assert {"boa ↑ ∞", "∞", "crasher"} < {*figure.list_strings()}
    assert "Games forfeited by crasher are scored, but have no curve." in figure.list_strings()
    assert_legible(figure)


def test_a_learner_has_one_color_in_every_figure():
    alone = draw_figure([make_group({"mine": 1})], panels="regret").plots[0]
    among_others = draw_figure([make_group(MIXED_SIGNS | {"mine": 1e9})], panels="regret,final")
    curves, finals = among_others.plots
    assert alone.lines[0].color == curves.lines[-1].color == finals.symbols[0].color
