"""A whole tournament."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.engine.async_utils import run_blocking
from mistakebound.engine.executors import create_executor
from mistakebound.game import seeds
from mistakebound.leaderboard.ranking.overall import Leaderboard
from mistakebound.leaderboard.ranking.standings import ArenaStandings
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.tournament.config_file import read_tournament
from mistakebound.tournament.configured_bots import (
    load_configured_bots,
    require_both_roles,
    require_outside_bots,
)
from mistakebound.tournament.local_run import (
    LocalTournament,
    PairingFailure,
    ProgressCallback,
    TournamentTotals,
)

from .games import AnyBot
from .inputs import resolve_worker_count
from .outputs import File

__all__ = ["ArenaStandings", "PairingFailure", "TournamentResult", "tournament"]


@dataclass(frozen=True)
class TournamentResult:
    """The standings of a finished tournament."""

    leaderboard: Leaderboard
    seed: int
    totals: TournamentTotals
    report: Path | None
    """The directory of the pages, to which each row's `witness` is relative."""

    def rows(self) -> list[dict[str, Any]]:
        """Returns a row for each bot in each arena."""
        return [
            {"arena": arena.name, "value": arena.exact_value, "role": role, **row.as_json()}
            for arena in self.leaderboard.arenas
            for role, rows in arena.rows.items()
            for row in rows
        ]

    def as_json(self) -> dict[str, Any]:
        """Returns what `tournament --json` prints."""
        totals = self.totals
        return {
            "seed": seeds.seed_to_json(self.seed),
            "games": totals.game_count,
            "rounds": totals.round_count,
            **self.leaderboard.as_json(),
            "forfeits": [failure._asdict() for failure in totals.forfeits],
            "void": [failure._asdict() for failure in totals.void],
        }


def tournament(
    file: File | None = None,
    *,
    bots: Sequence[AnyBot] = (),
    seed: int | str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    data: File | None = None,
    report: File | None = None,
    replays: int = 1000,
    trust: bool = False,
    progress: ProgressCallback = lambda done_count, total_count: None,
) -> TournamentResult:
    """Plays every learner against every adversary, and ranks them.

    Args:
        file: A tournament file; by default, the built-in one.
        bots: Bots to add: house names, paths or classes.
        seed: Makes the result repeatable.
        workers: The number of processes; by default, one for each core.
        cluster: The address of a Dask scheduler, whose workers then play.
        data: A directory that stores the games, so that the same call resumes where it stopped.
        report: A directory that receives the pages.
        replays: The number of games that get a replay in the report.
        trust: Whether bot files run in this process, with no sandbox and no clock.
        progress: Called with the numbers of finished and planned games.
    """
    executor = create_executor(resolve_worker_count(workers, cluster), cluster)
    given_seed = None if seed is None else seeds.parse_seed(seed)
    config = read_tournament(None if file is None else Path(file), trust)
    extra_specs = [parse_bot_spec(bot) for bot in ([bots] if isinstance(bots, str) else bots)]
    if data is not None and config.data_files and not trust:
        require_outside_bots([Path(data)], [*config.entrant_specs, *extra_specs])
    if report_directory := None if report is None else Path(report):
        from mistakebound.leaderboard.site.report import Report, check_report_directory

        check_report_directory(report_directory)

    async def play_tournament() -> TournamentResult:
        configured_bots = await load_configured_bots(config, extra_specs, trust)
        require_both_roles(config.arenas, configured_bots)
        with Store(None if data is None else Path(data)) as store:
            stored_seed = store.get_metadata("seed")
            master_seed = seeds.parse_seed(stored_seed) if given_seed is None else given_seed
            store.set_metadata("seed", hex(master_seed))
            local = LocalTournament(config, configured_bots, master_seed, store, executor, progress)
            local.snapshot.save(store)
            async with executor:
                leaderboard = await local.run()
            if report_directory:
                arenas = {arena.name: arena for arena in config.arenas}
                participants = Participants(store, local.snapshot)
                Report(store, participants, leaderboard, arenas).write(report_directory, replays)
            return TournamentResult(leaderboard, master_seed, local.totals, report_directory)

    return run_blocking(play_tournament)
