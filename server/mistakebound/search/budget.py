"""Limits on a search: steps, the bot's time, and optionally a deadline."""

import math
from time import monotonic

from mistakebound.common.errors import MistakeboundError
from mistakebound.game.arena import Arena
from mistakebound.solver import Budget

_INITIAL_TIME_FRACTION, _PHASE_TIME_FRACTION = 0.1, 0.85
"""The time that a phase leaves before the deadline is for replaying its result."""


class DeadlineExceededError(MistakeboundError):
    """The search's deadline has passed, or the user interrupted it."""


class BotTooSlowError(MistakeboundError):
    """At its speed so far, the bot cannot finish the search within its time limit."""


def get_step_cost(arena: Arena) -> int:
    """Returns the steps that one move in `arena` costs: more for wide points and large classes."""
    hypothesis_class = arena.hypothesis_class
    if hypothesis_class.is_listed:
        class_cost = (hypothesis_class.size or 0) // 2048
    else:
        class_cost = 1 if arena.rules.realizable else 2
    return 1 + class_cost + (hypothesis_class.width or 0) // 32


class SearchBudget:
    """A budget of `steps`, for which the bot may use `bot_seconds`. `timer` holds a deadline.

    Without a deadline, the result of a search is the same on every machine.
    """

    def __init__(
        self, steps: float, bot_seconds: float = math.inf, timer: Budget | None = None
    ) -> None:
        self.steps, self._bot_seconds, self.timer = steps, bot_seconds, timer or Budget()
        self.used_steps = self._used_seconds = 0.0
        self.start_phase()

    def start_phase(self, step_fraction: float = 1, time_fraction: float | None = None) -> None:
        """Grants `step_fraction` of `steps`, and `time_fraction` of the remaining time.

        By default the two fractions are equal.
        """
        self._granted_steps, self._start_steps = step_fraction * self.steps, self.used_steps
        self._start_time, time_fraction = monotonic(), time_fraction or step_fraction
        self._phase_seconds = _PHASE_TIME_FRACTION * time_fraction * self.timer.seconds_left

    @property
    def remaining_steps(self) -> float:
        """The steps left in this phase, limited to those that fit before the deadline."""
        used = self.used_steps - self._start_steps
        if not (self.timer.has_deadline and used):
            return self._granted_steps - used
        elapsed = max(monotonic() - self._start_time, 1e-3)
        seconds_left = min(self._phase_seconds - elapsed, self.timer.seconds_left)
        return min(self._granted_steps - used, used / elapsed * seconds_left)

    @property
    def remaining_bot_seconds(self) -> float:
        """The allowance grows with the steps taken, so that a slow bot is stopped early."""
        fraction = _INITIAL_TIME_FRACTION + self.used_steps / self.steps
        return self._bot_seconds * fraction - self._used_seconds

    def spend_steps(self, steps: float) -> None:
        """Adds `steps` to the steps used."""
        self.used_steps += steps

    def spend_bot_seconds(self, seconds: float) -> None:
        """Charges the bot `seconds`. Raises BotTooSlowError if that exceeds its allowance."""
        self._used_seconds += seconds
        if self.remaining_bot_seconds < 0:
            raise BotTooSlowError

    def check_deadline(self) -> None:
        """Raises DeadlineExceededError if the timer has expired."""
        if self.timer.is_expired:
            raise DeadlineExceededError
