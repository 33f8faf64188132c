"""Plays games between two endpoints in lockstep, so that one frame carries a move of every game."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mistakebound.bots.client.dispatcher import Message
from mistakebound.common.errors import IllegalMove
from mistakebound.game.arena import Arena
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.record import Participant, Record
from mistakebound.game.referee import LABEL, PICK, PREDICT, PROPOSE, ROLE_BY_MOVE_TYPE, Referee
from mistakebound.game.rules import ROLES, Role
from mistakebound.protocol.resignations import parse_resignation

from .live_updates import LiveUpdateEmitter
from .transports.endpoint import BotEndpoint, TimeBankUsage


class VoidGame(NamedTuple):
    """A game without a score, because the server or a house bot failed. Nobody forfeits it."""

    reason: str


@dataclass
class LockstepRunner:
    """Plays games in `arena` between `endpoints`. A forfeit by a role in `house` voids its game."""

    arena: Arena
    endpoints: dict[Role, BotEndpoint]
    house: set[Role]
    shares_event_loop: bool = False
    """If true, expensive checks run in a thread."""
    live_emitter: LiveUpdateEmitter | None = None

    async def play_games(
        self,
        participants: Sequence[tuple[Participant, Participant]],
        max_rounds: int | None = None,
        is_provisional: Callable[[Record], bool] = lambda record: False,
    ) -> list[Record | VoidGame]:
        """Plays one game for each learner and adversary in `participants`.

        `max_rounds` stops each game early, which only unscored games may do. The bots receive no
        score for a record that `is_provisional`, or for games that an exception ends.
        """
        games = [_WireGame(self.arena, self.endpoints, pair) for pair in participants]
        scored_records: dict[_WireGame, Record] = {}
        try:
            await self._play_moves(games, max_rounds)
            if self.shares_event_loop and not self.arena.rules.realizable:
                results = await asyncio.to_thread(self._create_results, games)
            else:
                results = self._create_results(games)
            for game, result in zip(games, results, strict=True):
                if isinstance(result, Record) and not is_provisional(result):
                    scored_records[game] = result
        finally:
            for game in games:
                for role in game.started_roles | game.loaded_roles:
                    end = game.create_end(role, scored_records.get(game))
                    self.endpoints[role].send_message(end)
        return results

    async def _play_moves(self, games: list["_WireGame"], max_rounds: int | None) -> None:
        for role, endpoint in self.endpoints.items():
            if endpoint.needs_load:  # A bot that fails to load resigns at its first move.
                requests = [game.create_load_request(role) for game in games]
                await endpoint.send_requests([], requests, TimeBankUsage())
        banks = {role: TimeBankUsage() for role in ROLES}
        uses_thread = self.shares_event_loop and not self.arena.is_fast
        while games := [game for game in games if game.referee.next_move]:
            for game in games if max_rounds else ():
                if len(game.referee.labels) == max_rounds:
                    game.referee.stop()
            for role, endpoint in self.endpoints.items():
                due = [game for game in games if ROLE_BY_MOVE_TYPE[game.referee.next_move] is role]
                if not due:
                    continue
                if self.live_emitter:
                    self.live_emitter.poll_game(due[0].referee)
                starts = [game.create_start(role) for game in due if role not in game.started_roles]
                requests = [game.create_request(role) for game in due]
                replies = await endpoint.send_requests(starts, requests, banks[role])
                if uses_thread:
                    await asyncio.to_thread(_apply_replies, due, replies)
                else:
                    _apply_replies(due, replies)

    def _create_results(self, games: list["_WireGame"]) -> list[Record | VoidGame]:
        records = (game.referee.create_record(*game.participants.values()) for game in games)
        return [void_if_house_failed(record, self.house) for record in records]


def _apply_replies(games: list["_WireGame"], replies: list[Message]) -> None:
    for game, reply in zip(games, replies, strict=True):
        try:
            game.apply_reply(reply)
        except IllegalMove as error:
            game.referee.forfeit(BotFailure(FailureKind.ILLEGAL_MOVE, str(error)))


def create_void_end(game_id: int) -> Message:
    """Returns the `end` message, with no score, for game `game_id`."""
    return {"type": "end", "game": game_id, "loss": 0, "regret": 0, "score": None, "forfeit": None}


def void_if_house_failed(record: Record, house: set[Role]) -> Record | VoidGame:
    """Returns `record`, or a void game if a role in `house` forfeited it."""
    forfeit = record.outcome.forfeit
    if forfeit and forfeit.by in house:
        return VoidGame(f"the house's {getattr(record, forfeit.by).name} failed: {forfeit.reason}")
    return record


class _WireGame:
    """Translates between one referee and wire messages."""

    def __init__(
        self, arena: Arena, endpoints: dict[Role, BotEndpoint], participants: Sequence[Participant]
    ) -> None:
        self.referee = Referee(arena)
        self.participants = dict(zip(ROLES, participants, strict=True))
        self.loaded_roles, self.started_roles = set[Role](), set[Role]()
        self._ids = {role: next(endpoint.game_ids) for role, endpoint in endpoints.items()}
        self._has_open_predictions = arena.rules.has_open_predictions
        self._needs_legal_labels = endpoints["adversary"].needs_legal_labels
        self._legal_labels: tuple[int, ...] = ()

    def create_load_request(self, role: Role) -> Message:
        self.loaded_roles.add(role)
        bot, request = self.participants[role], {"type": "load", "game": self._ids[role]}
        return request | {"round": 0, "bot": bot.name, "seed": f"{bot.seed:032x}"}

    def create_start(self, role: Role) -> Message:
        self.started_roles.add(role)
        bot, referee = self.participants[role], self.referee
        start = {"type": "start", "game": self._ids[role], "arena": referee.arena.name}
        announced = {"announced": referee.announced} if referee.announced else {}
        return start | {"bot": bot.name, "seed": f"{bot.seed:032x}"} | announced

    def create_request(self, role: Role) -> Message:
        referee = self.referee
        move_type, round_count = referee.next_move, len(referee.labels)
        request: Message = {"type": move_type, "game": self._ids[role], "round": round_count + 1}
        if move_type is LABEL:
            request["x"] = referee.points[-1]
            request["p"] = referee.predictions[-1] if self._has_open_predictions else None
            if self._needs_legal_labels:
                request["legal"] = self._legal_labels
        elif move_type is PREDICT:
            request["x"] = referee.points[-1]
            if round_count:
                request["last_y"] = referee.labels[-1]
        elif round_count and move_type is PROPOSE:
            request["last_x"], request["last_y"] = referee.points[-1], referee.labels[-1]
        elif round_count:
            request["last_p"] = referee.predictions[-1]
        return request

    def apply_reply(self, reply: Message) -> None:
        referee, reply_type = self.referee, reply["type"]
        if reply_type == PREDICT:
            referee.predict(reply["p"])
        elif reply_type == LABEL:
            referee.label(reply["y"])
            if "next" in reply and referee.next_move is PICK:
                self._apply_pick(reply["next"])
        elif reply_type == PICK:
            self._apply_pick(reply["x"])
            if "y" in reply and referee.next_move is LABEL:
                referee.label(reply["y"])
        elif reply_type == PROPOSE:
            referee.propose(reply["hypothesis"])
        elif reply_type == "announce":
            referee.announce(reply["points"])
        else:
            referee.forfeit(parse_resignation(reply))

    def _apply_pick(self, x: Any) -> None:
        self.referee.pick(x)
        if self._needs_legal_labels:
            self._legal_labels = self.referee.get_legal_labels()

    def create_end(self, role: Role, record: Record | None) -> Message:
        if record is None:
            return create_void_end(self._ids[role])
        end: Message = {"type": "end", "game": self._ids[role], **record.outcome.as_json()}
        moves, forfeit = record.moves, record.outcome.forfeit
        if forfeit and forfeit.by != role:
            end["forfeit"] = forfeit.redact(len(moves.labels)).as_json()
        if moves.labels:
            end["last_x"], end["last_p"] = moves.points[-1], moves.predictions[-1]
            end["last_y"] = moves.labels[-1]
        return end
