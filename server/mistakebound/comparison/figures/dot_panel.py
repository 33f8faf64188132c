"""Draws one value for each learner, as a sorted dot plot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .axes import BOTTOM_MARGIN, MAX_OVERHANG, Axis
from .layout import (
    LINE_HEIGHT,
    MUTED_COLOR,
    Margins,
    Panel,
    Spec,
    Theme,
    create_layer,
    create_text_layer,
    encode_literal,
    encode_position,
)
from .styles import MINIMAX_STYLE, REFERENCE_STYLE, Style, draw_markers
from .text import fit_text, format_numbers, measure_text

# These lengths are in units of the font size.
_TOP_MARGIN, _TEXT_GAP, _MAX_LABEL_WIDTH, _MIN_PLOT_WIDTH = 0.8, 0.7, 15, 5
_MAX_LABEL_SHARE = 0.4


class Dot(NamedTuple):
    """A `value` with its interval from `low` to `high`, and the `bound` that is declared for it."""

    label: str
    style: Style
    value: float
    low: float | None = None
    high: float | None = None
    bound: float | None = None

    def list_values(self) -> list[float]:
        """Returns the numbers that the axis must cover."""
        values = self.value, self.low, self.high, self.bound
        return [value for value in values if value is not None and math.isfinite(value)]


class DotPanel(Panel):
    """A row for each of `dots` on `axis`, largest first, and a vertical line at `minimax`."""

    def __init__(
        self, dots: Sequence[Dot], axis: Axis, minimax: float | None, width: int, theme: Theme
    ) -> None:
        self.width, self._axis, self._minimax, self._theme = width, axis, minimax, theme
        self._dots = sorted(dots, key=lambda dot: (not math.isnan(dot.value), -dot.value))
        font_size = theme.font_size
        self._numbers = format_numbers([dot.value for dot in self._dots], 4)
        number_width = max(measure_text(number, 1) for number in self._numbers)
        right = theme.to_points(max(number_width + 2 * _TEXT_GAP, MAX_OVERHANG))
        available = (width - right) / font_size - _MIN_PLOT_WIDTH - _TEXT_GAP
        max_width = min(_MAX_LABEL_WIDTH, _MAX_LABEL_SHARE * width / font_size, available)
        self._labels = [fit_text(dot.label, max_width, 1) for dot in self._dots]
        label_width = max(measure_text(label, 1) for label in self._labels)
        left = theme.to_points(max(label_width + _TEXT_GAP, MAX_OVERHANG))
        top, bottom = theme.to_points(_TOP_MARGIN), theme.to_points(BOTTOM_MARGIN)
        self._margins = Margins(left, top, right, bottom)
        self.min_height = top + bottom + theme.to_points(LINE_HEIGHT * len(dots))
        self.preferred_height = self.min_height + theme.to_points(0.15 * len(dots))

    def draw(self, height: int) -> Spec:
        theme, (left, top, right, bottom) = self._theme, self._margins
        plot_width, step = self.width - left - right, (height - top - bottom) / len(self._dots)
        gap = _TEXT_GAP * theme.font_size
        rows = [self._create_row(dot, (index + 0.5) * step) for index, dot in enumerate(self._dots)]
        labels = [row | {"text": text} for row, text in zip(rows, self._labels, strict=True)]
        numbers = [row | {"text": text} for row, text in zip(rows, self._numbers, strict=True)]
        learners = [row for row in labels if not row["is_reference"]]
        references = [row for row in labels if row["is_reference"]]
        x, y = self._axis.encode_x("value", plot_width, theme), encode_position("y")
        colored = {"y": y, "color": encode_literal("color")}
        guide = {"type": "rule", "color": "#e8e8e8", "strokeWidth": theme.line_width / 2}
        interval = {"type": "rule", "strokeWidth": theme.line_width}
        triangle: Spec = {"type": "point", "shape": "triangle-right", "opacity": 1}
        triangle |= {"size": 0.4 * theme.font_size**2, "strokeWidth": 0.7 * theme.line_width}
        minimax = [] if self._minimax is None else [{"value": self._minimax}]
        layers = [
            create_layer(rows, guide, x={"value": 0}, x2={"value": plot_width}, y=y),
            create_layer(minimax, interval | {"color": MINIMAX_STYLE.color}, x=x),
            create_layer(
                _select_rows(rows, "low", "high"),
                interval,
                x=x | {"field": "low"},
                x2={"field": "high"},
                **colored,
            ),
            create_layer(
                _select_rows(rows, "bound"), triangle, x=x | {"field": "bound"}, **colored
            ),
            draw_markers(_select_rows(rows, "value"), theme, 1.3, x=x, y=y),
            create_text_layer(learners, -gap, align="right"),
            create_text_layer(
                references, -gap, align="right", fontStyle="italic", color=MUTED_COLOR
            ),
            create_text_layer(numbers, plot_width + right - gap, align="right", color=MUTED_COLOR),
        ]
        return self._create_view(layers, height, self._margins)

    def _create_row(self, dot: Dot, y: float) -> Spec:
        values = {"value": dot.value, "low": dot.low, "high": dot.high, "bound": dot.bound}
        row = {key: value for key, value in values.items() if value in dot.list_values()}
        is_reference = dot.style == REFERENCE_STYLE
        return dot.style.to_row(self._theme) | row | {"y": y, "is_reference": is_reference}


def _select_rows(rows: Sequence[Spec], *fields: str) -> list[Spec]:
    return [row for row in rows if all(field in row for field in fields)]
