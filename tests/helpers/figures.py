"""Builds results for figures without playing games, and reads the geometry of a rendered figure."""

import re
from itertools import combinations
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import vl_convert

from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.comparison.figures.text import FONT_FAMILY
from mistakebound.comparison.metrics import RegretMetrics
from mistakebound.comparison.results import ComparisonGroup, LearnerSeries
from mistakebound.game.rules import Rules

FORECAST_LEARNERS = [
    *("auto", "ml-poly", "boa", "ml-prod", "ogd", "ridge"),
    *("normal-hedge", "adahedge", "flipflop", "hedge", "fixed-share"),
]
HOSTILE_NAMES = [
    *("W" * 90, "</svg><script>", "a\nb\x00\ud800", "__proto__", "datum.x['", "漢字" * 20),
    *("", "long/" * 30 + "a.py", "long/" * 30 + "b.py"),
]


def make_group(final_regrets, round_count=100, game_count=1, bound=None, setting=None):
    """Returns results on a dataset, in which each learner's regret drifts to its final value."""
    random = np.random.default_rng(0)
    progress = select_checkpoints(round_count) / round_count
    largest = max(abs(value) for value in final_regrets.values() if np.isfinite(value))
    series = []
    for name, final in final_regrets.items():
        games = []
        for index in range(game_count):
            noise = random.normal(size=len(progress)).cumsum() / len(progress) ** 0.5
            regret = final * (progress**0.6 * (1 + index / 10) + noise * (1 - progress) / 3)
            games.append(RegretMetrics(regret + 2 * largest * progress, regret, 0, 0))
        bounds = bound and bound * progress**0.5
        series.append(LearnerSeries(name, games, [], bounds, is_deterministic=game_count == 1))
    rules = {"class": "experts:3", "agnostic": True, "labels": "real", "loss": "square"}
    rules = Rules.from_json(rules | {"rounds": round_count})
    return ComparisonGroup("data.csv", setting or {}, rules, None, True, series)


class Text(NamedTuple):
    string: str
    role: str
    anchor: np.ndarray
    box: np.ndarray
    """The top left and the bottom right corner."""


class Path(NamedTuple):
    color: str
    points: np.ndarray


class Plot(NamedTuple):
    """A panel with axes. `ticks` maps "x" and "y" to the position of each tick's value."""

    box: np.ndarray
    ticks: dict[str, dict[float, float]]
    lines: list[Path]
    areas: list[Path]
    symbols: list[Path]

    def read_values(self, path, axis):
        """Returns the values of the points of `path`, as a reader would from linear ticks."""
        values, positions = zip(*self.ticks[axis].items(), strict=True)
        return np.polyval(np.polyfit(positions, values, 1), path.points[:, "xy".index(axis)])


class Figure(NamedTuple):
    size: tuple[float, float]
    texts: list[Text]
    plots: list[Plot]

    def list_strings(self):
        return [text.string for text in self.texts]


def read_figure(chart):
    """Renders `chart` as SVG, and returns its geometry in points from the top left corner."""
    root = ElementTree.fromstring(chart.render(".svg"))
    elements = list(_iter_elements(root, np.zeros(2), ""))
    texts = [element for element in elements if element[0].tag.endswith("}text")]
    widths = _measure_widths([node for node, _, _ in texts])
    plots = [
        _read_plot(node, origin)
        for node, origin, _ in elements
        if node.find("*/*[@class='mark-group role-axis']") is not None
    ]
    size = tuple(float(root.get(side).removesuffix("pt")) for side in ("width", "height"))
    return Figure(size, [_read_text(*t, w) for t, w in zip(texts, widths, strict=True)], plots)


def assert_legible(figure):
    """No text overlaps other text, a plot or the edge, and every curve is inside its plot."""
    for text in figure.texts:
        assert (text.box[0] >= 0).all() and (text.box[1] <= figure.size).all(), text
        assert not any(_overlap(text.box, plot.box) for plot in figure.plots), text
    for first, second in combinations(figure.texts, 2):
        assert not _overlap(first.box, second.box), (first, second)
    for plot in figure.plots:
        assert plot.ticks["x"]
        for path in (*plot.lines, *plot.areas):
            assert (path.points >= plot.box[0] - 0.01).all(), (path, plot.box)
            assert (path.points <= plot.box[1] + 0.01).all(), (path, plot.box)


def _overlap(first, second):
    return (first[0] < second[1]).all() and (second[0] < first[1]).all()


def _read_points(text):
    return np.array(re.findall(r"(-?[\d.]+(?:e-?\d+)?),(-?[\d.]+(?:e-?\d+)?)", text), float)


def _iter_elements(parent, origin, role):
    """Yields each descendant with its origin, and the class of the nearest group that has one."""
    for node in parent:
        offset = _read_points(node.get("transform", "0,0"))[0]
        yield node, origin + offset, role
        yield from _iter_elements(node, origin + offset, node.get("class", role))


def _read_plot(group, origin):
    size = np.array(re.findall(r"[hv]([\d.]+)", group[0].get("d"))[:2], float)
    plot = Plot(np.array([origin, origin + size]), {"x": {}, "y": {}}, [], [], [])
    tick_positions = []
    for node, position, role in _iter_elements(group, origin, ""):
        if "role-axis-tick" in role:
            tick_positions.append(position)
        elif "role-axis-label" in role:
            axis = "x" if node.get("text-anchor") == "middle" else "y"
            value = float(node.text.replace("−", "-").replace(",", ""))
            plot.ticks[axis][value] = tick_positions.pop(0)["xy".index(axis)]
        elif "mark-line" in role and node.get("d"):
            plot.lines.append(Path(node.get("stroke"), position + _read_points(node.get("d"))))
        elif "mark-area" in role and node.get("d"):
            plot.areas.append(Path(node.get("fill"), position + _read_points(node.get("d"))))
        elif "mark-symbol" in role and node.get("fill"):
            plot.symbols.append(Path(node.get("fill"), position[None]))
    return plot


def _read_text(node, anchor, role, width):
    font_size = float(node.get("font-size").removesuffix("px"))
    left = -width * {"start": 0, "middle": 0.5, "end": 1}[node.get("text-anchor")]
    corners = np.array([[left, -0.75 * font_size], [left + width, 0.21 * font_size]])
    if "rotate(-90)" in node.get("transform"):
        corners += _read_points(node.get("transform"))[1]
        corners = np.sort(corners[:, ::-1] * [1, -1], axis=0)
    return Text(node.text or "", role, anchor, anchor + corners)


def _measure_widths(nodes):
    """Asks the renderer, and so the font itself, for the width of each text element."""
    rows = [
        {"text": n.text or "", "size": float(n.get("font-size")[:-2]), "bold": n.get("font-weight")}
        for n in nodes
    ]
    fields = {"text": "text", "fontSize": "size", "fontWeight": "bold"}
    encoding = {key: {"field": field} for key, field in fields.items()}
    encoding["font"] = {"value": FONT_FAMILY}
    ruler = {"width": {"signal": "datum.bounds.x2 - datum.bounds.x1"}}
    marks = [
        {"type": "text", "name": "texts", "from": {"data": "rows"}, "encode": {"enter": encoding}},
        {"type": "rect", "from": {"data": "texts"}, "encode": {"enter": ruler}},
    ]
    scene = vl_convert.vega_to_scenegraph(
        {"data": [{"name": "rows", "values": rows}], "marks": marks}
    )
    return [item["width"] for item in scene["scenegraph"]["items"][0]["items"][1]["items"]]
