"""Publishes a server's status, standings and games to an MQTT broker.

Games are read back from the store, so none waits for the broker or is lost while it is down.
"""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

import aiomqtt
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json, to_json

from mistakebound.engine.async_utils import gather_or_cancel
from mistakebound.leaderboard.store.database import StoreError
from mistakebound.leaderboard.store.games import FINAL_ID_OFFSET
from mistakebound.leaderboard.tournaments.public_views import list_public_games

from ..tournament_state import TournamentState
from .broker import Broker
from .fragments import get_fragment_topic, split_message

_OFFLINE_STATUS = to_json({"online": False})
_MAX_GAMES_IN_FLIGHT, _MAX_RESENT_GAMES = 100, 1000
_PACKET_HEADER_BYTES = 16
_GRACE_SECONDS = 3
"""After an outage: how long subscribers get to reconnect, and how much is published again."""
_logger = logging.getLogger("mistakebound")


class _ResendRequest(BaseModel):
    after: Annotated[int, Field(ge=0, lt=2 * FINAL_ID_OFFSET)]
    reply: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class MqttPublisher:
    """Publishes `state` to `broker`, and stores its cursor so that a restart resumes there."""

    def __init__(self, state: TournamentState, broker: Broker) -> None:
        self._state, self._store, self._broker = state, state.store, broker
        self._cursor_key = f"published to {broker}"
        if (cursor_text := self._store.get_metadata(self._cursor_key)) is None:
            is_released = len(state.participants.public_arenas) > len(state.tournament.open_arenas)
            last_final_id = self._store.get_last_game_id(True) if is_released else FINAL_ID_OFFSET
            cursor_text = str([self._store.get_last_game_id(), last_final_id])
            self._store.set_metadata(self._cursor_key, cursor_text)
        self._cursor: list[int] = from_json(cursor_text)
        """The ids of the last open game and the last final game that were published."""
        self._saved_cursor, self._max_packet_bytes = self._cursor, 0
        self._fragments_key = f"fragments retained at {broker}"
        self._retained_fragment_count = int(self._store.get_metadata(self._fragments_key) or 0)

    async def run(self) -> None:
        """Publishes until cancelled, and reconnects after any failure."""
        will = aiomqtt.Will(self._broker.get_topic("status"), _OFFLINE_STATUS, qos=1, retain=True)
        has_failed = False
        while True:
            try:
                async with self._broker.create_client(will) as client:
                    if has_failed:
                        _logger.warning("reconnected to the broker at %s", self._broker)
                    delay_seconds, has_failed = _GRACE_SECONDS if has_failed else 0, False
                    await self._serve_connection(client, delay_seconds)
            except (aiomqtt.MqttError, StoreError) as error:
                if not has_failed:
                    _logger.error("cannot publish to %s (%s); trying again", self._broker, error)
                has_failed, self._cursor = True, self._saved_cursor
            await asyncio.sleep(0.5)

    async def _serve_connection(self, client: aiomqtt.Client, delay_seconds: float) -> None:
        self._max_packet_bytes = await self._broker.fetch_max_packet_bytes()
        await client.subscribe(self._broker.get_topic("resend"), qos=1)
        try:
            publishers = self._publish_standings(client), self._publish_games(client, delay_seconds)
            await gather_or_cancel([*publishers, self._answer_resend_requests(client)])
        except asyncio.CancelledError:  # A broker sends no will after a clean disconnect.
            with suppress(aiomqtt.MqttError, StoreError):
                topic = self._broker.get_topic("status")
                await client.publish(topic, _OFFLINE_STATUS, qos=1, retain=True, timeout=1)
                self._store.set_metadata(self._cursor_key, str(self._cursor))
            raise

    async def _publish_standings(self, client: aiomqtt.Client) -> None:
        published: dict[str, bytes] = {}
        revision = None
        while True:
            start_time = time.monotonic()
            payloads = {"status": to_json({"online": True, "last": self._cursor})}
            if revision != (revision := self._state.revision):
                payloads["standings"] = to_json(self._state.get_public_leaderboard().as_json())
            elapsed_seconds = time.monotonic() - start_time
            for topic, payload in payloads.items():
                if published.get(topic) != payload:
                    fragment_count = await self._publish(client, topic, payload, retain=True)
                    if topic == "standings":
                        await self._delete_stale_fragments(client, fragment_count)
                    published[topic] = payload
            await asyncio.sleep(max(0.5, 20 * elapsed_seconds))

    async def _publish_games(self, client: aiomqtt.Client, delay_seconds: float) -> None:
        await asyncio.sleep(delay_seconds)
        history = deque([(time.monotonic(), self._cursor)])  # One cursor for each second.
        while True:
            last_open_id, last_final_id = self._cursor
            games = await self._read_games(last_open_id) or await self._read_games(last_final_id)
            messages = [(f"games/{quote(game['arena'], safe='')}", to_json(game)) for game in games]
            await gather_or_cancel(
                client.publish(self._broker.get_topic(topic), payload, qos=1)
                for message in messages
                for topic, payload in self._split_payload(*message)
            )
            if games:
                is_final = (last_id := games[-1]["id"]) > FINAL_ID_OFFSET
                self._cursor = [last_open_id, last_id] if is_final else [last_id, last_final_id]
            if time.monotonic() > history[-1][0] + 1:
                history.append((time.monotonic(), self._cursor))
            if len(history) > _GRACE_SECONDS and self._saved_cursor != (
                old := history.popleft()[1]
            ):
                await asyncio.to_thread(self._store.set_metadata, self._cursor_key, str(old))
                self._saved_cursor = old
            await asyncio.sleep(0.01 if games else 0.2)

    async def _answer_resend_requests(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            with suppress(ValidationError):
                request = _ResendRequest.model_validate_json(message.payload)
                games = await self._read_games(request.after, _MAX_RESENT_GAMES)
                topic, has_more = f"resent/{request.reply}", len(games) == _MAX_RESENT_GAMES
                while True:
                    payload = to_json({"after": request.after, "games": games, "more": has_more})
                    if len(games) <= 1 or len(payload) <= self._get_max_payload_bytes(topic):
                        break
                    games, has_more = games[: len(games) // 2], True
                await self._publish(client, topic, payload)
                await asyncio.sleep(0.1)

    def _get_max_payload_bytes(self, topic: str) -> int:
        topic_bytes = len(self._broker.get_topic(topic).encode())
        return self._max_packet_bytes - _PACKET_HEADER_BYTES - topic_bytes

    def _split_payload(self, topic: str, payload: bytes) -> list[tuple[str, bytes]]:
        """Returns the messages that carry `payload` within the broker's packet size."""
        fragments, header = split_message(payload, self._get_max_payload_bytes(topic))
        messages = [(get_fragment_topic(topic, i), part) for i, part in enumerate(fragments)]
        return [*messages, (topic, header)]

    async def _publish(
        self, client: aiomqtt.Client, topic: str, payload: bytes, retain: bool = False
    ) -> int:
        """Returns the number of fragments."""
        messages = self._split_payload(topic, payload)
        for name, content in messages:
            await client.publish(self._broker.get_topic(name), content, qos=1, retain=retain)
        return len(messages) - 1

    async def _delete_stale_fragments(self, client: aiomqtt.Client, count: int) -> None:
        """Deletes the fragments from index `count` on, which earlier, longer standings left."""
        for index in range(count, self._retained_fragment_count):
            topic = self._broker.get_topic(get_fragment_topic("standings", index))
            await client.publish(topic, b"", qos=1, retain=True)
        if count != self._retained_fragment_count:
            await asyncio.to_thread(self._store.set_metadata, self._fragments_key, str(count))
            self._retained_fragment_count = count

    async def _read_games(self, after: int, limit: int = _MAX_GAMES_IN_FLIGHT) -> list[Any]:
        """Returns the public games that follow the id `after`, within its range: open or final."""
        before = FINAL_ID_OFFSET * (after // FINAL_ID_OFFSET + 1)
        query = list_public_games, self._store, self._state.participants
        return await asyncio.to_thread(*query, after=after, before=before, limit=limit)
