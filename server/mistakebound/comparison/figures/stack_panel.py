"""Draws one learner's weights as stacked areas, with the negative weights below the axis."""

from collections.abc import Sequence

import numpy as np

from ..metrics import Array
from .axes import BOTTOM_MARGIN, MAX_OVERHANG, Axis
from .layout import Margins, Panel, Spec, Theme, create_layer, create_text_layer, encode_literal
from .scales import fit_scale
from .text import BOLD_WIDTH_RATIO, fit_text
from .weight_bins import WeightBins

# These lengths are in units of the font size.
_TOP_MARGIN, _MIN_PLOT_HEIGHT, _MAX_PLOT_HEIGHT = 2.2, 6.5, 13
_MAX_STEP_COUNT = 60
"""With more bins than this, an area joins their centres instead of drawing each as a step."""


class StackPanel(Panel):
    """The columns of `bins` in `colors`, on the horizontal axis `x`, under `title`."""

    def __init__(
        self, title: str, bins: WeightBins, colors: Sequence[str], x: Axis, width: int, theme: Theme
    ) -> None:
        self.width, self._title, self._colors, self._x, self._theme = width, title, colors, x, theme
        rounds, weights = _list_vertices(bins)
        self._rounds = np.clip(rounds, x.scale.low, x.scale.high)
        # Column i of a stack is the boundary between areas i - 1 and i.
        self._stacks = [
            np.pad(clip(weights, 0).cumsum(axis=1), ((0, 0), (1, 0)))
            for clip in (np.maximum, np.minimum)
        ]
        self._top, self._bottom = theme.to_points(_TOP_MARGIN), theme.to_points(BOTTOM_MARGIN)
        preferred = min(max(0.36 * width / theme.font_size, _MIN_PLOT_HEIGHT + 1), _MAX_PLOT_HEIGHT)
        self.min_height = self._top + self._bottom + theme.to_points(_MIN_PLOT_HEIGHT)
        self.preferred_height = self._top + self._bottom + theme.to_points(preferred)

    def draw(self, height: int) -> Spec:
        theme, right = self._theme, self._theme.to_points(MAX_OVERHANG)
        positive, negative = (stack[:, -1].round(6) for stack in self._stacks)
        scale = fit_scale(np.concatenate([[0, 1], positive, negative]), positive.tolist())
        y, left = Axis("weight", scale).encode_y("y", height - self._top - self._bottom, theme)
        plot_width = self.width - left - right
        x = self._x.encode_x("x", plot_width, theme)
        areas = [
            (color, stack[:, index : index + 2].round(5))
            for stack in self._stacks
            for index, color in enumerate(self._colors)
        ]
        rows = [
            {"area": index, "color": color, "x": round_number, "y": start, "y2": stop}
            for index, (color, boundaries) in enumerate(areas)
            if np.diff(boundaries).any()
            for round_number, (start, stop) in zip(
                self._rounds.tolist(), boundaries.tolist(), strict=True
            )
        ]
        style = {"color": encode_literal("color"), "detail": {"field": "area", "type": "nominal"}}
        baseline = [{"x": self._x.scale.low, "x2": self._x.scale.high, "y": 0}]
        rule = {"type": "rule", "strokeWidth": theme.line_width / 2}
        title = fit_text(self._title, (plot_width + right) / BOLD_WIDTH_RATIO, theme.font_size)
        layers = [
            create_layer(rows, {"type": "area"}, x=x, y=y, y2={"field": "y2"}, **style),
            create_layer(baseline, rule, x=x, x2={"field": "x2"}, y=y),
            create_text_layer([{"text": title, "y": -theme.font_size}], 0, fontWeight="bold"),
        ]
        return self._create_view(layers, height, Margins(left, self._top, right, self._bottom))


def _list_vertices(bins: WeightBins) -> tuple[Array, Array]:
    """Returns the horizontal coordinates of the outline of `bins`, and the weights at each."""
    edges = bins.edges + 0.5
    if len(bins.means) <= _MAX_STEP_COUNT:
        return edges.repeat(2)[1:-1], bins.means.repeat(2, axis=0)
    centers = (edges[:-1] + edges[1:]) / 2
    return np.r_[edges[0], centers, edges[-1]], np.pad(bins.means, ((1, 1), (0, 0)), mode="edge")
