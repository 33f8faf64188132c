"""Gives each learner a colour, a dash pattern and a marker, and draws them."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .layout import Spec, Theme, create_layer, encode_literal

_DASHES = (), (5, 2), (1, 1.3), (6, 1.6, 1, 1.6), (2.6, 1.6), (9, 2.2), (5, 1.4, 1, 1.4, 1, 1.4)
_SHAPES = "circle", "square", "triangle-up", "diamond", "triangle-down", "cross"
_PATTERN_COUNT = len(_DASHES) * len(_SHAPES)
"""The counts are coprime, so each pattern number has its own pair of dash and shape."""

# This extends Okabe and Ito's palette with colours that stay apart under simulated protanopia and
# deuteranopia. The order gives the pattern numbers: similar colours differ in dash and shape.
_HOUSE_COLORS = {
    "auto": "#000000",
    "ml-poly": "#0072B2",
    "ridge": "#640045",
    "squint": "#BA40D7",
    "fixed-share": "#2D6053",
    "adahedge": "#E69F00",
    "flipflop": "#0000A8",
    "hedge": "#56B4E9",
    "aggregating": "#00ADAF",
    "ftpl": "#C28682",
    "normal-hedge": "#9FB87E",
    "ogd": "#FF72C3",
    "minimax": "#777777",
    "ml-prod": "#009540",
    "boa": "#D55E00",
    "ftl": "#9A2D08",
    "soa": "#004466",
    "halving": "#FF7733",
    "consistent": "#9988EE",
    "perceptron": "#66AA00",
    "winnow": "#EE3399",
    "agnostic-soa": "#556600",
    "herm": "#3355EE",
    "herm-window": "#660011",
    "playout": "#CC0022",
    "weighted-majority": "#7733CC",
    "binomial-weights": "#00879B",
    "sauer": "#BB8866",
}
_OTHER_COLORS = (
    *("#CC0022", "#3355EE", "#66AA00", "#EE3399", "#00879B", "#7733CC", "#FF7733"),
    *("#556600", "#9988EE", "#004466", "#BB8866", "#660011", "#00BBCC"),
)
_CHECKSUM_SEED = 165
"""With this seed, the usual variants from hedge:eta=0.01 to hedge:eta=10 differ in colour."""


class Style(NamedTuple):
    """How a series is drawn. `dash` and `thickness` are in units of the theme's line width."""

    color: str
    dash: Sequence[float] = ()
    shape: str | None = None
    thickness: float = 1

    def to_row(self, theme: Theme) -> Spec:
        """Returns the fields that `draw_strokes` and `draw_markers` read."""
        dash = [round(length * theme.line_width, 2) for length in self.dash or (1, 0)]
        width = round(self.thickness * theme.line_width, 2)
        return {"color": self.color, "dash": dash, "shape": self.shape, "width": width}


MINIMAX_STYLE = Style("#333333", thickness=1.6)
BAR_SHAPE = "M-1.3,-0.3H1.3V0.3H-1.3Z"
REFERENCE_STYLE = Style("#555555", shape="M-0.3,-1.3H0.3V1.3H-0.3Z")
SWATCH_SHAPE = "M-3,-1.4H3V1.4H-3Z"


def assign_styles(names: Iterable[str]) -> dict[str, Style]:
    """Returns a style for each learner in `names`.

    The colour depends on the name alone. So do the dash and the marker, unless a learner without a
    reserved style would then resemble another learner.
    """
    reserved = {name: number for number, name in enumerate(_HOUSE_COLORS)}
    styles: dict[str, Style] = {}
    for name in sorted(set(names), key=lambda name: (name not in reserved, name)):
        # Python's own hash of a string differs between processes.
        checksum = zlib.crc32(name.encode(errors="backslashreplace"), _CHECKSUM_SEED)
        quotient, color_index = divmod(checksum, len(_OTHER_COLORS))
        first = reserved.get(name, len(reserved) + quotient % (_PATTERN_COUNT - len(reserved)))
        color = _HOUSE_COLORS.get(name, _OTHER_COLORS[color_index])
        candidates = (
            Style(color, _DASHES[number % len(_DASHES)], _SHAPES[number % len(_SHAPES)])
            for number in range(first, first + _PATTERN_COUNT)
        )
        styles[name] = min(candidates, key=lambda style: _count_similar(style, styles.values()))
    return styles


def _count_similar(style: Style, others: Iterable[Style]) -> int:
    """Counts the `others` that share at least two of colour, dash and shape with `style`."""
    return sum(
        (style.color == other.color) + (style.dash == other.dash) + (style.shape == other.shape) > 1
        for other in others
    )


def draw_strokes(rows: Sequence[Spec], mark: Spec, **position: Spec) -> Spec:
    """Returns a layer of lines or rules, as `mark` says, in the styles of `rows`."""
    style = {"color": encode_literal("color"), "strokeDash": encode_literal("dash")}
    return create_layer(rows, mark, **position, **style, strokeWidth=encode_literal("width"))


def draw_markers(rows: Sequence[Spec], theme: Theme, size: float = 1, **position: Spec) -> Spec:
    """Returns a layer of the markers of `rows`, whose area is multiplied by `size`."""
    mark = {"type": "point", "filled": True, "opacity": 1, "strokeWidth": 0}
    mark |= {"size": size * 0.32 * theme.font_size**2}
    style = {"color": encode_literal("color"), "shape": encode_literal("shape")}
    return create_layer([row for row in rows if row["shape"]], mark, **position, **style)
