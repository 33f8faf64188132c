"""Draws a shattered tree as SVG, from the root on the left to the hypotheses on the right."""

import json
from html import escape

from mistakebound.common.formatting import truncate_text
from mistakebound.solver.trees import Tree, list_levels

from ..formatting import format_point

_ROW_HEIGHT, _TOP, _MARGIN, _CHAR_WIDTH, _LEVEL_GAP = 24, 72, 16, 7.3, 44
_LEGEND = "A box is a point. Dashed, upwards: label 0. Solid, downwards: label 1."
_STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, monospace; dominant-baseline: central }
.title { font-size: 14px; font-weight: bold } .muted { fill: #59636e }
path { fill: none; stroke: #0969da; stroke-width: 1.4 }
.zero { stroke: #59636e; stroke-dasharray: 4 3 }
.point { fill: #eef4fc; stroke: #0969da }
"""


def draw_tree(tree: Tree, title: str) -> str:
    """Returns an SVG document that shows `tree` under the heading `title`."""
    *levels, leaves = list_levels(tree)
    height, left, elements = len(leaves) * _ROW_HEIGHT, float(_MARGIN), []
    for nodes in levels:
        names = [format_point(node["point"]) for node in nodes]
        right, pitch = left + 12 + _CHAR_WIDTH * max(map(len, names)), height / len(nodes)
        middle, end = right + _LEVEL_GAP / 2, right + _LEVEL_GAP
        for index, name in enumerate(names):
            y = _TOP + (index + 0.5) * pitch
            for label, y2 in (("zero", y - pitch / 4), ("one", y + pitch / 4)):
                curve = f"M{right:g} {y:g}C{middle:g} {y:g} {middle:g} {y2:g} {end:g} {y2:g}"
                elements.append(f'<path class="{label}" d="{curve}"/>')
            box = f'x="{left:g}" y="{y - 10:g}" width="{right - left:g}" height="20" rx="4"'
            elements += [f'<rect class="point" {box}/>', _draw_text(left + 6, y, name)]
        left = end
    hypotheses = (json.dumps(leaf["hypothesis"], ensure_ascii=False) for leaf in leaves)
    names = [f"h = {truncate_text(hypothesis, 60)}" for hypothesis in hypotheses]
    for index, name in enumerate(names):
        elements.append(_draw_text(left + 6, _TOP + (index + 0.5) * _ROW_HEIGHT, name))
    right = max(left + 6 + _CHAR_WIDTH * max(map(len, names)), _MARGIN + 8.5 * len(title))
    width = round(max(right, _MARGIN + _CHAR_WIDTH * len(_LEGEND)) + _MARGIN)
    size = f'width="{width}" height="{_TOP + height + _MARGIN}"'
    header = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        _draw_text(_MARGIN, 22, title, "title"),
        _draw_text(_MARGIN, 46, _LEGEND, "muted"),
    ]
    return "\n".join([*header, *elements, "</svg>\n"])


def _draw_text(x: float, y: float, text: str, css_class: str = "") -> str:
    printable = "".join(character if character.isprintable() else "?" for character in text)
    return f'<text class="{css_class}" x="{x:g}" y="{y:g}">{escape(printable)}</text>'
