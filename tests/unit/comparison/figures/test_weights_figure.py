import json

import numpy as np
import pytest
from helpers.figures import HOSTILE_NAMES, assert_legible, read_figure

from mistakebound.common.errors import BadInput
from mistakebound.comparison.figures.options import FigureOptions
from mistakebound.comparison.figures.weights_figure import draw_weights


def draw_figure(weights, names, **options):
    arrays = {learner: np.array(rows, float) for learner, rows in weights.items()}
    return read_figure(draw_weights(arrays, names, "Weights", FigureOptions(**options)))


def read_areas(plot):
    """Returns the colour, the lowest and the highest value of each area."""
    values = [plot.read_values(area, "y").round(3) for area in plot.areas]
    return [(area.color, v.min(), v.max()) for area, v in zip(plot.areas, values, strict=True)]


def test_weights_are_stacked_by_sign_and_an_expert_keeps_its_color():
    weights = {"boa": [[0.7, 0.3, 0]], "ridge": [[1.5, -0.75, 0.25]]}
    convex, signed = map(read_areas, draw_figure(weights, ["a", "b", "c"]).plots)
    a, b, c = (area[0] for area in (*convex, signed[1]))
    assert len({a, b, c}) == 3
    assert convex == [(a, 0, 0.7), (b, 0.7, 1)]
    assert signed == [(a, 0, 1.5), (c, 1.5, 1.75), (b, -0.75, 0)]


def test_the_heaviest_experts_of_each_learner_are_named_and_the_others_merged():
    first, second = np.full((2, 5, 1000), 0.0005)
    first[:, 123] += 0.5
    second[:, 987] += 0.5
    names = [f"e{index}" for index in range(1000)]
    figure = draw_figure({"boa": first, "ogd": second}, names, named_experts=2)
    assert {*figure.list_strings()} & {*names} == {"e123", "e987"}
    assert "998 others" in figure.list_strings()
    assert all(read_areas(plot)[-1][1:] == (0.501, 1) for plot in figure.plots)


def test_a_long_series_is_averaged_at_a_constant_cost():
    def draw_alternating(round_count):
        weights = np.tile([[1, 0], [1, 0], [1, 0], [0, 1]], (round_count // 4, 1))
        return draw_weights({"ftl": weights}, ["a", "b"], "Weights")

    short, long = draw_alternating(1000), draw_alternating(10**6)
    assert len(json.dumps(long.spec)) < 1.2 * len(json.dumps(short.spec))
    figure = read_figure(long)
    assert read_areas(figure.plots[0])[0][1:] == (0, 0.75)
    assert_legible(figure)


def test_limits_select_rounds_and_an_expert_without_weight_has_no_area():
    weights = [[1, 0]] * 10 + [[np.nan, 1]] * 10
    (plot,) = draw_figure({"boa": weights}, ["a", "b"], x_limits=(12, 18)).plots
    (area,) = plot.areas
    rounds = plot.read_values(area, "x")
    assert (rounds.min(), rounds.max()) == pytest.approx((12, 18))


@pytest.mark.parametrize(("size", "width"), [("screen", 940), ("column", 234)])
@pytest.mark.parametrize("round_count", [2, 100])
def test_nothing_overlaps_or_is_cut_off(size, width, round_count):
    random = np.random.default_rng(0)
    weights = {name: random.dirichlet(np.ones(9), round_count) for name in HOSTILE_NAMES[:4]}
    weights[HOSTILE_NAMES[0]][0, :2] += 1e6, -1e6
    figure = draw_figure(weights, HOSTILE_NAMES, size=size)
    assert_legible(figure)
    assert (figure.size[0], len(figure.plots)) == (width, 4)


def test_a_figure_needs_a_learner():
    with pytest.raises(BadInput, match="needs a learner that has weights"):
        draw_weights({}, ["a", "b"], "Weights")
