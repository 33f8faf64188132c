"""Draws curves with their confidence bands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..metrics import Array
from .axes import BOTTOM_MARGIN, MAX_OVERHANG, Axis
from .layout import LINE_HEIGHT, Margins, Panel, Spec, Theme, create_layer, encode_literal
from .legends import Entry, draw_end_labels, measure_end_labels
from .styles import BAR_SHAPE, Style, draw_markers, draw_strokes
from .text import format_numbers

# These lengths are in units of the font size.
_TOP_MARGIN, _MIN_PLOT_HEIGHT, _MAX_PLOT_HEIGHT, _POINT_SPACING = 0.8, 7, 22, 0.25
_SPARSE_MARKER_COUNT, _MAX_MARKER_COUNT = 4, 12


@dataclass(frozen=True)
class Curve:
    """The values `y` at the ascending `x`, in a band from `low` to `high`. NaN is a gap."""

    label: str
    style: Style
    x: Array
    y: Array
    low: Array
    high: Array

    @classmethod
    def from_points(
        cls, label: str, style: Style, points: Sequence[Sequence[float | None]]
    ) -> Self:
        """Returns the curve through `points`, each of which is (x, y, low, high)."""
        columns = np.array(points, float).reshape(-1, 4).T
        x, y, low, high = np.where(np.isfinite(columns), columns, np.nan)
        return cls(label, style, x, y, low, high)

    def crop(self, start: float, stop: float) -> Self:
        """Returns the part from x = `start` to `stop`, with interpolated ends."""
        x = np.unique(np.clip(self.x, start, stop))
        x = x[(self.x[0] <= x) & (x <= self.x[-1])]
        y, low, high = (np.interp(x, self.x, values) for values in (self.y, self.low, self.high))
        return replace(self, x=x, y=y, low=low, high=high)

    @property
    def last_value(self) -> float:
        """The last finite value. The curve must have one."""
        return float(self.y[np.isfinite(self.y)][-1])


class CurvePanel(Panel):
    """A plot of `curves` on the axes `x` and `y`. A separate legend shows its `entries`."""

    def __init__(self, curves: Sequence[Curve], x: Axis, y: Axis, width: int, theme: Theme) -> None:
        self.width, self._curves, self._x, self._y, self._theme = width, curves, x, y, theme
        self._top, self._bottom = theme.to_points(_TOP_MARGIN), theme.to_points(BOTTOM_MARGIN)
        self._right = theme.to_points(MAX_OVERHANG)
        self._set_heights(_MIN_PLOT_HEIGHT)
        self.entries = [Entry(self._format_label(curve), curve.style) for curve in curves]

    def draw(self, height: int) -> Spec:
        theme, plot_height = self._theme, height - self._top - self._bottom
        y, left = self._y.encode_y("y", plot_height, theme)
        plot_width = self.width - left - self._right
        x = self._x.encode_x("x", plot_width, theme)
        lines: list[Spec] = []
        bands: list[Spec] = []
        markers: list[Spec] = []
        for index, curve in enumerate(self._curves):
            rows = self._list_points(curve, index, plot_width)
            style = curve.style.to_row(theme)
            lines += [style | {key: row[key] for key in ("curve", "x", "y")} for row in rows]
            if np.isfinite(curve.y).sum() == 1:  # A line through one point is invisible.
                style["shape"] = style["shape"] or BAR_SHAPE
            markers += [style | row for row in self._select_markers(rows, index)]
            if np.any(curve.low < curve.high):
                bands += [row | {"color": curve.style.color} for row in rows]
        detail = {"field": "curve", "type": "nominal"}
        opacity = max(0.08, 0.3 / max(1, len(self._curves)) ** 0.5)
        band_y = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
        band = {"type": "area", "clip": True, "opacity": opacity}
        line = {"type": "line", "clip": True, "strokeJoin": "round"}
        # Without any curve, this layer still gives the plot its axes.
        corner = [{"x": self._x.scale.low, "y": self._y.scale.low}]
        layers = [
            create_layer(corner, {"type": "point", "size": 0, "opacity": 0}, x=x, y=y),
            create_layer(bands, band, x=x, **band_y, detail=detail, color=encode_literal("color")),
            draw_strokes(lines, line, x=x, y=y, detail=detail),
            draw_markers(markers, theme, x=x, y=y),
            *self._draw_labels(plot_width, plot_height),
        ]
        margins = Margins(left, self._top, self._right, self._bottom)
        return self._create_view(layers, height, margins)

    def _format_label(self, curve: Curve) -> str:
        """If the user's limits exclude the last value, the label gives it."""
        value, scale = curve.last_value, self._y.scale
        if scale.low <= value <= scale.high:
            return curve.label
        arrow = "↑" if value > scale.high else "↓"
        return f"{curve.label} {arrow} {format_numbers([value], 3)[0]}"

    def _set_heights(self, min_plot_height: float) -> None:
        """`min_plot_height` is in units of the font size."""
        theme, margins = self._theme, self._top + self._bottom
        preferred = min(_MAX_PLOT_HEIGHT, 0.52 * self.width / theme.font_size)
        self.min_height = margins + theme.to_points(min_plot_height)
        self.preferred_height = margins + theme.to_points(max(preferred, min_plot_height + 2))

    def _draw_labels(self, plot_width: int, plot_height: int) -> list[Spec]:
        return []

    def _list_points(self, curve: Curve, index: int, plot_width: int) -> list[Spec]:
        """Omits points that are too close to tell apart, but not the ends and the extremes."""
        spacing = _POINT_SPACING * self._theme.font_size
        cells = self._x.scale.locate(curve.x) * plot_width // spacing
        firsts = np.unique(cells, return_index=True)[1]
        kept = np.union1d(firsts, [len(cells) - 1, np.nanargmin(curve.y), np.nanargmax(curve.y)])
        table = np.column_stack([curve.x, curve.y, curve.low, curve.high])[kept]
        return [
            {"curve": index, "x": x, "y": y, "low": low, "high": high}
            for x, y, low, high in np.where(np.isnan(table), np.array(None), table).tolist()
        ]

    def _select_markers(self, rows: Sequence[Spec], index: int) -> list[Spec]:
        """On long curves, markers are few and staggered, so that they do not hide each other."""
        if len(rows) > _MAX_MARKER_COUNT:
            phase = (index + 0.5) / len(self._curves)
            targets = (np.arange(_SPARSE_MARKER_COUNT) + phase) / _SPARSE_MARKER_COUNT
            positions = self._x.scale.locate([row["x"] for row in rows])
            rows = [rows[np.abs(positions - target).argmin()] for target in targets]
        low, high = self._y.scale.low, self._y.scale.high
        return [row for row in rows if row["y"] is not None and low <= row["y"] <= high]


class LabeledCurvePanel(CurvePanel):
    """A plot in which each curve ends at its label."""

    def __init__(self, curves: Sequence[Curve], x: Axis, y: Axis, width: int, theme: Theme) -> None:
        super().__init__(curves, x, y, width, theme)
        self._right = measure_end_labels(self.entries, theme)
        self._set_heights(max(_MIN_PLOT_HEIGHT, LINE_HEIGHT * (len(curves) - 1)))

    @property
    def is_legible(self) -> bool:
        """Whether the labels leave enough of the width to the plot."""
        return self.width - self._right >= max(self._theme.to_points(22), self.width / 2)

    def _draw_labels(self, plot_width: int, plot_height: int) -> list[Spec]:
        scale = self._y.scale
        values = np.clip([curve.last_value for curve in self._curves], scale.low, scale.high)
        ends = (plot_height * (1 - scale.locate(values))).tolist()
        return draw_end_labels(self.entries, ends, plot_width, plot_height, self._theme)
