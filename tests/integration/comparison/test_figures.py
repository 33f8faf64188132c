import base64
import re
from xml.etree import ElementTree

import nbformat
import numpy as np
import pytest
from helpers.figures import assert_legible, read_figure
from helpers.support import ROOT
from nbclient import NotebookClient

from mistakebound import api
from mistakebound.bots.learners.hedge import Hedge

SMALL_GAME = {"spec": "experts:3", "agnostic": True, "rounds": 20, "seed": 1}


def test_charts_render_in_each_format():
    malicious = type("=</svg><script>alert(1)</script>", (Hedge,), {})
    result = api.compare(**SMALL_GAME, bots=[malicious], adversaries=["optimal"])
    chart = result.chart()
    assert chart.render(".png").startswith(b"\x89PNG")
    assert chart.render(".pdf").startswith(b"%PDF")
    assert b"<script" not in chart.render(".html")
    texts = {node.text for node in ElementTree.fromstring(chart.render(".svg")).iter()}
    assert {"hedge", "squint", f"minimax value {result.panels[0].minimax:.2f}"} < texts


def test_a_chart_of_forecasts_shows_the_references_among_the_learners():
    path = ROOT / "docs" / "data" / "approval.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 7))
    errors = table[:, 1:] - table[:, :1]
    expected = {
        "uniform": np.mean(errors.mean(axis=1) ** 2) ** 0.5,
        "best expert": np.mean(errors**2, axis=0).min() ** 0.5,
    }
    result = api.compare(path, label="five_thirty_eight", loss="square", bots=["ml-poly"])
    figure = read_figure(result.chart(size="page"))
    assert_legible(figure)
    plot = figure.plots[1]
    for name, rmse in expected.items():
        (label,) = (text for text in figure.texts if text.string == name)
        dot = min(plot.symbols, key=lambda dot: abs(dot.points[0, 1] - label.anchor[1]))
        assert plot.read_values(dot, "x")[0] == pytest.approx(rmse)


def test_a_class_from_a_notebook_cell_runs_and_shows_its_chart():
    cell = """
from mistakebound import api
from mistakebound.bots import Learner

class Mean(Learner):
    def predict(self, x):
        return sum(x) / len(x)

api.compare(spec="experts:3", agnostic=True, bots=[Mean, "hedge"], adversaries=["iid"]).chart()
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    NotebookClient(notebook, timeout=120, kernel_name="python3").execute()
    (output,) = notebook.cells[0].outputs
    assert base64.b64decode(output.data["image/png"]).startswith(b"\x89PNG")


def test_chart_shows_a_distant_bound_and_a_partial_minimax_curve():
    options = SMALL_GAME | {"adversaries": ["iid"], "repetitions": 2, "bots": ["hedge:eta=16"]}
    result = api.compare(**options)
    assert result.rows()[0]["bound"] > 10 * result.rows()[0]["regret"]
    figure = read_figure(result.chart())
    assert "hedge:eta=16's bound" in figure.list_strings()
    assert len(figure.plots[0].lines) == 3
    assert_legible(figure)
    swept = api.compare(**options | {"spec": "experts:9"}, sweep={"rounds": [2, 500]})
    assert re.search(r"minimax value [\d.]+ at 2", str(swept.chart().to_dict()))
