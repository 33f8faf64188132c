"""The wire protocol: the same JSON over a websocket and over a child's pipes.

Messages are typed dictionaries that pydantic validates, since a round handles four of them and a
dictionary costs a fraction of a model instance.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Final, Literal, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, WithJsonSchema
from pydantic_core import from_json
from typing_extensions import TypedDict

from mistakebound.common.errors import MistakeboundError
from mistakebound.game.failures import MAX_NAME_LENGTH
from mistakebound.game.rules import Clock, Role, Rules

VERSION: Final = 1
MAX_GAMES = 1024
MAX_MESSAGES_PER_FRAME = 4 * MAX_GAMES
MAX_REPLY_DELAY_SECONDS = 0.05
"""How long a bot with `prompt` may buffer a finished reply while it starts other moves."""

# Moves are validated by the referee, so that an invalid move is a forfeit, not a parse error.
Number = Annotated[Any, WithJsonSchema({"type": "number"})]
_COORDINATE = {"type": ["number", "null"]}  # Null is a sleeping expert's advice, in a dataset.
_POINT = {"anyOf": [{"type": "integer"}, {"type": "array", "items": _COORDINATE}]}
WirePoint = Annotated[Any, WithJsonSchema(_POINT)]
WirePoints = Annotated[Any, WithJsonSchema({"type": "array", "items": _POINT})]
Name = Annotated[str, Field(pattern=r"^[\w][\w .:=,+-]*$", max_length=64)]


class Hello(TypedDict):
    """A bot's first message."""

    type: Literal["hello"]
    protocol: int
    token: NotRequired[str | None]
    name: Name
    version: Name
    role: Role
    arenas: NotRequired[list[str] | Literal["all", "ask"]]
    games: NotRequired[Annotated[int, Field(ge=1, le=MAX_GAMES)]]
    prompt: NotRequired[bool]
    tables: NotRequired[bool]
    legal: NotRequired[bool]
    clone: NotRequired[bool]
    load: NotRequired[bool]
    extensions: NotRequired[list[str]]
    session: NotRequired[str]
    practice: NotRequired[Name]
    by_hand: NotRequired[bool]


class Enter(TypedDict):
    """The arenas that a bot chose after a hello with `"arenas": "ask"`."""

    type: Literal["enter"]
    arenas: list[str]


class TableInfo(TypedDict):
    """A class written out: character j of row i is the label of hypothesis i for point j."""

    points: list[WirePoint]
    hypotheses: list[Any]
    rows: list[str]
    weights: bool


class ArenaInfo(TypedDict):
    name: str
    rules: Rules
    digest: str | None
    table: TableInfo | None


class Welcome(TypedDict):
    """The server's answer to a hello. `withheld` maps an arena to the extensions that it lacks."""

    type: Literal["welcome"]
    name: str
    session: str
    max_frame: int
    clock: Clock
    arenas: list[ArenaInfo]
    withheld: NotRequired[dict[str, list[str]]]


class Start(TypedDict):
    """Comes just before a game's first request, and needs no reply."""

    type: Literal["start"]
    game: int
    arena: str
    bot: str
    seed: str
    announced: NotRequired[WirePoints]


class Clone(TypedDict):
    """Makes `game` a copy of `source`, replacing any game with that id. It needs no reply."""

    type: Literal["clone"]
    game: int
    source: int


class Move(TypedDict):
    """A reply repeats the type, game and round of its request."""

    game: int
    round: int


class Previous(TypedDict, total=False):
    """The moves of the previous round that the bot has not received yet."""

    last_x: WirePoint
    last_p: Number
    last_y: Number


class LoadRequest(Move):
    """Precedes a game's `start`. Its time limit is the clock's `startup` seconds."""

    type: Literal["load"]
    bot: str
    seed: str


class AnnounceRequest(Move):
    type: Literal["announce"]


class ProposeRequest(Move, Previous):
    type: Literal["propose"]


class PickRequest(Move, Previous):
    type: Literal["pick"]


class PredictRequest(Move, Previous):
    type: Literal["predict"]
    x: WirePoint


class LabelRequest(Move):
    type: Literal["label"]
    x: WirePoint
    p: Number | None
    legal: NotRequired[list[int]]


class StateRequest(Move, Previous):
    """Suspends a game, so that it can be the source of clones."""

    type: Literal["state"]


class ForfeitInfo(TypedDict):
    by: Role
    reason: str


class End(Previous):
    """A game is over. A game that the server voided has a null score."""

    type: Literal["end"]
    game: int
    loss: float
    regret: float
    score: float | None
    forfeit: ForfeitInfo | None


class Review(TypedDict):
    """A practice game's record with its slips; null if it was void."""

    type: Literal["review"]
    record: dict[str, Any] | None
    last: bool
    replay: NotRequired[dict[str, Any]]


