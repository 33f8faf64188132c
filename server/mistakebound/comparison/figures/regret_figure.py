"""Builds the regret figure: for each opponent, the regret curves and the final values."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..results import ComparisonGroup, LossSummary, ReferenceRow
from .axes import Axis
from .chart import Chart
from .curve_panel import Curve, CurvePanel, LabeledCurvePanel
from .dot_panel import Dot, DotPanel
from .layout import Panel, Row, TextPanel, Theme, compose_chart, fits_height
from .legends import LegendPanel
from .options import DEFAULT_OPTIONS, FigureOptions, PanelName
from .regret_curves import Section, split_sections
from .scales import fit_scale
from .styles import REFERENCE_STYLE, assign_styles

_MIN_WIDTHS: dict[PanelName, int] = {"regret": 37, "final": 23, "loss": 23}
"""In units of the font size. Panels are side by side, in these proportions, if they fit."""


def draw_comparison(
    groups: Sequence[ComparisonGroup],
    title: str,
    options: FigureOptions = DEFAULT_OPTIONS,
    references: Sequence[ReferenceRow] = (),
) -> Chart:
    """Returns the figure of `groups` under `title`, unless `options` has another title.

    The x axis is the round, or the swept parameter if there is exactly one and it is numeric.
    The panel of losses includes the `references` of its setting.
    """
    figure = _RegretFigure(groups, references, options)
    return figure.draw(title if options.title is None else options.title)


class _RegretFigure:
    def __init__(
        self,
        groups: Sequence[ComparisonGroup],
        references: Sequence[ReferenceRow],
        options: FigureOptions,
    ) -> None:
        self._references = references
        self._groups, self._options, self._theme = groups, options, Theme.from_options(options)
        self._sections = split_sections(groups)
        self._is_dataset = groups[0].value is None
        self._panel_names = options.panels or ("regret", "loss" if references else "final")
        get_name = self._sections[0].get_name
        self._styles = assign_styles(get_name(s.name) for group in groups for s in group.series)

    def draw(self, title: str) -> Chart:
        rows = list(self._iter_rows(title, LabeledCurvePanel))
        labeled = [panel for row in rows for panel in row if isinstance(panel, LabeledCurvePanel)]
        if not (all(panel.is_legible for panel in labeled) and fits_height(rows, self._theme)):
            rows = list(self._iter_rows(title, CurvePanel))
        return compose_chart(rows, self._theme)

    def _iter_rows(self, title: str, curve_type: type[CurvePanel]) -> Iterator[Row]:
        theme = self._theme
        notes = [*(self._list_notes() if title else ()), *self._list_warnings()]
        if title or notes:
            yield [TextPanel(title, " ".join(notes), theme, heading_ratio=1.12)]
        for section in self._sections:
            if self._options.title is None or len(self._sections) > 1:
                preposition = "on" if self._is_dataset else "against"
                yield [TextPanel(f"{preposition} {section.opponent}", "", theme)]
            for widths in _arrange_panels(self._panel_names, theme):
                row: list[Panel] = []
                entries = []
                for name, width in widths.items():
                    if name == "regret":
                        curves, x, y = self._prepare_curves(section)
                        row.append(panel := curve_type(curves, x, y, width, theme))
                        entries = panel.entries
                    elif name == "final":
                        row.append(self._create_final_panel(section, width))
                    else:
                        row.append(self._create_loss_panel(section, width))
                yield row
                if entries and curve_type is CurvePanel:
                    yield [LegendPanel(entries, theme)]

    def _list_notes(self) -> Iterator[str]:
        rows = [row for group in self._groups for row in group.iter_rows()]
        if self._references and self._panel_names != ("loss",):
            yield "Regret is relative to the best expert, in the data's units."
        if any(row["low"] != row["high"] for row in rows):
            yield "Means with 95% intervals."
        if "final" in self._panel_names and any(row["bound"] is not None for row in rows):
            yield "An open triangle marks the bound that a learner declares."

    def _list_warnings(self) -> Iterator[str]:
        groups = self._groups
        if names := {s.name for group in groups for s in group.series if group.find_violation(s)}:
            yield f"The declared bound is exceeded by {', '.join(sorted(names))}."
        if names := {s.name for group in groups for s in group.series if s.forfeits}:
            yield f"Games forfeited by {', '.join(sorted(names))} are scored, but have no curve."

    def _prepare_curves(self, section: Section) -> tuple[list[Curve], Axis, Axis]:
        """Returns the curves of `section`, and their horizontal and vertical axes."""
        options = self._options
        x = section.create_x_axis(options)
        curves = section.list_curves(self._styles, x)
        values = np.concatenate([[], *(array for c in curves for array in (c.y, c.low, c.high))])
        peaks = [np.nanmax(np.abs(c.y)) for c in curves if c.style in self._styles.values()]
        values = values if options.y_scale == "log" else np.append(values, 0)
        scale = fit_scale(values, peaks, options.y_scale, options.y_limits)
        scale = scale if options.y_limits else scale.pad(0.03 if scale.low else 0, 0.03)
        return curves, x, Axis("regret" if options.y_label is None else options.y_label, scale)

    def _create_final_panel(self, section: Section, width: int) -> DotPanel:
        group = section.groups[-1]
        dots = [
            Dot(name, self._styles[name], row["regret"], row["low"], row["high"], row["bound"])
            for row in group.iter_rows()
            for name in [section.get_name(row["name"])]
        ]
        title = f"final regret{section.final_setting}"
        axis = _create_dot_axis(title, dots, [0, group.minimax or 0])
        return DotPanel(dots, axis, group.minimax, width, self._theme)

    def _create_loss_panel(self, section: Section, width: int) -> DotPanel:
        group = section.groups[-1]
        dots = [
            Dot(name, self._styles[name], _get_rmse_or_mean(row))
            for row in group.iter_rows()
            for name in [section.get_name(row["name"])]
        ]
        dots += [
            Dot(row["name"], REFERENCE_STYLE, _get_rmse_or_mean(row))
            for row in self._references
            if row["setting"] == group.setting
        ]
        title = ("RMSE" if group.rules.loss == "square" else "mean loss") + section.final_setting
        return DotPanel(dots, _create_dot_axis(title, dots, []), None, width, self._theme)


def _get_rmse_or_mean(row: LossSummary) -> float:
    return row["mean_loss"] if row["rmse"] is None else row["rmse"]


def _create_dot_axis(title: str, dots: Sequence[Dot], other_values: Sequence[float]) -> Axis:
    values = [*other_values, *(value for dot in dots for value in dot.list_values())]
    return Axis(title, fit_scale(values, [abs(dot.value) for dot in dots]).pad(0.05, 0.05))


def _arrange_panels(names: Sequence[PanelName], theme: Theme) -> Iterator[dict[PanelName, int]]:
    """Yields the width of each panel in each row."""
    rows: list[list[PanelName]] = [[]]
    for name in names:
        if (
            rows[-1]
            and theme.to_points(sum(_MIN_WIDTHS[n] for n in [*rows[-1], name])) > theme.width
        ):
            rows.append([])
        rows[-1].append(name)
    for row in rows:
        total = sum(_MIN_WIDTHS[name] for name in row)
        widths = {name: theme.width * _MIN_WIDTHS[name] // total for name in row}
        widths[row[0]] += theme.width - sum(widths.values())
        yield widths
