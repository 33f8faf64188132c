"""Formats bounds, points and standings, for both the terminal and the pages."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from mistakebound.classes import Point
from mistakebound.common.formatting import format_number, truncate_text
from mistakebound.game.rules import Role
from mistakebound.solver import Bounds

from .ranking.entries import DATA_ADVERSARY
from .ranking.overall import Leaderboard, OverallRow
from .ranking.standings import SCORE_NAMES, ArenaStandings, StandingsRow

LEGEND = (
    "worst: a learner's mean score against its hardest adversary. forced: an adversary's against "
    "its best learner. Each bot also meets best-response, an opponent computed against it. "
    "≥, ≤: the worst case that was found; a score with neither is proved. "
    "mean: over the other house opponents. ±: 95% interval. ~: too close to call. "
    "heuristic: the arena is beyond the solver's reach, so the bot is not perfect there. "
    "gap: distance from the optimum, 0 to 1; a skipped arena costs 1."
)
DATA_LEGEND = (
    "On data, a score is the regret in the data's units, and gap is the distance from the best "
    "house learner, as a share of the best expert's loss."
)
BOUND_SIGNS: dict[Role, str] = {"learner": "≥", "adversary": "≤"}
SEARCH_TAGS = {
    "binary": ("0/1", "exact against opponents whose advice, labels and predictions are 0 or 1"),
    "slow": ("slow", "too slow to finish the search, so its worst case may be far worse"),
}
"""The tag and its meaning, for each coverage of a search that is tagged."""
ANSWER_LABELS = {True: "yes", False: "no", None: "not known"}
_DATA_DIGITS, _PLAIN_MAGNITUDES = 5, range(-4, 12)


class TextTable(NamedTuple):
    """A table of text. The `left_aligned_columns` hold text, and the others numbers."""

    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    is_entrant: list[bool]
    left_aligned_columns: tuple[int, ...]
    links: Sequence[str | None] = ()
    """The URL of each row's witness."""


def format_bounds(bounds: Bounds, digits: int = 2) -> str:
    """Returns `bounds` with `digits` decimal places, as a value or as a range in words."""
    if bounds.value is not None:
        return format_number(bounds.value, digits)
    if bounds.upper is None:
        return f"at least {format_number(bounds.lower, digits)}"
    # Rounded outwards, so that the displayed bounds still hold.
    scale = 10**digits
    lower, upper = math.floor(bounds.lower * scale) / scale, math.ceil(bounds.upper * scale) / scale
    return f"between {format_number(lower, digits)} and {format_number(upper, digits)}"


def format_bounds_compact(bounds: Bounds) -> str:
    """Returns `bounds` like `format_bounds`, but with a range as "3–5"."""
    return format_bounds(bounds).removeprefix("between ").replace(" and ", "–")


def format_data_value(value: float | None) -> str:
    """Returns `value`, which may have any scale, with at least five significant digits."""
    if not value:
        return "-" if value is None else "0"
    if (magnitude := math.floor(math.log10(abs(value)))) not in _PLAIN_MAGNITUDES:
        return f"{value:.{_DATA_DIGITS - 1}e}"
    return f"{value:,.{max(0, _DATA_DIGITS - 1 - magnitude)}f}"


def format_game_score(score: float, adversary: str) -> str:
    """Returns the `score` of a game against the bot called `adversary`, or against data."""
    return format_data_value(score) if adversary == DATA_ADVERSARY else format_number(score)


def format_sample(sample: Sequence[tuple[Point, int]], max_examples: int = 40) -> str:
    """Returns up to `max_examples` of `sample`, each as point:label."""
    text = " ".join(f"{format_point(x).replace(' ', '')}:{y}" for x, y in sample[:max_examples])
    return f"{text} and {len(sample) - max_examples} more" if len(sample) > max_examples else text


def has_margin(margin: float, digits: int = 2) -> bool:
    """Returns whether `margin` is finite, and is not zero at `digits` decimal places."""
    return 0 < round(margin, digits) < math.inf


def compute_heat_level(score: float, centre: float) -> int:
    """Returns the colour level of `score`: from -3, far below `centre`, to 3, far above."""
    deviation = (score - centre) / max(centre, 1)
    return int(math.copysign(sum(abs(deviation) > limit for limit in (0.02, 0.25, 0.6)), deviation))


def format_timestamp(timestamp: datetime | str) -> str:
    """Returns `timestamp` in UTC, to the minute."""
    return f"{datetime.fromisoformat(str(timestamp)).astimezone(UTC):%Y-%m-%d %H:%M}"


