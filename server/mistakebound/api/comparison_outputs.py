"""Validates and writes the files that `compare` was asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mistakebound.common.csv_writer import format_csv
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path
from mistakebound.comparison.figures.chart import CHART_SUFFIXES, require_address_space
from mistakebound.comparison.figures.options import FigureOptions
from mistakebound.comparison.report import Comparison

from .outputs import File, check_not_input, check_writable, write_file

_TABLE_RENDERERS = {".md": Comparison.to_markdown, ".tex": Comparison.to_latex}
_SUFFIXES = {"table": _TABLE_RENDERERS, "plot": CHART_SUFFIXES, "weights_plot": CHART_SUFFIXES}


class ComparisonOutputs(NamedTuple):
    """The arguments of `compare` that name files to write."""

    table: File | None
    curves: File | None
    plot: File | None
    predictions_file: File | None
    weights_file: File | None
    weights_plot: File | None

    def validate(self, figure: Mapping[str, Any], *inputs: object) -> None:
        """Raises BadInput unless `figure` is valid, and no file is unwritable or in `inputs`."""
        if not isinstance(figure, Mapping):
            raise BadInput('figure maps options to values, as in {"size": "column"}')
        FigureOptions.from_json(figure)
        if self.plot or self.weights_plot:
            require_address_space()
        elif figure:
            raise BadInput(f"{next(iter(figure))} applies only to plot and weights_plot; give one")
        key_by_path: dict[Path, str] = {}
        for key, file in ((k, f) for k, f in self._asdict().items() if f is not None):
            check_writable(file, *_SUFFIXES.get(key, ()))
            check_not_input(file, *inputs)
            if (first := key_by_path.setdefault(parse_user_path(file).resolve(), key)) != key:
                raise BadInput(f"{first} and {key} both name {file}; give each its own file")

    def write(self, result: Comparison, figure: Mapping[str, Any]) -> None:
        """Writes `result` to each file. `figure` has the options of both figures."""
        if self.table:
            write_file(self.table, _TABLE_RENDERERS[Path(self.table).suffix.lower()](result))
        if self.curves:
            write_file(self.curves, format_csv(result.curves()))
        if (self.predictions_file or self.weights_file) and not isinstance(result.results, list):
            from mistakebound.comparison import round_files  # Arrow is slow to import.

            if self.predictions_file:
                path = parse_user_path(self.predictions_file)
                round_files.write_predictions(result.results, path)
            if self.weights_file:
                round_files.write_weights(result.results, parse_user_path(self.weights_file))
        for file, draw in (self.plot, result.chart), (self.weights_plot, result.weights_chart):
            if file:
                write_file(file, draw(**figure).render(Path(file).suffix))
