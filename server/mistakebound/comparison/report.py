"""The result of a comparison."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from mistakebound.common.errors import BadInput
from mistakebound.datasets.summary import DatasetSummary
from mistakebound.game import seeds

from .dataset_results import DatasetResults
from .figures.chart import Chart
from .figures.options import FigureOptions
from .figures.regret_figure import draw_comparison
from .figures.weights_figure import draw_weights
from .metrics import Array
from .results import ComparisonGroup, ComparisonRow, ReferenceRow
from .run_selection import SettingFilter, rank_runs, select_run
from .tables.builder import create_table_set
from .tables.latex import render_latex
from .tables.legends import SLEEP_NOTE
from .tables.markdown import render_markdown
from .tables.model import TableSet

_MAX_CHART_GROUPS = 36
_DEFAULT_WEIGHTS_PANELS = 3


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. A notebook displays it as its chart.

    In the methods for data, `learner` is a row's name or the bot itself, and may be omitted if
    there is only one. After a sweep, `setting` selects one run, as in `{"loss": "square"}`.

    Attributes:
        seed: The master seed.
        switches: The number of switches for the switching regret.
    """

    results: list[ComparisonGroup] | DatasetResults = field(repr=False)
    seed: int
    switches: int

    @cached_property
    def panels(self) -> list[ComparisonGroup]:
        """One group of results for each adversary and setting."""
        return self.results if isinstance(self.results, list) else self.results.list_groups()

    @property
    def data(self) -> DatasetSummary | None:
        """How the dataset was read, or None for a comparison against adversaries."""
        return None if isinstance(self.results, list) else self.results.summary

    @property
    def experts(self) -> list[str]:
        """The names of the experts, in the order of the columns of `weights`."""
        return list(self._require_dataset("experts").summary["columns"])

    @property
    def best_loss(self) -> float | None:
        """The loss of the best hypothesis on the dataset, in the first setting; else None."""
        if self.data and self.data["asleep"]:  # The regret then omits some of the rounds.
            return next(row["loss"] for row in self.references() if row["kind"] == "best expert")
        game = next((series.games[0] for series in self.panels[0].series if series.games), None)
        if not (self.data and game):
            return None
        return float(game.loss[-1] - game.regret[-1]) * self.panels[0].loss_scale

    @property
    def title(self) -> str:
        """A summary of the rules that every setting shares."""
        if isinstance(self.results, list):
            first, *others = (group.rules.list_descriptions() for group in self.results)
        else:
            first, *others = map(self.results.describe_rules, self.results.settings)
        return ", ".join(part for part in first if all(part in parts for parts in others))

    def rows(self) -> list[ComparisonRow]:
        """Returns the final results: one row for each learner, adversary and setting."""
        return [row for group in self.panels for row in group.iter_rows()]

    def references(self) -> list[ReferenceRow]:
        """Returns the reference rows of each setting. Only a dataset of experts has any."""
        return [row for rows in self._list_references() for row in rows]

    def curves(self) -> list[dict[str, Any]]:
        """Returns one row for each learner, adversary, setting and checkpoint round."""
        return [row for group in self.panels for row in group.iter_curve_rows()]

    def predictions(self, learner: object = None, setting: SettingFilter = None) -> Array:
        """Returns the prediction for each round and each unlabeled row, in the data's units.

        For a randomised learner, they are those of its first repetition.
        """
        results = self._require_dataset("predictions")
        return results.fetch_predictions(select_run(results, learner, setting))

    def weights(self, learner: object = None, setting: SettingFilter = None) -> Array:
        """Returns the weights behind `predictions`, with a column for each of `experts`.

        They are not stored, so each call runs the learner again.
        """
        results = self._require_dataset("weights")
        run = select_run(results, learner, setting)
        if (weights := results.compute_weights(run)) is None:
            raise BadInput(f"{run.name} has no weights; only a subclass of Aggregator has them")
        return weights

    def chart(self, **options: Any) -> Chart:
        """Returns the regret figure, drawn with the [figure options](figures.md) in `options`.

        Raises BadInput for more than 36 adversaries and settings.
        """
        if len(self.panels) > _MAX_CHART_GROUPS:
            raise BadInput(
                f"a figure holds at most {_MAX_CHART_GROUPS} adversaries and settings, "
                f"not {len(self.panels)}; export the results with --curves"
            )
        figure = FigureOptions.from_json(options)
        return draw_comparison(self.panels, self.title, figure, self.references())

    def weights_chart(
        self, *learners: object, setting: SettingFilter = None, **options: Any
    ) -> Chart:
        """Returns a figure of the weights of `learners` over time, drawn with `options`.

        By default it shows the three learners with the lowest loss that have weights.
        """
        results, figure = self._require_dataset("weights"), FigureOptions.from_json(options)
        weights = {select_run(results, x, setting).name: self.weights(x, setting) for x in learners}
        weights = weights or dict(islice(self._iter_weights(setting), _DEFAULT_WEIGHTS_PANELS))
        if not weights:
            raise BadInput("there are no weights to plot, because no learner finished with any")
        title = f"Weights on {results.summary['file']}: {self.title}"
        return draw_weights(weights, self.experts, title, figure)

    def tables(self) -> TableSet:
        """Returns the text of the tables that `compare` prints."""
        tables = create_table_set(self.title, self.panels, self._list_references(), self.switches)
        note = f" {SLEEP_NOTE}" if self.data and self.data["asleep"] else ""
        return tables._replace(legend=tables.legend + note)

    def to_markdown(self) -> str:
        """Returns the tables as Markdown."""
        return render_markdown(self.tables())

    def to_latex(self) -> str:
        """Returns the tables as LaTeX, which needs the `booktabs` package."""
        return render_latex(self.tables())

    def as_json(self) -> dict[str, Any]:
        """Returns the object that `compare --json` prints."""
        return {
            "seed": seeds.seed_to_json(self.seed),
            "switches": self.switches,
            "data": self.data,
            "rules": self.panels[0].rules.as_json(),
            "best_loss": self.best_loss,
            "learners": self.rows(),
            "references": self.references(),
        }

    def _require_dataset(self, subject: str) -> DatasetResults:
        if isinstance(self.results, list):
            raise BadInput(f"only a comparison on data has {subject}")
        return self.results

    def _list_references(self) -> list[list[ReferenceRow]]:
        if isinstance(results := self.results, list):
            return [[] for _ in results]
        return [list(results.iter_references(setting)) for setting in results.settings]

    def _iter_weights(self, expected: SettingFilter) -> Iterator[tuple[str, Array]]:
        """Yields the title and the weights of each run that has any, from the lowest loss."""
        results = self._require_dataset("weights")
        for title, run in rank_runs(results, expected):
            if (weights := results.compute_weights(run)) is not None:
                yield title, weights

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return self.chart()._repr_mimebundle_()
