"""Explains the columns and the tags of a comparison's tables."""

from collections.abc import Sequence

from mistakebound.game.rules import BEST_RESPONSE
from mistakebound.leaderboard.formatting import SEARCH_TAGS

from ..metrics import GRID_SIZE
from ..results import ComparisonGroup, ComparisonRow
from .model import ResultTable

SLEEP_NOTE = (
    "regret and window count against an expert only the rounds in which it is awake. In switching "
    "and in the references, a sleeping expert predicts the mean of the others."
)
_INTERVAL = "±: 95% interval."
_BOUND = "bound: on the regret, as the learner declares it."
_WINDOW = "window: the regret on the worst interval of rounds."


def format_game_legend(rows: Sequence[ComparisonRow], switches: int) -> str:
    """Returns the legend of `rows` against adversaries, with `switches` in the switching regret."""
    sentences = [_INTERVAL, _BOUND, _WINDOW, _describe_switching("hypotheses", switches)]
    adversaries = {row["adversary"] for row in rows}
    if BEST_RESPONSE in adversaries:
        sentences.append(
            "best-response is computed against each learner. ≥: the worst case that it found; "
            "a score without it is proved."
        )
        searches = {row["search"] for row in rows if not row["proved"]}
        tags = (tag for search, tag in SEARCH_TAGS.items() if search in searches)
        sentences += [f"{tag}: {meaning}." for tag, meaning in tags]
    if "optimal" in adversaries:
        sentences.append(
            "optimal plays minimax: it forces the value from any learner, but does not look for "
            "this one's flaws, so it is no best response."
        )
    return " ".join(sentences + _describe_grid(rows))


def format_dataset_legend(
    groups: Sequence[ComparisonGroup],
    rows: Sequence[ComparisonRow],
    tables: Sequence[ResultTable],
    switches: int,
) -> str:
    """Returns the same for the `groups` of a dataset. It omits the columns that `tables` lack."""
    has_experts = any(table.references for table in tables)
    singular, plural = ("expert", "experts") if has_experts else ("hypothesis", "hypotheses")
    fewest = min(row.get("prefixes") or groups[0].rules.rounds for row in rows)
    is_sampled = fewest < min(group.rules.rounds for group in groups)
    sentence_by_heading = {
        "test": "test: the same mean on the held-out rows, of the average prediction over all "
        f"prefixes{f' (for some learners, {fewest} evenly spaced)' if is_sampled else ''}.",
        "regret": f"regret: the total loss minus that of the best {singular}.",
        "±": _INTERVAL,
        "bound": _BOUND,
        "window": _WINDOW,
        "switching": _describe_switching(plural, switches),
    }
    headings = {column.heading for table in tables for column in table.columns}
    sentences = [text for heading, text in sentence_by_heading.items() if heading in headings]
    if has_experts:
        sentences.append("The references called best are chosen in hindsight.")
    return " ".join(sentences + _describe_grid(rows))


def _describe_switching(noun: str, switches: int) -> str:
    return f"switching: against the best sequence of {noun} with {switches} switches."


def _describe_grid(rows: Sequence[ComparisonRow]) -> list[str]:
    sentence = f"window and switching are lower bounds here, from a grid of {GRID_SIZE} rounds."
    return [] if all(row["exact_windows"] for row in rows) else [sentence]
