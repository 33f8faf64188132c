"""What `watch` prints: a server's standings and games as they change."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

from rich.console import Group
from rich.live import Live
from rich.text import Text

from mistakebound.api import BadInput
from mistakebound.api.event_streams import EventStream, follow_server
from mistakebound.api.formatting import (
    DATA_ADVERSARY,
    format_data_value,
    format_game_score,
    format_json_bounds,
    format_number,
    format_suggestion,
)

from ..terminal import Terminal, create_table, escape_control_characters

_MAX_RECENT_GAMES, _STANDINGS_TIMEOUT_SECONDS = 5, 10


def watch_server(
    terminal: Terminal, url: str | None, mqtt: str | None, arena: str | None, once: bool
) -> None:
    """Follows `arena` on the server at `url` or the broker `mqtt`; with `once`, for one table."""
    consume = _print_once if once else _print_live if terminal.console.is_terminal else _print_lines
    with suppress(KeyboardInterrupt, BrokenPipeError):
        follow_server(url, mqtt, lambda events: consume(terminal, events, arena))


async def _print_once(terminal: Terminal, events: EventStream, arena: str | None) -> None:
    try:
        async with asyncio.timeout(_STANDINGS_TIMEOUT_SECONDS):
            standings = await anext(
                payload async for name, payload in events if name == "standings"
            )
    except TimeoutError:
        raise BadInput("no standings came; is the server publishing under that prefix?") from None
    terminal.print_result(
        standings, lambda *_: terminal.console.print(_create_tables(standings, arena))
    )


async def _print_live(terminal: Terminal, events: EventStream, arena: str | None) -> None:
    games: deque[Text] = deque(maxlen=_MAX_RECENT_GAMES)
    tables, status = Group(Text("Waiting for the standings.")), ""
    with Live(tables, console=terminal.console, vertical_overflow="crop") as live:
        async for event_type, payload in events:
            if event_type == "standings":
                max_rows = max(3, (terminal.console.height - _MAX_RECENT_GAMES - 8) // 2)
                tables = _create_tables(payload, arena, max_rows)
            elif event_type == "status":
                status = payload
            elif arena in (None, payload["arena"]):
                games.append(Text(_format_game(payload), "dim", no_wrap=True, overflow="ellipsis"))
            live.update(Group(tables, *games, Text(status)))


async def _print_lines(terminal: Terminal, events: EventStream, arena: str | None) -> None:
    async for event_type, payload in events:
        if event_type == "standings":
            terminal.console.print(_create_tables(payload, arena))
        elif event_type == "status":
            terminal.print_line(payload or "The server is back.")
        elif arena in (None, payload["arena"]):
            terminal.print_line(_format_game(payload))


def _format_game(game: dict[str, Any]) -> str:
    text = "game {id}: {learner} against {adversary} in {arena}".format(**game)
    forfeit = f"; the {game['forfeit']['by']} forfeits" if game["forfeit"] else ""
    score = format_game_score(game["score"], game["adversary"])
    return escape_control_characters(f"{text}, score {score}{forfeit}")


def _format_score(row: dict[str, Any], key: str) -> str:
    if row.get("against") == DATA_ADVERSARY:
        return format_data_value(row[key])
    sign = "" if row["proved"] or row[key] is None else "≤" if key == "forced" else "≥"
    return sign + format_number(row[key], 3)


def _create_tables(standings: Any, arena: str | None, max_rows: int | None = None) -> Group:
    arenas = {item["name"]: item for item in standings["arenas"]}
    if arena is not None and arena not in arenas:
        raise BadInput(f"no arena is called {arena!r}; {format_suggestion(arena, arenas)}")
    ranking = arenas[arena] if arena else standings["overall"]
    title = f"{arena}: value {format_json_bounds(ranking)}" if arena else "overall"
    score_keys = {"learners": "worst", "adversaries": "forced"}
    if arena and ranking["rules"].get("dataset"):
        title, score_keys = f"{arena}: regret on data", {"learners": "worst"}
    parts: list[Any] = [Text(escape_control_characters(f"{standings['name']}, {title}\n"), "bold")]
    for role, arena_key in score_keys.items():
        key = arena_key if arena else "gap"
        rows = [
            (row["rank"] or "-", row["name"], _format_score(row, key), row["forfeits"])
            for row in ranking[role][:max_rows]
        ]
        parts += [create_table(("#", role, key, "forfeits"), rows), Text()]
    return Group(*parts)
