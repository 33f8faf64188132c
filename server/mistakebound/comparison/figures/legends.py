"""Names the series of a plot, at the end of each curve or in a legend."""

from collections.abc import Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from .layout import (
    LINE_HEIGHT,
    Margins,
    Panel,
    Spec,
    Theme,
    create_layer,
    create_text_layer,
    encode_literal,
    encode_position,
)
from .styles import Style, draw_markers, draw_strokes
from .text import fit_text, measure_text

# These lengths are in units of the font size.
_LEADER_LENGTH, _SAMPLE_LENGTH, _TEXT_OFFSET, _COLUMN_GAP, _MAX_TEXT_WIDTH = 1.5, 2.4, 2.8, 0.8, 14


class Entry(NamedTuple):
    """The `label` of a series, and its `style`."""

    label: str
    style: Style


class LegendPanel(Panel):
    """A legend of `entries`, in as many columns as fit the figure."""

    def __init__(self, entries: Sequence[Entry], theme: Theme) -> None:
        self.width, self._entries, self._theme = theme.width, entries, theme
        for row_count in range(1, len(entries) + 1):
            starts = range(0, len(entries), row_count)
            widths = [_measure_entries(entries[i : i + row_count]) + _COLUMN_GAP for i in starts]
            if theme.to_points(sum(widths)) <= self.width:
                break
        self._row_count, self._offsets = row_count, [*accumulate(widths, initial=_COLUMN_GAP / 2)]
        self.min_height = self.preferred_height = theme.to_points(LINE_HEIGHT * row_count + 0.6)

    def draw(self, height: int) -> Spec:
        font_size = self._theme.font_size
        cells = (divmod(index, self._row_count) for index in range(len(self._entries)))
        positions = [
            (self._offsets[column] * font_size, (LINE_HEIGHT * row + 1) * font_size)
            for column, row in cells
        ]
        layers = _draw_entries(self._entries, positions, self._theme)
        return self._create_view(layers, height, Margins())


def measure_end_labels(entries: Sequence[Entry], theme: Theme) -> int:
    """Returns the right margin that `draw_end_labels` needs for `entries`."""
    return theme.to_points(_LEADER_LENGTH + _measure_entries(entries) + _COLUMN_GAP)


def draw_end_labels(
    entries: Sequence[Entry], ends: Sequence[float], width: int, height: int, theme: Theme
) -> list[Spec]:
    """Returns layers that join `entries` to the `ends` of their curves, right of the plot area."""
    order = sorted(range(len(entries)), key=ends.__getitem__)
    entries, ends = [entries[index] for index in order], [ends[index] for index in order]
    centers = _separate_positions(ends, LINE_HEIGHT * theme.font_size, height)
    start, stop = (width + length * theme.font_size for length in (0.45, _LEADER_LENGTH))
    rows = [
        {"y": end, "y2": center, "color": entry.style.color}
        for entry, end, center in zip(entries, ends, centers, strict=True)
    ]
    leaders = create_layer(
        rows,
        {"type": "rule", "strokeWidth": theme.line_width / 3},
        x={"value": start},
        x2={"value": stop},
        y=encode_position("y"),
        y2={"field": "y2"},
        color=encode_literal("color"),
    )
    return [leaders, *_draw_entries(entries, [(stop, center) for center in centers], theme)]


def _measure_entries(entries: Sequence[Entry]) -> float:
    labels = (fit_text(entry.label, _MAX_TEXT_WIDTH, 1) for entry in entries)
    return _TEXT_OFFSET + max((measure_text(label, 1) for label in labels), default=0)


def _draw_entries(
    entries: Sequence[Entry], positions: Sequence[tuple[float, float]], theme: Theme
) -> list[Spec]:
    sample_length, text_offset = _SAMPLE_LENGTH * theme.font_size, _TEXT_OFFSET * theme.font_size
    rows = [
        entry.style.to_row(theme)
        | {"start": x, "stop": x + sample_length}
        | {"middle": x + sample_length / 2, "x": x + text_offset, "y": y}
        | {"text": fit_text(entry.label, _MAX_TEXT_WIDTH, 1)}
        for entry, (x, y) in zip(entries, positions, strict=True)
    ]
    y = encode_position("y")
    return [
        draw_strokes(rows, {"type": "rule"}, x=encode_position("start"), x2={"field": "stop"}, y=y),
        draw_markers(rows, theme, x=encode_position("middle"), y=y),
        create_text_layer(rows),
    ]


def _separate_positions(positions: Sequence[float], gap: float, limit: float) -> list[float]:
    """Moves the ascending `positions` as little as possible to be `gap` apart, in [0, `limit`].

    This is isotonic regression under absolute error, by pooling adjacent violators.
    """
    blocks: list[list[float]] = []
    for index, position in enumerate(positions):
        blocks.append([position - index * gap])
        while len(blocks) > 1 and median(blocks[-2]) > median(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    max_base = limit - (len(positions) - 1) * gap
    bases = [min(max(median(block), 0), max_base) for block in blocks for _ in block]
    return [base + index * gap for index, base in enumerate(bases)]
