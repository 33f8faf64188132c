"""Arranges panels in rows, in a figure of an exact size. Lengths are in points.

Vega-Lite cannot fit a concatenation to a size, so each panel reserves its own margins.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .chart import Chart
from .options import FigureOptions, parse_size
from .text import BOLD_WIDTH_RATIO, FONT_FAMILY, wrap_text

Spec = dict[str, Any]
"""A fragment of Vega-Lite, or one of its data rows."""

# These lengths are in units of the font size.
LINE_HEIGHT, TICK_LENGTH, LABEL_PADDING = 1.25, 0.35, 0.25
_MIN_FIGURE_WIDTH = 18

MUTED_COLOR = "#555555"
_ANCHOR_SIZE = 1
"""Vega-Lite 5 replaces a size of 0 with its default."""


@dataclass(frozen=True)
class Theme:
    """The dimensions that all panels of a figure share. `width` and `height` exclude `padding`."""

    width: int
    height: int | None
    padding: int
    font_size: float
    pixels_per_inch: int

    @classmethod
    def from_options(cls, options: FigureOptions) -> Self:
        """Returns the theme for `options`. The font shrinks if a panel would not fit the width."""
        font_size, padding, resolution = (12, 14, 144) if options.size == "screen" else (8, 1, 300)
        width, height = parse_size(options.size)
        width, height = width - 2 * padding - _ANCHOR_SIZE, height and height - 2 * padding
        size = min(options.font_size or font_size, width / _MIN_FIGURE_WIDTH)
        return cls(width, height, padding, size, resolution)

    @property
    def line_width(self) -> float:
        """The stroke width of a curve."""
        return self.font_size / 7.5

    def to_points(self, length: float) -> int:
        """Converts `length` from units of the font size, and rounds it up."""
        return math.ceil(length * self.font_size)


class Margins(NamedTuple):
    """The space around a plot area."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


class Panel(ABC):
    """A part of a figure. Its `width` and heights include its margins."""

    width: int
    min_height: int
    preferred_height: int

    @abstractmethod
    def draw(self, height: int) -> Spec:
        """Returns a view of exactly `width` by `height`, which is at least `min_height`."""

    def _create_view(self, layers: Sequence[Spec], height: int, margins: Margins) -> Spec:
        left, top, right, bottom = margins
        edges = {"x": -left, "x2": self.width - left, "y": -top, "y2": height - top}
        encoding = {channel: {"value": edge} for channel, edge in edges.items()}
        # This invisible rectangle makes Vega reserve the margins.
        frame = create_layer([{}], {"type": "rect", "fillOpacity": 0}, **encoding)
        size = {"width": self.width - left - right, "height": height - top - bottom}
        return size | {"layer": [frame, *(layer for layer in layers if layer["data"]["values"])]}


Row = Sequence[Panel]


class TextPanel(Panel):
    """A `heading` in bold and a `note` below it, wrapped to the width of the figure."""

    def __init__(self, heading: str, note: str, theme: Theme, heading_ratio: float = 1) -> None:
        self.width, self._rows, top = theme.width, [], 0.4 * theme.font_size
        heading_size = heading_ratio * theme.font_size
        headings = wrap_text(heading, self.width / BOLD_WIDTH_RATIO, heading_size)
        notes = wrap_text(note, self.width, theme.font_size, max_lines=8)
        self._marks: list[Spec] = [
            {"fontWeight": "bold", "fontSize": heading_size},
            {"color": MUTED_COLOR, "fontSize": theme.font_size},
        ]
        for lines, mark in zip((headings, notes), self._marks, strict=True):
            step = LINE_HEIGHT * mark["fontSize"]
            centers = [top + (index + 0.5) * step for index in range(len(lines))]
            self._rows.append([{"text": t, "y": y} for t, y in zip(lines, centers, strict=True)])
            top += step * len(lines)
        self.min_height = self.preferred_height = math.ceil(top + 0.2 * theme.font_size)

    def draw(self, height: int) -> Spec:
        layers = [
            create_text_layer(rows, 0, **mark)
            for rows, mark in zip(self._rows, self._marks, strict=True)
        ]
        return self._create_view(layers, height, Margins())


def create_layer(rows: Sequence[Spec], mark: Spec, **encoding: Any) -> Spec:
    """Returns a layer that draws `rows` as `mark`, with the channels in `encoding`."""
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


def create_text_layer(rows: Sequence[Spec], x: float | None = None, **mark: Any) -> Spec:
    """Returns a layer of each row's `text` at its `y`, and at `x` or else at its own `x`."""
    position = {"x": encode_position("x") if x is None else {"value": x}, "y": encode_position("y")}
    return create_layer(rows, {"type": "text", **mark}, **position, text={"field": "text"})


def encode_position(field: str) -> Spec:
    """Returns the encoding of a `field` that holds points from the plot area's top left corner."""
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def encode_literal(field: str) -> Spec:
    """Returns the encoding of a `field` that holds a colour, a dash pattern or a shape."""
    return {"field": field, "type": "nominal", "scale": None}


def fits_height(rows: Sequence[Row], theme: Theme) -> bool:
    """Whether `rows` fit the height of `theme`, if it has one."""
    return theme.height is None or sum(_list_min_heights(rows)) <= theme.height


def compose_chart(rows: Sequence[Row], theme: Theme) -> Chart:
    """Returns the chart of `rows`. It exceeds the height of `theme` only if they do not fit."""
    # Vega aligns the plot areas that start the rows, so each row starts with an empty one.
    anchor = {"width": _ANCHOR_SIZE, "height": _ANCHOR_SIZE, **create_layer([], {"type": "rect"})}
    views = [
        {"hconcat": [anchor, *(panel.draw(height) for panel in row)], "spacing": 0}
        for row, height in zip(rows, _distribute_height(rows, theme), strict=True)
    ]
    spec = {"vconcat": views, "spacing": 0, "padding": theme.padding}
    return Chart(spec | {"config": _create_config(theme)}, theme.pixels_per_inch)


def _list_min_heights(rows: Sequence[Row]) -> list[int]:
    return [max(panel.min_height for panel in row) for row in rows]


def _distribute_height(rows: Sequence[Row], theme: Theme) -> list[int]:
    preferred = [max(panel.preferred_height for panel in row) for row in rows]
    if theme.height is None:
        return preferred
    heights = _list_min_heights(rows)
    shares = [high - low for high, low in zip(preferred, heights, strict=True)]
    surplus, remaining_shares = max(0, theme.height - sum(heights)), sum(shares)
    for index, share in enumerate(shares):
        extra = share and surplus * share // remaining_shares
        heights[index] += extra
        surplus, remaining_shares = surplus - extra, remaining_shares - share
    return heights


def _create_config(theme: Theme) -> Spec:
    font_size, rule_width = theme.font_size, theme.line_width / 2
    axis = {
        **dict.fromkeys(("labelFontSize", "titleFontSize"), font_size),
        **dict.fromkeys(("domainWidth", "tickWidth", "gridWidth"), rule_width),
        **dict.fromkeys(("labelFlush", "labelOverlap", "tickRound"), False),
        "tickSize": TICK_LENGTH * font_size,
        "labelPadding": LABEL_PADDING * font_size,
        "labelLimit": 0,
        "titleFontWeight": "normal",
        "gridColor": "#e8e8e8",
        "translate": 0,
    }
    return {
        "font": FONT_FAMILY,
        "aria": False,
        "view": {"stroke": None},
        "axis": axis,
        "legend": {"disable": True},
        "text": {"fontSize": font_size, "align": "left", "baseline": "middle"},
    }
