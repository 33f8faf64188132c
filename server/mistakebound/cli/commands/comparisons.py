"""The `compare` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer()


def _output_option(text: str) -> Any:
    return Option(help=text, metavar="FILE", rich_help_panel="Files to write", show_default=False)


def _figure_option(metavar: str, text: str, *names: str) -> Any:
    """The value stays text, which `FigureOptions` parses."""
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Figures", show_default=False)


@app.command()
def compare(
    context: Context,
    data: Annotated[Path | None, Argument(help="A CSV file; or else give --class.")] = None,
    spec: Annotated[
        str | None, Option("--class", metavar="SPEC", help="With data: experts or stumps.")
    ] = None,
    bot: Annotated[list[str] | None, Option(help=f"A learner. {options.BOT_HELP}")] = None,
    adversary: Annotated[
        list[str] | None, Option(help="By default, best-response and several others.")
    ] = None,
    repetitions: Annotated[int, Option(help="Games for each learner and adversary.")] = 10,
    best_response_steps: Annotated[
        int | None, Option(metavar="N", help="Of each search (12000); 0 turns it off.")
    ] = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="A rule, a size such as N, or a parameter."),
    ] = None,
    switches: Annotated[int, Option(help="Of the best switching sequence.")] = 4,
    label: Annotated[
        str | None, options.create_data_option("The column to predict.", metavar="COLUMN")
    ] = None,
    experts: Annotated[
        list[str] | None, options.create_data_option("Use only these columns.", metavar="A,B")
    ] = None,
    loss_matrix: Annotated[
        bool, options.create_data_option("The columns are losses, with no label.", "--loss-matrix")
    ] = False,
    label_range: Annotated[
        str | None,
        options.create_data_option("Play this range as 0 to 1.", "--range", metavar="LOW,HIGH"),
    ] = None,
    positive: Annotated[
        str | None, options.create_data_option("The label that means 1.", metavar="WORD")
    ] = None,
    holdout: Annotated[
        float | None, options.create_data_option("Test on this share or number of the last rows.")
    ] = None,
    decimal: Annotated[
        str | None,
        options.create_data_option("The decimal mark, if it is ambiguous.", metavar="MARK"),
    ] = None,
    keep_order: Annotated[
        bool, options.create_data_option("Do not sort the rows by their dates.", "--keep-order")
    ] = False,
    table: Annotated[Path | None, _output_option("The tables, as .md or .tex.")] = None,
    curves: Annotated[Path | None, _output_option("The regret curves, as CSV.")] = None,
    plot: Annotated[Path | None, _output_option("A .png, .svg, .pdf or .html figure.")] = None,
    predictions_file: Annotated[
        Path | None, _output_option("Each round's predictions, as CSV.")
    ] = None,
    weights_file: Annotated[Path | None, _output_option("Each round's weights, as CSV.")] = None,
    weights_plot: Annotated[
        Path | None, _output_option("A figure of the best learners' weights.")
    ] = None,
    title: Annotated[str | None, _figure_option("TEXT", "The heading; '' omits it.")] = None,
    size: Annotated[
        str | None, _figure_option("SIZE", "screen, column, page, 8.5cm or 5x3in.", "--size")
    ] = None,
    font_size: Annotated[str | None, _figure_option("POINTS", "12 on screen, and else 8.")] = None,
    panels: Annotated[str | None, _figure_option("A,B", "Any of regret, final and loss.")] = None,
    x_scale: Annotated[str | None, _figure_option("KIND", "auto, linear or log.")] = None,
    y_scale: Annotated[str | None, _figure_option("KIND", "auto, linear or log.")] = None,
    x_limits: Annotated[str | None, _figure_option("LOW,HIGH", "Of the rounds or sweep.")] = None,
    y_limits: Annotated[str | None, _figure_option("LOW,HIGH", "Of the regret.")] = None,
    x_label: Annotated[str | None, _figure_option("TEXT", "The horizontal axis's title.")] = None,
    y_label: Annotated[str | None, _figure_option("TEXT", "The regret axis's title.")] = None,
    named_experts: Annotated[
        str | None, _figure_option("N", "Experts named in a weights figure (8).")
    ] = None,
    rounds: options.Rounds = None,
    lies: options.Lies = None,
    agnostic: options.Agnostic = None,
    predictions: options.Predictions = None,
    announce: options.Announce = None,
    labels: options.Labels = None,
    loss: options.Loss = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Compare learners' regret, against adversaries or on your data, and draw it."""
    with Terminal(json) as terminal:
        from mistakebound.api.comparisons import FigureOptions

        from ..output.comparisons import print_comparison

        figure = {key: context.params.get(key) for key in FigureOptions.model_fields}
        with terminal.show_progress("Comparing") as progress:
            result = api.compare(
                data,
                spec=spec,
                bots=bot or (),
                adversaries=adversary or (),
                repetitions=repetitions,
                best_response_steps=best_response_steps,
                seed=seed,
                sweep=options.parse_sweeps(sweep or []),
                switches=switches,
                label=label,
                experts=",".join(experts) if experts else None,
                loss_matrix=loss_matrix,
                range=options.parse_list(label_range, "LOW,HIGH"),
                positive=positive,
                holdout=holdout,
                decimal=decimal,
                keep_order=keep_order,
                curves=curves,
                plot=plot,
                table=table,
                predictions_file=predictions_file,
                weights_file=weights_file,
                weights_plot=weights_plot,
                figure={key: value for key, value in figure.items() if value is not None},
                workers=workers,
                cluster=cluster,
                trust=trust,
                progress=progress,
                **options.extract_rules(context.params),
            )
        terminal.print_result(result, print_comparison)