ErrorCode = Literal[
    "malformed", "too_large", "out_of_turn", "protocol", "name", "arena", "token", "limit", "closed"
]


class Error(TypedDict):
    """A message was rejected. Before `welcome`, the server then closes the connection."""

    type: Literal["error"]
    code: ErrorCode
    message: str


class Goodbye(TypedDict):
    """Answers `leave` once the bot's games are over, with the counts of its session."""

    type: Literal["goodbye"]
    games: int
    forfeits: int


class Leave(TypedDict):
    """Asks for no batches beyond those in progress and those that must be replayed."""

    type: Literal["leave"]


class LoadReply(Move):
    type: Literal["load"]


class AnnounceReply(Move):
    type: Literal["announce"]
    points: WirePoints


class ProposeReply(Move):
    type: Literal["propose"]
    hypothesis: Any


class PickReply(Move):
    """Where predictions are hidden, `y` saves the label request."""

    type: Literal["pick"]
    x: WirePoint
    y: NotRequired[Number]


class PredictReply(Move):
    type: Literal["predict"]
    p: Number


class LabelReply(Move):
    """Where predictions are open, `next` saves the next round's pick request."""

    type: Literal["label"]
    y: Number
    next: NotRequired[WirePoint]


class StateReply(Move):
    """Two games with equal `state` behave alike. It is null if the game cannot be cloned."""

    type: Literal["state"]
    state: Annotated[str, Field(max_length=64)] | None
    size: NotRequired[Annotated[int, Field(ge=0)]]
    reads: NotRequired[Annotated[list[Annotated[str, Field(max_length=64)]], Field(max_length=16)]]


class Resign(Move):
    """Forfeits a game, in place of a move, and gives the reason."""

    type: Literal["resign"]
    reason: Annotated[str, Field(max_length=1000)]
    kind: NotRequired[Literal["crash", "illegal_move"]]
    error_type: NotRequired[Annotated[str, Field(max_length=MAX_NAME_LENGTH)]]
    missing_module: NotRequired[Annotated[str, Field(max_length=MAX_NAME_LENGTH)]]


Request = (
    AnnounceRequest | ProposeRequest | PickRequest | PredictRequest | LabelRequest | StateRequest
)
Reply = AnnounceReply | ProposeReply | PickReply | PredictReply | LabelReply | StateReply | Resign
FromServer = Annotated[
    Welcome | LoadRequest | Start | Clone | Request | End | Review | Goodbye | Error,
    Field(discriminator="type"),
]
FromBot = Annotated[Hello | Enter | LoadReply | Reply | Leave, Field(discriminator="type")]


class RequestRejectedError(MistakeboundError):
    """A bot's message was rejected. `error` is the reply, with the given `code` and `message`."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.error: Error = {"type": "error", "code": code, "message": message}


@cache
def _get_frame_adapter() -> TypeAdapter[list[Any]]:
    frames = Annotated[list[FromBot], Field(max_length=MAX_MESSAGES_PER_FRAME, fail_fast=True)]
    return TypeAdapter(frames, config=ConfigDict(strict=True))


def parse_frame(frame: str | bytes) -> list[Any]:
    """Parses a bot's `frame`, with a RequestRejectedError in place of each malformed message."""
    try:
        parsed = from_json(frame)
    except ValueError as error:
        return [RequestRejectedError("malformed", f"the frame is not JSON: {error}")]
    items = parsed if isinstance(parsed, list) else [parsed]
    if len(items) > MAX_MESSAGES_PER_FRAME:
        message = f"a frame holds at most {MAX_MESSAGES_PER_FRAME} messages"
        return [RequestRejectedError("too_large", message)]
    try:
        return _get_frame_adapter().validate_python(items)
    except ValidationError:
        return list(_validate_individually(items))


def _validate_individually(items: list[Any]) -> Iterator[Any]:
    for item in items:
        try:
            yield from _get_frame_adapter().validate_python([item])
        except ValidationError as error:
            details = error.errors()[0]
            location = ".".join(map(str, details["loc"][1:3])) or "message"
            yield RequestRejectedError("malformed", f"{location}: {details['msg']}"[:300])


def schema() -> dict[str, Any]:
    """Returns the JSON Schema of every message: the content of docs/protocol.schema.json."""
    types: dict[str, Any] = {"FromBot": FromBot, "FromServer": FromServer}
    inputs: list[Any] = [(name, "validation", TypeAdapter(union)) for name, union in types.items()]
    unions, shared = TypeAdapter.json_schemas(inputs)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"mistakebound protocol {VERSION}",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name, _ in unions],
        "$defs": {name: union for (name, _), union in unions.items()} | shared["$defs"],
    }
