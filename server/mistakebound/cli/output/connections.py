"""What `connect` prints while it plays, and how it responds to Ctrl-C."""

import signal
import threading
from collections import Counter
from contextlib import suppress
from typing import Any

from mistakebound.api.connections import WebSocketClient
from mistakebound.api.formatting import format_json_bounds, format_number

from ..terminal import Terminal

_SUMMARY_INTERVAL_SECONDS = 2


def run_client(terminal: Terminal, client: WebSocketClient) -> None:
    """Runs `client` until it is interrupted or its practice ends, and prints its results."""
    printer = _ProgressPrinter(terminal, client)
    client.on_event = printer.handle_event
    with suppress(KeyboardInterrupt):
        _run_until_interrupted(client, terminal)
    result = {"name": printer.name, **printer.counts, "practice": printer.records}
    terminal.print_result(result, lambda *_: printer.print_summary())


def _run_until_interrupted(client: WebSocketClient, terminal: Terminal) -> None:
    """The first Ctrl-C lets the games in play finish, and the second resigns them."""

    def handle_signal(*_: object) -> None:
        if client.is_leaving or client.practice or not client.has_entered:
            raise KeyboardInterrupt
        client.is_leaving = True
        notice = "Finishing the games in play. Press Ctrl-C again to forfeit them."
        # In a thread, since the signal may have interrupted a write to the same stream.
        threading.Thread(target=terminal.print_notice, args=[notice]).start()

    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(stop_signal) is signal.default_int_handler:
            signal.signal(stop_signal, handle_signal)
    try:
        client.run()
    except KeyboardInterrupt:
        if client.is_leaving:
            client.resign()


class _ProgressPrinter:
    """Prints a client's events. Ranked games are summarized at intervals."""

    def __init__(self, terminal: Terminal, client: WebSocketClient) -> None:
        self._print, self._client, self._role = (
            terminal.print_line,
            client,
            client.bot.hello["role"],
        )
        self.name: str | None = None
        self.counts = Counter(games=0, forfeits=0)
        self.records: list[dict[str, Any]] = []
        self._session_id: str | None = None
        self._counts_before_session = self.counts.copy()
        self._summary_timer: threading.Timer | None = None
        self._last_summary, self._unscored_count = "", 0

    def handle_event(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "enter" if event["session"] == self._session_id:
                self._print("Connected again, with the games in play.")
            case "enter" if self._client.practice:
                self.name = event["name"]
                self._print(f"Practising as {self.name}. These games are not ranked.")
            case "enter":
                self.name, self._session_id = event["name"], event["session"]
                self._counts_before_session, url = self.counts.copy(), self._client.server_url
                self._print(f"Playing as {self.name} in {', '.join(event['arenas'])}.")
                self._print(f"Standings: {url}. Ctrl-C finishes the games in play, and leaves.")
            case "goodbye":  # Its counts include `end` messages that a lost connection dropped.
                for key in self.counts:
                    self.counts[key] = self._counts_before_session[key] + event[key]
            case "lost":
                self._print("The connection is lost; trying again.")
            case "error":
                self._print(f"The server refused a message: {event['message']}")
            case "end":
                self._count_game(event)
                self._schedule_summary()
            case "review" if event["record"]:
                self.records.append(event["record"])
                self._print(_format_practice_game(event["record"], self._role))

    def _count_game(self, end: dict[str, Any]) -> None:
        if end["score"] is None:
            self._unscored_count += 1
            return
        self.counts["games"] += 1
        if (forfeit := end["forfeit"]) and forfeit["by"] == self._role:
            self.counts["forfeits"] += 1
            if self.counts["forfeits"] == 1:
                self._print(f"First forfeit, in {forfeit['reason']}")

    def _schedule_summary(self) -> None:
        if self._summary_timer is None and not self._client.practice:
            self._summary_timer = threading.Timer(_SUMMARY_INTERVAL_SECONDS, self.print_summary)
            self._summary_timer.daemon = True
            self._summary_timer.start()

    def print_summary(self) -> None:
        if self._summary_timer:
            self._summary_timer.cancel()
        self._summary_timer = None
        summary = "Games played: {games:,}, with {forfeits:,} forfeited.".format(**self.counts)
        if self._unscored_count:
            summary += f" Unscored, for the search of its worst case: {self._unscored_count:,}."
        if summary != self._last_summary:
            self._print(summary)
        self._last_summary = summary


def _format_practice_game(game: dict[str, Any], role: str) -> str:
    score, value = format_number(game["score"]), format_json_bounds(game)
    text = f"  {game['arena']:<14} score {score}; under perfect play, {value}"
    slips = [row[f"{role}_slip"] or 0 for row in game["rounds"]]
    if any(slips):
        worst_round = slips.index(max(slips)) + 1
        text += f"; gave away {format_number(sum(slips))}, the most in round {worst_round}"
    return text
