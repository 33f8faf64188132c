"""Streams a server's events over HTTP or from its MQTT broker. Each game arrives once, in order."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from mistakebound.common.errors import BadInput
from mistakebound.engine.async_utils import run_blocking
from mistakebound.leaderboard.store.games import FINAL_ID_OFFSET

from .credentials import get_credentials
from .http_client import ApiClient, ServerUnreachableError

if TYPE_CHECKING:
    from mistakebound.server.mqtt.broker import Broker

ServerEvent = tuple[Literal["standings", "game", "status"], Any]
"""A type and its payload. The payload of a status is a message, or "" if there is no problem."""
EventStream = AsyncIterator[ServerEvent]

_RESEND_TIMEOUT_SECONDS = 2


def follow_server(
    url: str | None, mqtt: str | None, consume: Callable[[EventStream], Coroutine[Any, Any, None]]
) -> None:
    """Runs `consume` on the events from the broker `mqtt`, or else from the server at `url`."""
    if mqtt:
        from mistakebound.server.mqtt.broker import Broker

        events = stream_mqtt_events(Broker(mqtt))
    else:
        events = stream_http_events(ApiClient(get_credentials(url)[0]))
    run_blocking(lambda: consume(_drop_repeats(events)), asyncio.SelectorEventLoop)


async def _drop_repeats(events: EventStream) -> EventStream:
    latest: dict[str, Any] = {"status": ""}
    async for event_type, payload in events:
        if latest.get(event_type) != payload:
            latest[event_type] = payload
            yield event_type, payload


async def stream_http_events(client: ApiClient) -> EventStream:
    """Polls the server of `client` every second."""

    async def fetch_games(is_final: int, **query: Any) -> Any:
        end_id = FINAL_ID_OFFSET * (is_final + 1)
        return await asyncio.to_thread(client.request, "games", before=end_id, **query)

    last_ids = [0, FINAL_ID_OFFSET]
    for is_final in (0, 1):
        for game in (await fetch_games(is_final, limit=1))["games"]:
            last_ids[is_final] = max(last_ids[is_final], game["id"])
    while True:
        try:
            pages = [await fetch_games(i, after=last_ids[i], limit=1000) for i in (0, 1)]
            standings = await asyncio.to_thread(client.request, "standings")
        except ServerUnreachableError:
            yield "status", "The server is unreachable; trying again."
            await asyncio.sleep(1)
            continue
        yield "status", ""
        for event in _filter_new_games(last_ids, (g for page in pages for g in page["games"])):
            yield event
        yield "standings", standings
        await asyncio.sleep(0 if any(page["next"] for page in pages) else 1)


def _filter_new_games(last_ids: list[int], games: Iterable[Any]) -> Iterator[ServerEvent]:
    """Updates `last_ids`, which holds the latest id of the open games and of the final ones."""
    for game in games:
        if game["id"] > last_ids[is_final := game["id"] > FINAL_ID_OFFSET]:
            last_ids[is_final] = game["id"]
            yield "game", game


async def stream_mqtt_events(broker: "Broker") -> EventStream:
    """Subscribes to `broker`, and reconnects whenever the connection is lost."""
    import aiomqtt

    from mistakebound.server.mqtt.fragments import Reassembler

    tracker, reassembler, has_connected = _MqttGapTracker(), Reassembler(), False
    topics = ["status", "standings", "games/+", f"resent/{tracker.reply_id}"]
    topics += [f"fragments/+/{name}" for name in topics]
    while True:
        try:
            async with broker.create_client() as client:
                await client.subscribe([(broker.get_topic(name), 1) for name in topics])
                has_connected = True
                while True:
                    with suppress(TimeoutError, ValueError, LookupError, TypeError):
                        message = await asyncio.wait_for(anext(client.messages), 1)
                        topic = message.topic.value.removeprefix(broker.get_topic(""))
                        if complete := reassembler.add_message(topic, json.loads(message.payload)):
                            for event in tracker.handle_message(*complete):
                                yield event
                    for request in tracker.create_resend_requests():
                        await client.publish(broker.get_topic("resend"), json.dumps(request), qos=1)
        except aiomqtt.MqttError as error:
            if not has_connected:
                raise BadInput(f"cannot follow {broker}: {error}") from None
            yield "status", "The broker is unreachable; trying again."
            await asyncio.sleep(0.5)


class _MqttGapTracker:
    """Detects a gap in the games' ids, and requests the missing games.

    Each list has one item for the open games and one for the final games.
    """

    def __init__(self) -> None:
        self.reply_id = secrets.token_hex(8)
        self._last_ids: list[int] = []
        self._published_ids, self._request_times = [0, 0], [0.0, 0.0]

    def handle_message(self, topic: str, payload: Any) -> Iterator[ServerEvent]:
        match topic.partition("/")[0]:
            case "standings":
                yield "standings", payload
            case "status":
                yield "status", "" if payload["online"] else "The server is offline."
                if payload["online"]:
                    self._last_ids = self._last_ids or [*payload["last"]]
                    self._published_ids = payload["last"]
            case "games" if self._last_ids:
                is_final = payload["id"] > FINAL_ID_OFFSET
                self._published_ids[is_final] = max(self._published_ids[is_final], payload["id"])
                if payload["id"] == self._last_ids[is_final] + 1:
                    yield from _filter_new_games(self._last_ids, [payload])
            case "resent" if payload["games"]:
                self._request_times[payload["after"] >= FINAL_ID_OFFSET] = 0
                yield from _filter_new_games(self._last_ids, payload["games"])

    def create_resend_requests(self) -> Iterator[dict[str, Any]]:
        for index, last_id in enumerate(self._last_ids):
            is_due = monotonic() > self._request_times[index] + _RESEND_TIMEOUT_SECONDS
            if last_id < self._published_ids[index] and is_due:
                self._request_times[index] = monotonic()
                yield {"after": last_id, "reply": self.reply_id}
