"""Extracts the curves of a regret figure from the results, against the round or a parameter."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.common.formatting import format_number

from ..results import ComparisonGroup
from .axes import Axis
from .curve_panel import Curve
from .options import FigureOptions
from .scales import create_scale
from .styles import MINIMAX_STYLE, Style

_MAX_BOUND_CURVES = 3
"""With more learners than this, their bounds are not drawn as curves."""
_LOG_SWEEP_RATIO = 8
"""A swept parameter has a logarithmic axis if its values span this factor."""


@dataclass(frozen=True)
class Section(ABC):
    """The results against one `opponent`. The last of `groups` has the final values."""

    opponent: str
    groups: Sequence[ComparisonGroup]

    @property
    def final_setting(self) -> str:
        """What distinguishes the last group from the others, for the title of an axis."""
        return ""

    def get_name(self, spec: str) -> str:
        """Returns the name of the bot `spec` in the figure."""
        return spec

    @abstractmethod
    def create_x_axis(self, options: FigureOptions) -> Axis:
        """Returns the horizontal axis of the curves."""

    def list_curves(self, styles: Mapping[str, Style], axis: Axis) -> list[Curve]:
        """Returns the regrets in `styles`, the bounds and the minimax value, cropped to `axis`."""
        rows_by_name = defaultdict(list)
        minimax_by_x = {}
        for x, spec, row in self._iter_points():
            rows_by_name[self.get_name(spec)].append((x, row))
            if row["minimax"] is not None:
                minimax_by_x[x] = row["minimax"]
        curves = []
        for name, rows in rows_by_name.items():
            points = [(x, row["regret"], row["low"], row["high"]) for x, row in rows]
            label = f"{name} ↑ ∞" if rows[-1][1]["regret"] == np.inf else name
            curves.append(Curve.from_points(label, styles[name], points))
            if len(rows_by_name) <= _MAX_BOUND_CURVES:
                style = styles[name]._replace(shape=None, thickness=0.45)
                points = [(x, row["bound"], None, None) for x, row in rows]
                curves.append(Curve.from_points(f"{name}'s bound", style, points))
        if minimax_by_x:
            last_x, value = max(minimax_by_x.items())
            is_partial = any(rows[-1][0] > last_x for rows in rows_by_name.values())
            label = f"minimax value {format_number(value)}" + f" at {last_x:g}" * is_partial
            points = [(x, value, None, None) for x, value in minimax_by_x.items()]
            curves.append(Curve.from_points(label, MINIMAX_STYLE, points))
        cropped = (curve.crop(axis.scale.low, axis.scale.high) for curve in curves)
        return [curve for curve in cropped if np.isfinite(curve.y).any()]

    @abstractmethod
    def _iter_points(self) -> Iterable[tuple[float, str, Mapping[str, Any]]]:
        """Yields the x, the learner's spec and the row of each point, in the order of x."""


class _RoundsSection(Section):
    """Regret against the round, in one group."""

    def create_x_axis(self, options: FigureOptions) -> Axis:
        round_count = self.groups[0].rules.rounds
        start = select_checkpoints(round_count)[0] if options.x_scale == "log" else 0
        low, high = options.x_limits or (start, round_count)
        scale = create_scale(low, high, options.x_scale)
        return Axis("round" if options.x_label is None else options.x_label, scale, is_integer=True)

    def _iter_points(self) -> Iterable[tuple[float, str, Mapping[str, Any]]]:
        (group,) = self.groups
        origin = {"regret": 0, "low": 0, "high": 0, "bound": None, "minimax": group.minimax}
        yield from ((0, series.name, origin) for series in group.series if series.games)
        yield from ((row["round"], row["learner"], row) for row in group.iter_curve_rows())


@dataclass(frozen=True)
class _SweepSection(Section):
    """Final regret against the swept parameter `key`, by which `groups` are sorted."""

    key: str

    @property
    def final_setting(self) -> str:
        return f", {self.key}={self.groups[-1].setting[self.key]}"

    def get_name(self, spec: str) -> str:
        return _remove_parameter(spec, self.key)

    def create_x_axis(self, options: FigureOptions) -> Axis:
        values = [group.setting[self.key] for group in self.groups]
        low, high = options.x_limits or (values[0], values[-1])
        is_wide = options.x_scale == "auto" and 0 < _LOG_SWEEP_RATIO * low <= high
        scale = create_scale(low, high, "log" if is_wide else options.x_scale)
        ticks = [value for value in values if low <= value <= high]
        title = self.key if options.x_label is None else options.x_label
        return Axis(title, scale, ticks if 1 < len(ticks) <= 12 else ())

    def _iter_points(self) -> Iterable[tuple[float, str, Mapping[str, Any]]]:
        for group in self.groups:
            yield from ((group.setting[self.key], row["name"], row) for row in group.iter_rows())


def split_sections(groups: Sequence[ComparisonGroup]) -> list[Section]:
    """Returns a section for each of `groups`, or for each opponent if one number is swept."""
    values = [value for group in groups for value in group.setting.values()]
    is_numeric = len(set(values)) > 1 and all(type(value) in (int, float) for value in values)
    if not is_numeric or len(groups[0].setting) != 1:
        return [_RoundsSection(group.title, [group]) for group in groups]
    (key,) = groups[0].setting
    groups_by_opponent = defaultdict(list)
    for group in sorted(groups, key=lambda group: group.setting[key]):
        groups_by_opponent[_remove_parameter(group.adversary, key)].append(group)
    return [_SweepSection(name, members, key) for name, members in groups_by_opponent.items()]


def _remove_parameter(spec: str, key: str) -> str:
    """Removes the swept parameter `key` from the bot `spec`, whose last parameter it is."""
    stem, _, last_parameter = spec.replace(",", ":").rpartition(":")
    is_swept = last_parameter.startswith(f"{key.rpartition('.')[2]}=")
    return spec[: len(stem)] if is_swept else spec
