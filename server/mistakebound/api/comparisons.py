"""Compares the regret of learners, against adversaries or on a dataset."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mistakebound.bots.loading.specs import BestResponseSpec, BotSpec, parse_bot_spec
from mistakebound.common.errors import BadInput, require_int_in_range
from mistakebound.comparison.adversary_runner import run_against_adversaries
from mistakebound.comparison.dataset_rules import list_losses, load_for_losses
from mistakebound.comparison.dataset_runner import DatasetRunner
from mistakebound.comparison.figures.options import FigureOptions as FigureOptions
from mistakebound.comparison.plan import ComparisonOptions
from mistakebound.comparison.report import Comparison as Comparison
from mistakebound.comparison.results import ComparisonRow as ComparisonRow
from mistakebound.comparison.results import ReferenceRow as ReferenceRow
from mistakebound.comparison.tables.model import ResultTable as ResultTable
from mistakebound.comparison.tables.model import make_printable as make_printable
from mistakebound.comparison.tables.unlabeled import (
    create_unlabeled_table as create_unlabeled_table,
)
from mistakebound.datasets.dataset import DatasetOptions, InputKind
from mistakebound.datasets.summary import DatasetSummary as DatasetSummary
from mistakebound.engine.async_utils import run_blocking
from mistakebound.game import seeds
from mistakebound.leaderboard.ranking import searches

from .comparison_outputs import ComparisonOutputs
from .games import AnyBot
from .inputs import coerce_spec, resolve_worker_count
from .outputs import File


def compare(
    data: Any = None,
    *,
    spec: File | None = None,
    bots: Sequence[AnyBot] = (),
    adversaries: Sequence[AnyBot] = (),
    repetitions: int = 10,
    best_response_steps: int | None = None,
    seed: int | str | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    switches: int = 4,
    label: Any = None,
    experts: Sequence[str | int] | None = None,
    loss_matrix: bool = False,
    range: Sequence[float] | None = None,
    positive: str | None = None,
    holdout: float | None = None,
    decimal: str | None = None,
    keep_order: bool = False,
    curves: File | None = None,
    plot: File | None = None,
    table: File | None = None,
    predictions_file: File | None = None,
    weights_file: File | None = None,
    weights_plot: File | None = None,
    figure: Mapping[str, Any] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    trust: bool = False,
    progress: Callable[..., None] = lambda *event: None,
    **rules: Any,
) -> Comparison:
    """Compares learners on the dataset `data`, or against adversaries on the class `spec`.

    Args:
        data: The path of a CSV file, a NumPy array, or a pandas or Polars frame. The parameters
            from `label` to `keep_order`, and the files of predictions and weights, require it.
        spec: The hypothesis class. With `data`, it is "experts" (the default) or "stumps".
        bots: The learners. The default house learners join them, unless one is a house learner.
        adversaries: The opponents; by default, best-response and several house adversaries.
        repetitions: The number of games for each learner and adversary.
        best_response_steps: The budget of each best-response search. 0 disables the search.
        seed: The master seed. None draws a random one.
        sweep: Lists of values, keyed by a rule, a parameter of the class or a parameter of a bot.
        switches: The number of switches for the switching regret.
        label: The name of the label column. For data in memory, it may be the column's index, or
            an array of the labels.
        experts: The names or indices of the input columns; by default, every column of numbers.
        loss_matrix: Whether the columns are the experts' losses, so that there is no label.
        range: The lower and upper limit of the labels and forecasts, which are then played as 0
            and 1. By default the data is played in its own units.
        positive: The label value that means 1.
        holdout: The fraction, or the number, of the last rows to hold out for a test.
        decimal: The decimal mark, "." or ",". None infers it.
        keep_order: Whether the rows keep the order of the file, and are not sorted by date.
        curves: A CSV file to write the curves to.
        plot: A .png, .svg, .pdf or .html file to write the figure to.
        table: A .md or .tex file to write the tables to.
        predictions_file: A CSV file to write each round's predictions to.
        weights_file: A CSV file to write each round's weights to.
        weights_plot: A file like `plot`, for the weights of the three best learners over time.
        figure: The [options](figures.md) of `plot` and `weights_plot`, such as `title` and `size`.
        workers: The number of worker processes.
        cluster: The address of a Dask scheduler to run the games on.
        trust: Whether bot files run in this process.
        progress: Called with the finished and the total number of games, or with a status text.
        **rules: The rules of the game, such as `rounds` and `agnostic`.

    Raises:
        BadInput: An argument, a bot or the dataset is invalid.
    """
    if not isinstance(sweep, Mapping | None):
        raise BadInput('a sweep maps names to lists, as in {"rounds": [10, 100]}')
    outputs = ComparisonOutputs(table, curves, plot, predictions_file, weights_file, weights_plot)
    bots, adversaries = _list_bots(bots), _list_bots(adversaries)
    outputs.validate(figure or {}, data, spec, *bots, *adversaries)
    steps = searches.DEFAULT_SEARCH_STEPS if best_response_steps is None else best_response_steps
    steps = require_int_in_range("best_response_steps", steps, 0, searches.MAX_SEARCH_STEPS)
    options = ComparisonOptions(
        learners=_parse_bots(bots),
        sweeps=sweep or {},
        seed=seeds.parse_seed(seed),
        repetitions=require_int_in_range("repetitions", repetitions, 1, 100_000),
        switches=require_int_in_range("switches", switches, 0, 1000),
        worker_count=resolve_worker_count(workers, cluster),
        cluster=cluster,
        trust=trust,
        on_progress=progress,
        search=searches.SearchSettings.create(steps),
    )
    opponents = _parse_bots(adversaries)
    if not steps and any(isinstance(bot, BestResponseSpec) for bot in opponents):
        raise BadInput("best-response is an adversary here, so best_response_steps cannot be 0")
    if data is None:
        _reject_data_arguments(
            label=label,
            experts=experts,
            loss_matrix=loss_matrix or None,
            range=range,
            positive=positive,
            holdout=holdout,
            decimal=decimal,
            keep_order=keep_order or None,
            predictions_file=predictions_file,
            weights_file=weights_file,
            weights_plot=weights_plot,
            dataset=rules.get("dataset") or options.sweeps.get("dataset"),
        )
        if spec is None and "class" not in options.sweeps:
            raise BadInput("name a file of data and its label column, or a class")
        rules = {"class": None if spec is None else coerce_spec(spec), **rules}
        result = run_blocking(lambda: run_against_adversaries(rules, opponents, options))
    else:
        if opponents:
            raise BadInput("adversaries cannot be combined with a file of data")
        parsed = DatasetOptions.parse(
            spec, label, experts, range, positive, decimal, keep_order, loss_matrix=loss_matrix
        )
        if (weights_file or weights_plot) and parsed.input_kind is InputKind.FEATURES:
            raise BadInput(
                "weights need experts' forecasts, so they cannot be combined with stumps"
            )
        dataset = load_for_losses(data, parsed, list_losses(options.sweeps, rules))
        result = run_blocking(lambda: DatasetRunner(dataset, holdout, options).run(rules))
    outputs.write(result, figure or {})
    return result


def _reject_data_arguments(**arguments: object) -> None:
    if unexpected := [name for name, value in arguments.items() if value is not None]:
        raise BadInput(f"{unexpected[0]} applies only to a file of data, and none was given")


def _list_bots(bots: Any) -> Sequence[AnyBot]:
    return bots if isinstance(bots, list | tuple) else [bots]


def _parse_bots(bots: Sequence[AnyBot]) -> list[BotSpec]:
    specs = list(dict.fromkeys(map(parse_bot_spec, bots)))
    names = [spec.name for spec in specs]
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"two bots are called {duplicates[0]!r}")
    return specs
