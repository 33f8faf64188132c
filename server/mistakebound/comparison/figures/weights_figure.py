"""Builds the weights figure: each learner's weights on the experts, stacked, against the round."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import pluralize

from ..metrics import Array
from .axes import Axis
from .chart import Chart
from .layout import Row, TextPanel, Theme, compose_chart
from .legends import Entry, LegendPanel
from .options import DEFAULT_OPTIONS, FigureOptions
from .scales import create_scale
from .stack_panel import StackPanel
from .styles import SWATCH_SHAPE, Style
from .weight_bins import average_weights, merge_other_experts, select_heaviest_experts

# From Paul Tol's palettes. Dark and light alternate, so that adjacent areas differ in greyscale.
_EXPERT_COLORS = (
    *("#332288", "#88CCEE", "#117733", "#DDCC77", "#882255", "#EE8866"),
    *("#0077BB", "#99DDAA", "#AA4499", "#BBCC33", "#663333", "#FFAABB"),
)
_OTHERS_COLOR = "#D8D8D8"
_MAX_BIN_COUNT, _PANELS_PER_COLUMN = 300, 3
_MIN_PANEL_WIDTH = 25
"""In units of the font size."""


def draw_weights(
    weights_by_learner: Mapping[str, Array],
    expert_names: Sequence[str],
    title: str,
    options: FigureOptions = DEFAULT_OPTIONS,
) -> Chart:
    """Returns a panel for each learner's weights, an array of rounds by `expert_names`.

    The heading is `title`, unless `options` has another. Raises BadInput if there is no learner.
    """
    if not weights_by_learner:
        raise BadInput("a weights figure needs a learner that has weights, such as ml-poly")
    theme = Theme.from_options(options)
    max_columns = max(1, theme.width // theme.to_points(_MIN_PANEL_WIDTH))
    column_count = min(max_columns, math.ceil(len(weights_by_learner) / _PANELS_PER_COLUMN))
    width = theme.width // column_count

    round_count = max(map(len, weights_by_learner.values()))
    scale = create_scale(*options.x_limits or (0.5, round_count + 0.5), options.x_scale)
    x = Axis("round" if options.x_label is None else options.x_label, scale, is_integer=True)
    bin_count = min(_MAX_BIN_COUNT, round(6 * width / theme.font_size))
    all_bins = [average_weights(w, scale, bin_count) for w in weights_by_learner.values()]
    # Merging a single expert would hide its name and save no space.
    has_others = len(expert_names) > min(options.named_experts + 1, len(_EXPERT_COLORS))
    named_count = options.named_experts if has_others else len(expert_names)
    named = select_heaviest_experts(all_bins, named_count)
    labels = [expert_names[index] for index in named]
    colors = [*_EXPERT_COLORS[:named_count]]
    if has_others:
        is_signed = any((bins.means < 0).any() for bins in all_bins)
        labels.append(pluralize(len(expert_names) - named_count, "other") + " (net)" * is_signed)
        colors.append(_OTHERS_COLOR)

    panels = [
        StackPanel(learner, merge_other_experts(bins, named), colors, x, width, theme)
        for learner, bins in zip(weights_by_learner, all_bins, strict=True)
    ]
    rows: list[Row] = [panels[i : i + column_count] for i in range(0, len(panels), column_count)]
    if title := title if options.title is None else options.title:
        is_averaged = any(np.diff(bins.edges).max(initial=0) > 1 for bins in all_bins)
        note = f"Weights are averaged in {len(all_bins[0].means)} bins of rounds." * is_averaged
        rows.insert(0, [TextPanel(title, note, theme, heading_ratio=1.12)])
    swatches = [Style(color, shape=SWATCH_SHAPE, thickness=0) for color in colors]
    return compose_chart([*rows, [LegendPanel(list(map(Entry, labels, swatches)), theme)]], theme)
