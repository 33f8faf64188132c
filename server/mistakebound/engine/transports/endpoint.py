"""An endpoint carries requests to a bot, and its replies back. It validates no move."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import count

from mistakebound.bots.client.dispatcher import Message, MessageDispatcher
from mistakebound.bots.loading.factory import BotFactory
from mistakebound.game.arena import Arena
from mistakebound.game.failures import BotFailure
from mistakebound.protocol.messages import MAX_GAMES
from mistakebound.protocol.resignations import create_resignation


@dataclass
class TimeBankUsage:
    """The seconds that a group of lockstep games has drawn from the time bank."""

    pooled_seconds: float = 0
    """For a bot whose time cannot be attributed to single games."""
    game_seconds: dict[int, float] = field(default_factory=dict)
    outage_seconds: float = 0
    """The seconds that were not charged, because the connection was silent."""


class BotEndpoint(ABC):
    """The interface through which the lockstep loop and the search reach a bot."""

    max_games = MAX_GAMES
    """The number of games that the bot can play at once."""
    needs_legal_labels = False
    """Whether label requests should list the legal labels."""
    can_clone = False
    """Whether the bot accepts `state` and `clone` messages."""
    needs_load = False
    """Whether each ordinary game begins with a `load` request."""
    is_sequential = False
    """Whether a batch's games should be played one at a time."""
    is_leaving = False
    """Whether the bot has asked for no more games."""
    restart_count = 0
    """How many times a new process has replaced the bot's previous one."""
    failure: BotFailure | None = None
    """Why the bot will never answer again."""

    def __init__(self) -> None:
        self.game_ids = count(1)

    @abstractmethod
    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        """Sends `starts` and `requests`, charges `bank`, and returns one reply for each request.

        A reply that is late or missing is replaced by a `resign`.
        """

    @abstractmethod
    def send_message(self, message: Message) -> None:
        """Sends a `message` that needs no reply."""

    def get_elapsed_seconds(self) -> float:
        """Returns a reading of the bot's timer, which is constant for a bot without a clock."""
        return 0


class InProcessEndpoint(BotEndpoint):
    """Calls the hooks of bots from `factory` in this process, for games in `arena`."""

    can_clone = True

    def __init__(self, factory: BotFactory, arena: Arena) -> None:
        super().__init__()
        self.factory = factory
        if copies := factory.copies:
            self.needs_load, self.is_sequential = copies.has_slow_import, copies.is_sequential
        self.dispatcher = MessageDispatcher(lambda name: factory, {arena.name: arena.without_data})

    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        return self.dispatcher.dispatch_messages(starts + requests)

    def send_message(self, message: Message) -> None:
        self.dispatcher.dispatch_messages([message])


class FailedEndpoint(BotEndpoint):
    """Stands in for a bot that failed to start, and resigns every game with `failure`."""

    def __init__(self, failure: BotFailure) -> None:
        super().__init__()
        self._failure = failure

    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        return [create_resignation(self._failure)] * len(requests)

    def send_message(self, message: Message) -> None:
        """Discards `message`."""
