"""Distinguishes a silent connection from a slow bot, by websocket pings.

A ping follows the request on the same stream. So its pong proves that the request has arrived, and
that no reply is delayed on the return path.
"""

from mistakebound.game.rules import Clock

from ..channels import Channel

MAX_OUTAGES_PER_GAME = 3
"""A game's uncharged outages total at most this many times the clock's `reconnect`."""
_MAX_LATENCY_SECONDS = 0.25
_MAX_PING_INTERVAL_SECONDS = 1


class OutageMeter:
    """Measures how long a ping goes unanswered, up to the `reconnect` of `clock`."""

    def __init__(self, clock: Clock) -> None:
        self._max_outage_seconds = clock.reconnect
        self._ping_interval = min(clock.move / 4, _MAX_PING_INTERVAL_SECONDS)
        self._contact_time = self._measured_until = 0.0
        self._silence_start: float | None = None

    @property
    def is_silent(self) -> bool:
        return self._silence_start is not None

    def record_activity(self, now: float) -> None:
        """Records that a message arrived or a wait began at `now`. Neither answers a ping."""
        self._contact_time = now
        if self._silence_start is not None:
            self._silence_start = now

    def record_contact(self, now: float) -> None:
        """Records a pong or a new connection at `now`."""
        self._contact_time, self._silence_start = now, None

    def measure_outage(self, now: float, channel: Channel | None) -> float | None:
        """Returns the seconds of outage from the last call to `now`, and pings `channel` if due.

        Returns None while a ping may still be answered.
        """
        if self._silence_start is None:
            is_ping_due = now >= self._contact_time + self._ping_interval
            if channel and not (is_ping_due and channel.send_ping()):
                return 0
            self._silence_start = now
        start = self._silence_start
        if now < start + _MAX_LATENCY_SECONDS:
            return None
        end = min(now, start + self._max_outage_seconds)
        seconds, self._measured_until = end - max(start, self._measured_until), end
        return max(seconds, 0)
