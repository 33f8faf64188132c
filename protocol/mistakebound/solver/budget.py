"""Limits on the work of a search."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from mistakebound.common.errors import MistakeboundError

MAX_BYTES = 2**30
HOUSE_STEPS, HOUSE_BYTES = 2 * 10**6, 2**27
"""The limits of one query by a house bot, or by a tournament that computes an arena's value."""

_CLOCK_CHECK_STEPS = 10_000


class OutOfReach(MistakeboundError):
    """The budget is exhausted, or the problem exceeds a size limit."""


class Budget:
    """A limit of `steps` and `seconds`, with an `on_progress` callback for status messages.

    A step is about a microsecond. With no limit on seconds, results do not depend on the machine.
    """

    def __init__(
        self,
        steps: float = math.inf,
        seconds: float = math.inf,
        on_progress: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.steps, self.deadline, self.on_progress = steps, monotonic() + seconds, on_progress
        self._steps_until_check = 0.0
        self.is_interrupted = False

    @classmethod
    def create_for_house(cls) -> "Budget":
        """Returns the fixed budget of one query by a house bot."""
        return cls(HOUSE_STEPS)

    @property
    def max_bytes(self) -> int:
        return MAX_BYTES if self.has_deadline else HOUSE_BYTES

    @property
    def has_deadline(self) -> bool:
        return self.deadline < math.inf

    @property
    def is_expired(self) -> bool:
        return self.seconds_left <= 0

    @property
    def seconds_left(self) -> float:
        return 0 if self.is_interrupted else self.deadline - monotonic()

    @property
    def max_remaining_steps(self) -> float:
        """An upper estimate of the steps that both limits still allow."""
        return min(self.steps, 4e6 * self.seconds_left)

    def spend(self, steps: float) -> None:
        """Deducts `steps`. Raises OutOfReach if the budget is exhausted."""
        self.steps -= steps
        self._steps_until_check -= steps
        if self.steps < 0 or (self._steps_until_check < 0 and self.is_expired):
            raise OutOfReach
        if self._steps_until_check < 0:
            self._steps_until_check = _CLOCK_CHECK_STEPS

    @contextmanager
    def limit_time(self, fraction: float) -> Iterator[None]:
        """Limits the block to `fraction` of the remaining time."""
        deadline, self.deadline = self.deadline, monotonic() + fraction * self.seconds_left
        try:
            yield
        finally:
            self.deadline = deadline

    @contextmanager
    def expire_on_interrupt(self) -> Iterator[None]:
        """Within the block, the first Ctrl-C expires the budget and does not stop the program."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def handle_interrupt(*_: object) -> None:
            self.is_interrupted = True
            signal.signal(signal.SIGINT, previous_handler)

        previous_handler = signal.signal(signal.SIGINT, handle_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous_handler)
