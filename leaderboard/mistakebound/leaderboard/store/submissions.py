"""Uploads, with their sources, trial results, supported arenas and logs."""

import json
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

from mistakebound.game.failures import BotFailure
from mistakebound.game.rules import Role

from ..json_types import Timestamp
from .bot_names import list_roles, resolve_name
from .database import Database, parse_failure, serialize_failure, serialize_timestamp

SubmissionStatus = Literal["pending", "accepted", "rejected"]
_COLUMNS = "id, account, name, created, status, version, role"


class Source(NamedTuple):
    """An uploaded Python file or zip: its `file` name, the bot's `options` and its `content`."""

    file: str
    options: str
    content: bytes


class SubmissionJson(TypedDict):
    """An upload. `version` and `role` are null until its trial has loaded it."""

    id: int
    account: str
    name: str
    created: Timestamp
    status: SubmissionStatus
    version: str | None
    role: Role | None


class Submission(NamedTuple):
    """An upload, without its source. `version` and `role` are None until a trial has loaded it."""

    id: int
    account: str
    name: str
    created: str
    status: SubmissionStatus
    version: str | None
    role: Role | None

    @property
    def bot_name(self) -> str:
        return f"{self.account}/{self.name}"

    def as_json(self) -> SubmissionJson:
        """Returns the served and exported form."""
        return {
            "id": self.id,
            "account": self.account,
            "name": self.name,
            "created": self.created,
            "status": self.status,
            "version": self.version,
            "role": self.role,
        }


class BotLogJson(TypedDict):
    """The end of a bot's output in one batch. `forfeit` is the reason, if it forfeited."""

    arena: str
    opponent: str
    forfeit: str | None
    text: str


class BotLog(NamedTuple):
    """The end of a bot's output in one batch, in the arena with the id `arena`."""

    arena: int
    opponent: str
    failure: BotFailure | None
    text: str

    def as_json(self, arena: str) -> BotLogJson:
        """Returns the served and exported form, in which the arena has the name `arena`."""
        reason = self.failure.reason if self.failure else None
        return {"arena": arena, "opponent": self.opponent, "forfeit": reason, "text": self.text}


class Submissions:
    """The uploads in `database`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _select_rows(self, condition: str, *values: object) -> list[Submission]:
        query = f"SELECT {_COLUMNS} FROM submissions WHERE {condition} ORDER BY id"
        return [Submission(*row) for row in self._database.fetch_rows(query, *values)]

    def find_by_id(self, submission_id: int) -> Submission | None:
        """Returns the upload `submission_id`, or None."""
        return next(iter(self._select_rows("id = ?", submission_id)), None)

    def list_by_account(self, assignment: int, account: str) -> list[Submission]:
        """Returns the uploads of `account` to `assignment`, oldest first."""
        return self._select_rows("assignment = ? AND account = ?", assignment, account)

    def list_all(self, assignment: int) -> list[Submission]:
        """Returns the uploads to `assignment`, oldest first."""
        return self._select_rows("assignment = ?", assignment)

    def list_pending(self, assignment: int) -> list[Submission]:
        """Returns the uploads to `assignment` that await their trial, oldest first."""
        return self._select_rows("assignment = ? AND status = 'pending'", assignment)

    def list_current(
        self, assignment: int, deadlines: Mapping[str, datetime | None]
    ) -> list[Submission]:
        """Returns each bot's last accepted upload to `assignment` that met its deadline.

        Only the accounts in `deadlines` are included.
        """
        last_ids = """
            SELECT max(submissions.id) FROM json_each(?) CROSS JOIN submissions ON account = key
            WHERE assignment = ? AND status = 'accepted' AND (value IS NULL OR created <= value)
            GROUP BY account, name, role"""
        timestamps = {name: time and serialize_timestamp(time) for name, time in deadlines.items()}
        return self._select_rows(f"id IN ({last_ids})", json.dumps(timestamps), assignment)

    def add(self, assignment: int, account: str, name: str, source: Source) -> Submission:
        """Stores `source` as a pending upload of the bot `name` by `account` to `assignment`."""
        insert = "INSERT INTO submissions VALUES (NULL, ?, ?, ?, 'pending', NULL, NULL, NULL, ?)"
        with self._database.transaction(write=True) as db:
            id_ = db.execute(insert, (account, name, serialize_timestamp(), assignment)).lastrowid
            db.execute("INSERT INTO sources VALUES (?, ?, ?, ?)", (id_, *source))
            return self._select_rows("id = ?", id_)[0]

    def get_source(self, submission_id: int) -> Source:
        """Returns the source of the upload `submission_id`."""
        query = "SELECT file, options, content FROM sources WHERE submission = ?"
        return Source(*self._database.fetch_rows(query, submission_id)[0])

    def set_trial_result(self, submission_id: int, trial: Mapping[str, Any]) -> None:
        """Accepts or rejects the upload `submission_id` according to `trial`.

        The upload is renamed if a bot of the other role has its name.
        """
        select = "SELECT assignment, account, name FROM submissions WHERE id = ?"
        update = """
            UPDATE submissions SET name = ?, status = ?, version = ?, role = ?, trial = ?
            WHERE id = ?"""
        status = "accepted" if trial["passed"] else "rejected"
        with self._database.transaction(write=True) as db:
            assignment, account, name = db.execute(select, (submission_id,)).fetchone()
            if role := trial["role"]:
                name = resolve_name(name, role, list_roles(self._database, assignment, account))
            row = name, status, trial["version"], role, json.dumps(trial), submission_id
            db.execute(update, row)

    def reset_trial(self, submission_id: int) -> None:
        """Makes the upload `submission_id` pending again."""
        update = "UPDATE submissions SET status = 'pending', trial = NULL WHERE id = ?"
        self._database.execute(update, submission_id)

    def get_trial_result(self, submission_id: int) -> Any:
        """Returns the trial's JSON for the upload `submission_id`, or None while it is pending."""
        query = "SELECT trial FROM submissions WHERE id = ?"
        return json.loads(self._database.fetch_value(query, submission_id) or "null")

    def get_arena_support(self, submission_id: int) -> dict[int, bool]:
        """Returns whether the upload `submission_id` plays in each checked arena, by arena id."""
        query = "SELECT arena, plays FROM entered WHERE submission = ?"
        return {id_: bool(plays) for id_, plays in self._database.fetch_rows(query, submission_id)}

    def set_arena_support(self, submission_id: int, is_supported: Mapping[int, bool]) -> None:
        """Stores `is_supported`, by arena id, for the upload `submission_id`."""
        with self._database.transaction(write=True) as db:
            rows = ((submission_id, *item) for item in is_supported.items())
            db.executemany("REPLACE INTO entered VALUES (?, ?, ?)", rows)

    def add_log(self, submission_id: int, log: BotLog) -> None:
        """Stores `log` for `submission_id`. An arena keeps the last with and without a forfeit."""
        failure = log.failure and serialize_failure(log.failure)
        row = submission_id, log.arena, bool(failure), log.opponent, failure, log.text
        self._database.execute("REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?)", *row)

    def list_logs(self, submission_id: int, arena_ids: Collection[int]) -> list[BotLog]:
        """Returns the logs of the upload `submission_id` in the arenas `arena_ids`."""
        query = "SELECT arena, opponent, failure, text FROM logs WHERE submission = ?"
        return [
            BotLog(arena, opponent, failure and parse_failure(failure), text)
            for arena, opponent, failure, text in self._database.fetch_rows(query, submission_id)
            if arena in arena_ids
        ]
