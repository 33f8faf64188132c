"""A tournament's tables, within 80 columns."""

from collections import Counter
from itertools import zip_longest
from pathlib import Path

from rich.style import Style
from rich.table import Table
from rich.text import Text

from mistakebound.api.formatting import (
    DATA_LEGEND,
    LEGEND,
    ROLES,
    Role,
    TextTable,
    create_arena_table,
    create_overall_table,
    explain_tags,
    format_bounds,
    pluralize,
    seed_to_json,
)
from mistakebound.api.tournaments import ArenaStandings, PairingFailure, TournamentResult

from ..terminal import Terminal, escape_control_characters


def print_tournament(terminal: Terminal, result: TournamentResult) -> None:
    """Prints the table of each arena in `result`, the overall table, and any failures."""
    console, leaderboard, totals = terminal.console, result.leaderboard, result.totals
    console.width = min(console.width, 100)
    terminal.print_wrapped(leaderboard.name, "bold")
    for score_name in ("mistakes", "regret"):
        if arenas := [
            arena for arena in leaderboard.arenas if arena.rules.score_name == score_name
        ]:
            _print_heading(terminal, score_name.capitalize())
        for arena in arenas:
            value = f"value {format_bounds(arena.value)}" if arena.value else "on data"
            terminal.print_wrapped(f"\n{arena.name}: {value}", "bold")
            terminal.print_wrapped(arena.rules.format_summary(), "dim")
            tables = [_add_links(arena, role, result.report) for role in arena.roles]
            console.print(_merge_tables(tables))
    _print_heading(terminal, "Overall")
    roles = [role for role in ROLES if leaderboard.has_role(role)]
    console.print(_merge_tables([create_overall_table(leaderboard, role) for role in roles]))
    tags = "".join(f"{tag}: {text}. " for tag, text in explain_tags(leaderboard.arenas).items())
    legends = [LEGEND] if leaderboard.has_role("adversary") else []
    legends += [DATA_LEGEND] if any(arena.data for arena in leaderboard.arenas) else []
    terminal.print_wrapped(f"\n{' '.join(legends)} {tags}*: an entrant.", "dim")
    location = f"in {result.report}" if result.report else "with --report DIR"
    terminal.print_wrapped(f"Each score links to a replay of its witness {location}.", "dim")
    _print_forfeits(terminal, totals.forfeits)
    _print_void_games(terminal, totals.void)
    counts = f"{totals.game_count:,} games, {totals.round_count:,} rounds"
    terminal.print_line(f"\n{counts}. Seed {seed_to_json(result.seed)}")


def _print_heading(terminal: Terminal, title: str) -> None:
    terminal.console.print()
    terminal.console.rule(title, align="left", style="dim")


def _add_links(arena: ArenaStandings, role: Role, report: Path | None) -> TextTable:
    """In a terminal that shows hyperlinks, a score opens its witness in the report."""
    links = [
        (report.resolve() / row.witness).as_uri() if report and row.witness else None
        for row in arena.rows[role]
    ]
    return create_arena_table(arena, role)._replace(links=links)


def _merge_tables(parts: list[TextTable]) -> Table:
    """Puts both roles in one table, so that their columns line up. Long names fold."""
    table = Table(box=None, show_header=False, pad_edge=False)
    columns = [index for index, heading in enumerate(parts[0].headings) if heading != "games"]
    for index in columns:
        if index in parts[0].left_aligned_columns:
            table.add_column(overflow="fold", no_wrap=index == 0)
        else:
            table.add_column(justify="right", no_wrap=True)
    for part in parts:
        table.add_row()
        table.add_row(*(part.headings[index] for index in columns), style="underline")
        for row, is_entrant, link in zip_longest(part.rows, part.is_entrant, part.links):
            cells = [Text(escape_control_characters(cell)) for cell in row]
            cells[1].append(" *" if is_entrant else "")
            cells[2].stylize(Style(link=link))
            table.add_row(*(cells[index] for index in columns), style="cyan" if is_entrant else "")
    return table


def _print_forfeits(terminal: Terminal, failures: list[PairingFailure]) -> None:
    game_counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for failure in failures:
        names = failure.learner, failure.adversary
        offender, opponent = names if failure.by == "learner" else names[::-1]
        game_counts[offender] += failure.games
        examples.setdefault(offender, f"in {failure.arena} against {opponent}, {failure.reason}")
    for offender, example in examples.items():
        terminal.print_wrapped(f"\n{offender} forfeited {game_counts[offender]} games; {example}")


def _print_void_games(terminal: Terminal, failures: list[PairingFailure]) -> None:
    for reason in dict.fromkeys(failure.reason for failure in failures):
        first, *others = group = [failure for failure in failures if failure.reason == reason]
        pairings = f"{first.learner} against {first.adversary} in {first.arena}"
        pairings += f", and {pluralize(len(others), 'other pairing')}" if others else ""
        game_count = sum(failure.games for failure in group)
        terminal.print_wrapped(f"\n{game_count} void games of {pairings}: {reason}")
    if failures:
        terminal.print_wrapped("The result is incomplete. With --data, the same command resumes.")
