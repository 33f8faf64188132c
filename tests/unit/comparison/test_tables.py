"""Number formats, and the Markdown and LaTeX renderers."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from mistakebound.comparison.tables.latex import render_latex
from mistakebound.comparison.tables.markdown import render_markdown
from mistakebound.comparison.tables.model import Column, ResultTable, Row, TableSet, make_printable
from mistakebound.comparison.tables.number_formats import select_ranking_format, select_total_format

NAMES = [
    "a|b",
    "back\\|slash\\",
    "*bold* _it_ snake_case __init__ ~~gone~~",
    "<script>alert(1)</script> &amp; `code`",
    "[link](https://example.org) ![](x.png)",
    "- item",
    "1. item",
    "# heading",
]


def create_table_set(name, cells=("1.5", "≥-2.00e12")):
    columns, row = [Column("RMSE"), Column("regret", 6)], Row(name, cells)
    return TableSet(name, [ResultTable(name, columns, [row], [row], [name])], "Legend.")


@pytest.mark.parametrize(
    ("values", "expected", "exponent"),
    [
        ([1056.91234, 1773.61], ["1056.9", "1773.6"], 0),
        ([946.38, 1056.947, 1773.58], ["946.4", "1056.9", "1773.6"], 0),
        ([1056.91234, 1056.91434], ["1056.912", "1056.914"], 0),
        ([0.5, 0.5 + 1e-15, None], ["0.50000", "0.50000", ""], 0),
        ([0.00012345678, 0.0002], ["0.00012346", "0.00020000"], 0),
        ([4.4e8, 5.123456e9], ["440.00", "5123.46"], 6),
        ([2.5e-9, 3e-9], ["2.5000", "3.0000"], -9),
        ([-12.5, 3.25], ["-12.5000", "3.2500"], 0),
        ([0, 0], ["0.0000", "0.0000"], 0),
        ([1e-28, 2, 3], ["0.0000", "2.0000", "3.0000"], 0),
        ([1.5, 2.5, 1e200], ["1.5000", "2.5000", "1.00e200"], 0),
    ],
)
def test_means_are_readable_and_distinct_at_any_scale(values, expected, exponent):
    number_format = select_ranking_format(values)
    assert list(map(number_format.format_cell, values)) == expected
    assert number_format.exponent == exponent


def test_an_outlier_does_not_change_the_unit_of_totals():
    values = [-4.23e8, -3.1e8, 7.9e6, 1.6e18]
    number_format = select_total_format(values)
    assert list(map(number_format.format_cell, values)) == ["-423", "-310", "8", "1.60e12"]
    assert number_format.exponent == 6


def test_control_characters_become_text():
    assert make_printable("a\x1b[2Jb\n\tc\u202eé") == r"a\x1b[2Jb c\u202eé"


@pytest.mark.parametrize("name", NAMES)
def test_a_markdown_parser_reads_each_name_back_as_text(name):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    html = parser.render(render_markdown(create_table_set(name)))
    page = ElementTree.fromstring(f"<body>{html}</body>")
    tags = {"body", "p", "strong", "table", "thead", "tbody", "tr", "th", "td", "em"}
    assert {node.tag for node in page.iter()} == tags
    assert [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")] == [
        ["learner", "RMSE", "regret (×1e6)"],
        *[[name, "1.5", "≥-2.00e12"]] * 2,
    ]
    assert ["".join(node.itertext()) for node in page.iter("p")] == [name] * 3 + ["Legend."]


def test_latex_escapes_names_and_sets_numbers_as_formulas():
    lines = render_latex(create_table_set("[a_b] 5% & \\input{x}--$#\n^")).splitlines()
    name = r"{[}a\_b{]} 5\% \& \textbackslash{}input\{x\}-{}-\$\# \textasciicircum{}"
    numbers = r" & $1.5$ & ${\geq}-2.00 \times 10^{12}$ \\"
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"learner & RMSE & regret \\",
        r" &  & $\times 10^{6}$ \\",
        r"\midrule",
        name + numbers,
        r"\midrule",
        r"\emph{" + name + "}" + numbers,
    ]
    assert rf"\caption{{{name}, {name}. {name}}}" in lines
