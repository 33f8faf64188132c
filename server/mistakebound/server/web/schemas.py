"""The return types of the JSON routes, from which the OpenAPI description is generated.

The types that the leaderboard package returns are defined beside the code that builds them.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from fastapi import Path, Query
from pydantic import RootModel
from typing_extensions import TypedDict

from mistakebound.game.rules import Clock, Role
from mistakebound.leaderboard.json_types import BoundsJson, OutcomeJson, RulesJson
from mistakebound.leaderboard.ranking.overall import LeaderboardJson
from mistakebound.leaderboard.site.data_replays import DataReplayJson
from mistakebound.leaderboard.site.replays import LiveReplayJson, ReplayJson
from mistakebound.leaderboard.store.games import GameSummaryJson
from mistakebound.leaderboard.store.submissions import BotLogJson, SubmissionJson
from mistakebound.protocol.messages import ArenaInfo, WirePoint
from mistakebound.tournament.config_file import Limits
from mistakebound.tournament.trials import TrialResultJson

QueryId = Annotated[int, Query(ge=0, lt=2**62)]
PathId = Annotated[int, Path(ge=0, lt=2**62)]
PageLimit = Annotated[int, Query(ge=1, le=1000)]


class ErrorResponse(TypedDict):
    """Why a request failed."""

    error: str


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {"4XX": {"model": ErrorResponse}}


class OpenArenaJson(ArenaInfo):
    """An open arena, with the names of its house bots by role."""

    house: dict[Role, list[str]]


class OpenDataArenaJson(OpenArenaJson):
    """An open data arena, with the description of its data."""

    data: dict[str, Any]


class TournamentResponse(TypedDict):
    """The tournament's settings. `no_uploads` is the reason, if uploads are disabled.

    `arenas` leaves out the `data_arenas`, whose rules an older client cannot parse.
    """

    name: str
    opens: datetime | None
    closes: datetime | None
    signup: Literal["closed", "open"]
    guests: bool
    no_uploads: str | None
    house_code: bool
    repetitions: int
    best_response_steps: int
    best_response_seconds: float
    python: str
    clock: Clock
    limits: Limits
    arenas: list[OpenArenaJson]
    data_arenas: list[OpenDataArenaJson]


class HealthResponse(TypedDict):
    """`workers` is false while no worker can play games."""

    ok: bool
    workers: bool


class StandingsResponse(LeaderboardJson):
    """A page of the standings. `next` is the offset of the next page."""

    next: int | None


class PairingJson(TypedDict):
    """The mean score of a pairing, and the margin of its 95% confidence interval."""

    learner: str
    adversary: str
    games: int
    mean: float
    margin: float | None


class PairingListResponse(TypedDict):
    """A page of pairings. `next` is the offset of the next page."""

    pairings: list[PairingJson]
    next: int | None


class GameListResponse(TypedDict):
    """A page of games. `next` is the `before` or `after` of the next page."""

    games: list[GameSummaryJson]
    next: int | None


class ParticipantJson(TypedDict):
    """A bot in one game, with its seed in hexadecimal."""

    name: str
    version: str
    seed: str


class RoundJson(TypedDict):
    """A round's point, prediction and label. Only proper games have a `hypothesis`."""

    x: WirePoint
    p: float
    y: float
    hypothesis: NotRequired[Any]
    learner_slip: float | None
    adversary_slip: float | None


class GameResponse(OutcomeJson, BoundsJson):
    """A game's record, with its value and its slips."""

    id: int
    arena: str
    rules: RulesJson
    learner: ParticipantJson
    adversary: ParticipantJson
    announced: list[WirePoint] | None
    rounds: list[RoundJson]


class ReplayResponse(ReplayJson):
    """The replay of a stored game."""

    id: int


class DataReplayResponse(DataReplayJson):
    """The replay of a stored game in a data arena."""

    id: int


class AnyReplayResponse(RootModel[ReplayResponse | DataReplayResponse]):
    """The replay of a stored game. It has the second form if its rules have `dataset`."""


class LiveGameJson(TypedDict):
    """A game in progress. The name of a connected bot's opponent is null."""

    key: str
    arena: str
    learner: str | None
    adversary: str | None


class LiveGameListResponse(TypedDict):
    """Up to 50 games in progress."""

    live: list[LiveGameJson]


class LiveGameResponse(TypedDict):
    """`game` is null once the game has ended."""

    game: LiveReplayJson | None


class NewAccountResponse(TypedDict):
    """A new account and its token."""

    account: str
    token: str


class AccountResponse(TypedDict):
    """The caller's account. `closes` is its deadline."""

    account: str
    alias: str | None
    organiser: bool
    closes: datetime | None


class SubmissionResponse(SubmissionJson):
    """An upload. `bot` is its full name, and `shown` its public name."""

    bot: str
    shown: str


class SubmissionListResponse(TypedDict):
    """A page of uploads. `next` is the `before` of the next page."""

    submissions: list[SubmissionResponse]
    next: int | None


class SubmissionDetailResponse(SubmissionResponse):
    """An upload with its logs, and its trial once that has run."""

    trial: TrialResultJson | None
    logs: list[BotLogJson]
