"""Chooses ticks whose labels cannot overlap, and encodes an axis in Vega-Lite."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .layout import LABEL_PADDING, TICK_LENGTH, Spec, Theme
from .scales import Scale
from .text import fit_text, format_numbers, measure_text

# These lengths are in units of the font size.
_TITLE_SPACE = 1.6
BOTTOM_MARGIN = TICK_LENGTH + LABEL_PADDING + 1 + _TITLE_SPACE
MAX_OVERHANG = 2.3
"""The margin that a horizontal axis needs at each end: half of the label 1,000,000."""
_MIN_LABEL_WIDTH = 2.3
"""Vertical axes with short labels get the same margin, so that their plots are aligned."""


class Tick(NamedTuple):
    """The `label` at `value` on an axis."""

    value: float
    label: str


@dataclass(frozen=True)
class Axis:
    """An axis with a `title` and a `scale`."""

    title: str
    scale: Scale
    values: Sequence[float] = ()
    """If given, the ticks are a subset of these."""
    is_integer: bool = False

    def encode_x(self, field: str, width: int, theme: Theme) -> Spec:
        """Returns the encoding of `field` on a horizontal axis of length `width`."""
        font_size = theme.font_size
        ticks = self._select_ticks(
            width, lambda label: measure_text(label, font_size), font_size, MAX_OVERHANG * font_size
        )
        title = self._fit_title(width + 2 * MAX_OVERHANG * font_size, theme)
        position = {"titleY": (BOTTOM_MARGIN - 1.2) * font_size}
        return self._encode(field, ticks, {"title": title, **position})

    def encode_y(self, field: str, height: int, theme: Theme) -> tuple[Spec, int]:
        """Returns the encoding of `field` on a vertical axis of length `height`, and its margin."""
        font_size = theme.font_size
        ticks = self._select_ticks(height, lambda _: font_size, 0.6 * font_size, font_size)
        label_width = max([_MIN_LABEL_WIDTH, *(measure_text(tick.label, 1) for tick in ticks)])
        margin = theme.to_points(_TITLE_SPACE + label_width + LABEL_PADDING + TICK_LENGTH)
        position = {"titleX": 1.2 * font_size - margin}
        properties = {"title": self._fit_title(height + font_size, theme), **position}
        return self._encode(field, ticks, properties), margin

    def _fit_title(self, length: float, theme: Theme) -> str:
        suffix = self.scale.title_suffix
        length -= measure_text(suffix, theme.font_size)
        return fit_text(self.title, length, theme.font_size) + suffix

    def _select_ticks(
        self, length: int, measure: Callable[[str], float], gap: float, overhang: float
    ) -> list[Tick]:
        """Returns the densest set of ticks whose labels, of size `measure`, are `gap` apart.

        If no set of at least two fits, it returns the largest subset that does.
        """
        subsets: list[list[Tick]] = [[]]
        for values in [list(self.values)] if self.values else self.scale.iter_tick_sets():
            values = [value for value in values if not (self.is_integer and value % 1)]
            ticks, end = [], -overhang - gap
            for tick in map(Tick, values, format_numbers(values)):
                center, radius = length * self.scale.locate(tick.value), measure(tick.label) / 2
                if center - radius >= end + gap and center + radius <= length + overhang:
                    ticks.append(tick)
                    end = float(center + radius)
            if len(ticks) == len(values) > 1:
                return ticks
            subsets.append(ticks)
        return max(reversed(subsets), key=len)

    def _encode(self, field: str, ticks: Sequence[Tick], properties: Spec) -> Spec:
        values, labels = [tick.value for tick in ticks], [tick.label for tick in ticks]
        label_expression = f"{json.dumps(labels)}[indexof({json.dumps(values)}, datum.value)]"
        # Vega thins explicit values if there are more than tickCount.
        axis = {"values": values, "tickCount": len(values) + 1, "labelExpr": label_expression}
        scale = self.scale.to_spec()
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis | properties}
