"""The options that several commands share. A rule that is not given stays None."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mistakebound.api import BadInput


def _rule_option(text: str, *names: str, **options: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="Rules", show_default=False, **options)


Rounds = Annotated[int | None, _rule_option("How many rounds are played (32).", metavar="T")]
AuditRounds = Annotated[
    int | None,
    _rule_option("By default any number in Littlestone's game, and else 32.", metavar="T"),
]
Lies = Annotated[
    int | None, _rule_option("Some hypothesis errs at most this often (0).", metavar="K")
]
Agnostic = Annotated[
    bool | None, _rule_option("Any label is legal; the score is regret.", "--agnostic")
]
Predictions = Annotated[
    str | None, _rule_option("label, probability, hidden or proper.", metavar="KIND")
]
Announce = Annotated[str | None, _rule_option("none, set or sequence.", metavar="KIND")]
Labels = Annotated[str | None, _rule_option("binary or real.", metavar="KIND")]
Loss = Annotated[
    str | None,
    _rule_option("absolute, square, log or pinball:Q; on data, percentage too.", metavar="KIND"),
]


def create_data_option(text: str, *names: str, **options: Any) -> Any:
    """Returns an option in the Data panel, with the help `text`, flag `names` and `options`."""
    return Option(*names, help=text, rich_help_panel="Data", show_default=False, **options)


File = Annotated[Path | None, Argument(help="A TOML file; by default the built-in tournament.")]
Seed = Annotated[str | None, Option(help="Makes the run repeatable.", metavar="N")]
Workers = Annotated[int | None, Option(help="Processes to use; by default one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")]
Trust = Annotated[bool, Option("--trust", help="Run bot files in-process, with no clock.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]

Class = Annotated[str, Option("--class", metavar="SPEC", help="Such as thresholds:1023.")]
Budget = Annotated[
    float, Option(metavar="SECONDS", help="The time after which proven bounds are reported.")
]

Server = Annotated[str | None, Argument(help="By default, the server that you last logged in to.")]
Name = Annotated[str | None, Option(help="By default, the file's name.")]
Assignment = Annotated[
    int | None,
    Option(min=1, max=10**9, metavar="NUMBER", help="By default, the one that was served last."),
]
Data = Annotated[Path, Option(help="The server's data directory.")]
Mqtt = Annotated[str | None, Option(metavar="URL", help="A broker, as in mqtt://host/prefix.")]
Replays = Annotated[
    int, Option(min=0, help="Games to replay in the report. Each bot's worst games always are.")
]

After = Annotated[str | None, Option(metavar="3:1,5:0", help="A sample, as point:label.")]
BOT_HELP = "A house name, a .py file, a directory, a zip, or exec:COMMAND."
DEFAULT_DATA_DIRECTORY = Path("mistakebound-data")

_RULE_NAMES = ("rounds", "lies", "agnostic", "predictions", "announce", "labels", "loss")


def parse_list(text: str | None, example: str) -> Any:
    """Parses comma-separated JSON values in `text`. The error shows `example`."""

    try:
        return None if text is None else json.loads(f"[{text}]")
    except (ValueError, RecursionError):
        raise BadInput(f"{str(text)[:40]!r} should be written as {example}") from None


def parse_sample(text: str | None) -> list[Any]:
    """Parses point:label pairs in `text`. Spaces may separate them, as in an audit's witness."""

    example = re.compile(r"(\[[^][]*\]|[^\s,:]+)\s*:\s*([^\s,:]+)[\s,]*")
    if example.sub("", text or "").strip():
        raise BadInput(f"{str(text)[:40]!r} should be written as 3:1,5:0 or [0,1]:1,[2,2]:0")
    return [parse_list(f"{x},{y}", "point:label") for x, y in example.findall(text or "")]


def parse_point(text: str | None) -> Any:
    """Parses the number or the list of numbers in `text`."""
    numbers = parse_list(text, "3 or [0,1]")
    return numbers[0] if numbers and len(numbers) == 1 else numbers


def parse_sweeps(sweeps: list[str]) -> dict[str, list[str]]:
    """Parses each KEY=A,B in `sweeps`."""

    values_by_key = {}
    for key, _, values in (map(str.strip, sweep.partition("=")) for sweep in sweeps):
        if not values or key in values_by_key:
            raise BadInput(f"write the sweep of {key!r} once, as KEY=A,B")
        # A class's own commas are followed by numbers.
        separator = r",(?!\s*[\d.]+(?:,|$))" if key == "class" else ","
        values_by_key[key] = [value.strip() for value in re.split(separator, values)]
    return values_by_key


def format_rule_flags(rules: dict[str, Any]) -> list[str]:
    """Returns the command-line arguments that give `rules`."""
    return [
        word
        for key, rule in rules.items()
        for word in ([f"--{key}"] if rule is True else [f"--{key}", str(rule)])
    ]


def extract_rules(arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the rules that a command's `arguments` give."""
    return {key: arguments[key] for key in _RULE_NAMES if arguments[key] is not None}
