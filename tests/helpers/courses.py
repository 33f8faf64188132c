"""A served course without its server: the store is written through the library."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

from helpers.support import play_game
from mistakebound.leaderboard.export.store_export import export_store
from mistakebound.leaderboard.grading.grades import Grades
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import PackedGame
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.leaderboard.store.failure_migration import migrate_reason
from mistakebound.leaderboard.store.submissions import Source, Submissions
from mistakebound.leaderboard.tournaments.due_pairings import iter_due_pairings
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.leaderboard.tournaments.standings_cache import StandingsCache
from mistakebound.server import startup_checks
from mistakebound.server.access.submission import SubmissionService
from mistakebound.server.assignments import prepare_snapshot
from mistakebound.tournament.config_file import read_tournament
from mistakebound.tournament.configured_bots import load_configured_bots

_START = datetime.now(UTC)
_PERFECT_BOTS = {"learner": "soa", "adversary": "optimal"}


def format_day(offset):
    return (_START + timedelta(days=offset)).isoformat()


def format_arena(name="line", spec="thresholds:7", extra=""):
    return f'[[arenas]]\nname = "{name}"\nclass = "{spec}"\nrounds = 4\n{extra}\n'


def format_course(*arenas, title="One", opens=None, closes=None, extra=""):
    """`opens` and `closes` are days from now."""
    days = {"opens": opens, "closes": closes}
    dates = "".join(f"{key} = {format_day(day)}\n" for key, day in days.items() if day is not None)
    house = 'house = ["soa", "optimal"]\nrepetitions = 2\nmax_batches = 1\nbest_response_steps = 0'
    return f'name = "{title}"\n{dates}{house}\n{extra}\n' + "".join(arenas or [format_arena()])


def read_report(store, directory):
    export_store(store, directory)
    return "".join(page.read_text() for page in (directory / "report").glob("*.html"))


class Course:
    """The state of a server that has just started on `text`."""

    def __init__(self, store, directory, text):
        (directory / "course.toml").write_text(text)
        self.store, self.tournament = store, read_tournament(directory / "course.toml")
        bots = [bot.entry for bot in asyncio.run(load_configured_bots(self.tournament))]
        self.snapshot = prepare_snapshot(self.tournament, store, bots, allows_guests=False)
        startup_checks.save_configuration(self.tournament, self.snapshot, store)
        self.submission_service = SubmissionService(self.tournament, self.snapshot, store, None)

    def upload(self, account, name="bot", role="learner", failure=None, day=-50):
        """Stores an upload and its trial result, as if it had arrived `day` days from now."""
        submissions = Submissions(self.store)
        source = Source(f"{name}.py", "", b"")
        submission_id = submissions.add(self.snapshot.assignment, account, name, source).id
        with self.store.transaction(write=True) as db:
            db.execute(
                "UPDATE submissions SET created = ? WHERE id = ?", (format_day(day), submission_id)
            )
        failures = [json.loads(migrate_reason(failure))] if failure else []
        result = {"passed": not failure, "version": f"v{submission_id}", "role": role}
        submissions.set_trial_result(submission_id, result | {"failures": failures})
        return submissions.find_by_id(submission_id)

    def connect(self, account, name="bot", role="learner"):
        """Returns the name that the bot is ranked under."""
        account = Accounts(self.store, self.snapshot.assignment).get(account)
        name = self.submission_service.resolve_connected_name(account, name, "1", role)
        arenas = frozenset(arena.name for arena in self.tournament.open_arenas)
        self.submission_service.register_connected_bot(
            account, Entry(name, "1", role, arenas=arenas)
        )
        return name

    def create_standings_cache(self):
        participants = Participants(self.store, self.snapshot)
        entries = participants.list_entries(self.store.list_connected(self.snapshot.assignment))
        return StandingsCache(self.store, self.snapshot, entries)

    def list_due_pairings(self, arena):
        standings = self.create_standings_cache().get_standings(arena)
        return list(iter_due_pairings(self.snapshot, standings))

    def play_due_games(self):
        """Every bot enters each arena that it is offered, and plays its due games perfectly."""
        for upload, arenas in Participants(self.store, self.snapshot).unchecked_arenas.items():
            Submissions(self.store).set_arena_support(
                upload.id, {arena.id: True for arena in arenas}
            )
        for arena in self.snapshot.arenas:
            record = play_game(*_PERFECT_BOTS.values(), self.tournament.get_arena(arena.name))
            for pair, _, game_numbers, _ in self.list_due_pairings(arena):
                games = [PackedGame.from_record(number, record) for number in game_numbers]
                self.store.add_games(arena.id, pair, games, arena.final)

    def get_grades(self, *columns):
        submissions = Submissions(self.store).list_all(self.snapshot.assignment)
        participants = Participants(self.store, self.snapshot)
        rows = Grades(
            participants, self.create_standings_cache(), self.snapshot.arenas, submissions
        ).list_rows()
        return {row["account"]: tuple(row[column] for column in columns) for row in rows}
