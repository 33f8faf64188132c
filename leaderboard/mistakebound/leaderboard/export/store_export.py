"""Exports a store as files: standings, games, grades, sources, logs and a report."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from mistakebound.common.csv_writer import write_csv
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena
from mistakebound.protocol.arena_serialization import deserialize_arena

from ..grading.grades import Grades
from ..site.profiles import list_worst_first
from ..site.report import DEFAULT_MAX_REPLAYS, Report
from ..store import Store
from ..store.submissions import Submission, Submissions
from ..tournaments.participants import Participants
from ..tournaments.snapshot import TournamentSnapshot, load_snapshot
from ..tournaments.standings_cache import StandingsCache

_Row = Mapping[str, Any]
_CSV_HEADERS = {
    "overall.csv": "role name rank gap arenas forfeits proved slow",
    "standings.csv": "arena role name rank figure low high mean value against games forfeits "
    "version proved search witness witness_game",
    "games.csv": "id arena learner learner_version adversary adversary_version finished rounds "
    "loss regret score forfeit_by forfeit_reason",
    "submissions.csv": "id account name created status version role source",
}


def require_empty_directory(directory: Path) -> None:
    """Raises BadInput unless `directory` is empty or does not exist."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise BadInput(f"{directory} is not empty; name a new directory")


def export_store(
    store: Store,
    directory: Path,
    include_finals: bool = False,
    max_replays: int = DEFAULT_MAX_REPLAYS,
    assignment: int | None = None,
) -> dict[str, Any]:
    """Writes one transaction's view of `assignment` in `store` to `directory`; returns a summary.

    `include_finals` adds the final arenas that are not yet released, and the games and logs of
    those on data. The report has up to `max_replays` replays and uses public names. The other files
    use real names.
    """
    try:
        require_empty_directory(directory)
        with store.transaction():
            exporter = _Exporter(store, load_snapshot(store, assignment), directory, include_finals)
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            return exporter.write_files(max_replays)
    except OSError as error:
        raise BadInput(f"cannot write {error.filename or directory}: {error.strerror}") from None


class _Exporter:
    def __init__(
        self, store: Store, snapshot: TournamentSnapshot, directory: Path, include_finals: bool
    ) -> None:
        self._store, self._directory, self._submissions = store, directory, Submissions(store)
        self._snapshot, self._participants = snapshot, Participants(store, snapshot)
        self._arenas = snapshot.arenas if include_finals else self._participants.public_arenas
        with_games = snapshot.arenas if include_finals else self._participants.replayable_arenas
        self._arena_names = {arena.id: arena.name for arena in with_games}
        entries = self._participants.list_entries(store.list_connected(snapshot.assignment))
        self._standings_cache = StandingsCache(store, snapshot, entries)
        self._game_count = 0

    def write_files(self, max_replays: int) -> dict[str, Any]:
        submissions = self._submissions.list_all(self._snapshot.assignment)
        grades = Grades(self._participants, self._standings_cache, self._arenas, submissions)
        rows = grades.list_rows()
        self._write_csv("grades.csv", rows, list(rows[0]) if rows else ["account", "status"])
        self._write_csv("games.csv", self._write_records())
        self._write_csv("submissions.csv", map(self._write_source, submissions))
        self._write_report(max_replays)
        self._write_csv("overall.csv", self._iter_overall_rows())
        self._write_csv("standings.csv", self._iter_standings_rows())
        return {
            "folder": str(self._directory),
            "assignment": self._snapshot.assignment or None,
            "games": self._game_count,
            "submissions": len(submissions),
            "accounts": Counter(row["status"] for row in rows),
            "graded_on": [arena.name for arena in grades.graded_arenas],
            "finals_left_out": len(self._arenas) < len(self._snapshot.arenas),
        }

    def _write_csv(self, name: str, rows: Iterable[_Row], headers: Sequence[str] = ()) -> None:
        # Without a byte order mark, Excel decodes names that are not ASCII incorrectly.
        with (self._directory / name).open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, headers or _CSV_HEADERS[name].split(), rows)

    def _write_report(self, max_replays: int) -> None:
        """The report is meant to be published, so it has the public arenas only."""
        arenas: dict[str, Arena] = {}
        for arena in self._participants.replayable_arenas:
            if arena.data:
                rows = self._store.load_data_rows(arena.id, arena.rules)
                arenas[arena.name] = DataArena.from_rows(arena.name, arena.rules, rows, arena.data)
                continue
            with suppress(BadInput):  # A class file too large for a table is not in the store.
                arenas[arena.name] = deserialize_arena(arena.info)
        leaderboard = self._standings_cache.create_leaderboard(self._participants.public_arenas)
        report = Report(self._store, self._participants, leaderboard, arenas)
        report.write(self._directory / "report", max_replays)

    def _iter_overall_rows(self) -> Iterator[_Row]:
        for role, rows in self._standings_cache.create_leaderboard(self._arenas).overall.items():
            yield from ({**row.as_json(), "role": role, "name": row.entry.name} for row in rows)

    def _iter_standings_rows(self) -> Iterator[_Row]:
        """Must run after `_write_report`: a row names its witness page only if that exists."""
        for arena in self._arenas:
            for row in chain(*self._standings_cache.get_standings(arena).rows.values()):
                page = Path("report", row.witness or "")
                yield {
                    **row.as_json(),
                    "arena": arena.name,
                    "role": row.entry.role,
                    "name": row.entry.name,
                    "figure": row.score,
                    "value": arena.value and arena.value.value,
                    "against": row.opponent and row.opponent.name,
                    "witness": page.as_posix() if (self._directory / page).is_file() else None,
                    "witness_game": next(iter(list_worst_first(self._store, arena, row)), None),
                }

    def _write_records(self) -> Iterator[_Row]:
        """Writes each game to games.jsonl, and yields its row of games.csv."""
        with (self._directory / "games.jsonl").open("wb") as file:
            for game in self._store.iter_games(self._arena_names):
                (record,) = self._store.list_records([game.id], self._arena_names)
                file.write(to_json({"id": game.id, **record.as_json()}) + b"\n")
                self._game_count += 1
                forfeit = game.outcome.forfeit
                by, reason = (forfeit.by, forfeit.reason) if forfeit else (None, None)
                yield {**game.as_json(), "forfeit_by": by, "forfeit_reason": reason}

    def _write_source(self, submission: Submission) -> _Row:
        """Writes the source and the logs of `submission`; returns its row of submissions.csv."""
        source = self._submissions.get_source(submission.id)
        name = re.sub(r"[^\w-]", "_", submission.name)
        path = Path("sources", submission.account, f"{submission.id}-{name}", source.file)
        (directory := self._directory / path.parent).mkdir(parents=True)
        (self._directory / path).write_bytes(source.content)
        logs = self._submissions.list_logs(submission.id, self._arena_names)
        trial = self._submissions.get_trial_result(submission.id)
        logs_json = [log.as_json(self._arena_names[log.arena]) for log in logs]
        (directory / "logs.json").write_bytes(
            to_json({"trial": trial, "logs": logs_json}, indent=1)
        )
        return {**submission.as_json(), "source": path.as_posix()}