def format_point(x: Point, width: int = 36) -> str:
    """Returns the point or hypothesis `x` in at most `width` characters."""
    if not isinstance(x, list | tuple):
        return truncate_text(str(x), width)
    if len(x) > 2 and set(x) <= {0, 1}:
        return truncate_text("".join(str(int(bit)) for bit in x[: width + 1]), width)
    numbers = (str(value) if isinstance(value, int) else f"{value:.4g}" for value in x[:width])
    return truncate_text(f"[{', '.join(numbers)}]", width)


def create_arena_table(arena: ArenaStandings, role: Role) -> TextTable:
    """Returns the standings of `role` in `arena` as text."""
    rows = [
        (
            f"{row.rank or '-'}{'~' if row.too_close else ''}",
            _format_name(row),
            format_row_score(row),
            format_row_margin(row),
            row.opponent.display_name if row.opponent else "",
            format_score(row.mean),
            str(row.game_count),
            str(row.forfeit_count),
        )
        for row in arena.rows[role]
    ]
    headings: tuple[str, ...]
    headings = "#", role, SCORE_NAMES[role], "±", "against", "mean", "games", "forfeits"
    is_entrant = [not row.entry.house for row in arena.rows[role]]
    if arena.data:  # With one adversary, its name and the mean over adversaries add nothing.
        headings = "#", role, arena.rules.score_name, "±", "gap", "games", "forfeits"
        gaps = [f"{arena.compute_gap(row)[0]:.3f}" * bool(row.opponent) for row in arena.rows[role]]
        cells = [(*row[:4], gap, *row[6:]) for row, gap in zip(rows, gaps, strict=True)]
        return TextTable(headings, cells, is_entrant, (0, 1))
    return TextTable(headings, rows, is_entrant, (0, 1, 4))


def create_overall_table(leaderboard: Leaderboard, role: Role) -> TextTable:
    """Returns the overall ranking of `role` in `leaderboard` as text."""
    rows = []
    for row in leaderboard.overall[role]:
        counts = f"{row.arena_count}/{row.offered_count}", str(row.forfeit_count)
        rows.append((str(row.rank or "-"), _format_name(row), format_gap(row), *counts))
    is_entrant = [not row.entry.house for row in leaderboard.overall[role]]
    return TextTable(("#", role, "gap", "arenas", "forfeits"), rows, is_entrant, (0, 1))


def _format_name(row: StandingsRow | OverallRow) -> str:
    return row.entry.display_name + "".join(f" ({tag})" for tag in list_tags(row))


def list_tags(row: StandingsRow | OverallRow) -> list[str]:
    """Returns the tags that qualify the score of `row`."""
    is_slow = row.search == "slow" if isinstance(row, StandingsRow) else row.is_slow
    tags = {
        "slow": is_slow,
        "provisional": row.provisional and not is_slow,
        "away": row.entry.away,
        "heuristic": isinstance(row, StandingsRow) and row.heuristic,
        "0/1": isinstance(row, StandingsRow) and row.search == "binary" and not row.proved,
    }
    return [tag for tag, applies in tags.items() if applies]


def explain_tags(arenas: Sequence[ArenaStandings]) -> dict[str, str]:
    """Returns the meaning of each search tag that appears in `arenas`."""
    rows = (row for arena in arenas for rows in arena.rows.values() for row in rows)
    used_tags = {tag for row in rows for tag in list_tags(row)}
    return {tag: meaning for tag, meaning in SEARCH_TAGS.values() if tag in used_tags}


def format_row_score(row: StandingsRow, digits: int | None = None) -> str:
    """Returns the score of `row`, as a bound unless it is proved.

    With `digits`, it has up to that many decimal places and no trailing zeros.
    """
    if row.opponent and row.opponent.is_data:
        return format_data_value(row.score)
    text = format_score(row.score) if digits is None else format_number(row.score, digits)
    return text if row.proved or row.score is None else BOUND_SIGNS[row.entry.role] + text


def format_row_margin(row: StandingsRow) -> str:
    """Returns the margin of the score of `row`, or "" if there is none to show."""
    if row.opponent and row.opponent.is_data:
        return format_data_value(row.margin) if 0 < row.margin < math.inf else ""
    return format_score(row.margin) if has_margin(row.margin) else ""


def format_gap(row: OverallRow) -> str:
    """Returns the gap of `row`, as a lower bound unless it is proved."""
    return f"{row.gap:.3f}" if row.proved else f"≥{row.gap:.3f}"


def describe_search(row: StandingsRow) -> str | None:
    """Returns "proved", or else the coverage of the search for `row`."""
    return "proved" if row.proved else row.search


def format_score(value: float | None) -> str:
    """Returns `value` with two decimal places, or "-" for None."""
    return "-" if value is None else f"{value:z.2f}"
