"""SQL functions for the migration that gives stored forfeits their kinds.

Older stores hold only the text of a reason, so these patterns match that frozen wording.
"""

import json
import re

from mistakebound.game.failures import BotFailure, FailureKind

_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e-[0-9]+)?"
_ROUND = r"(?:round [0-9]+: )?"
_TIMEOUT = rf"ran out of time \((?P<move>{_NUMBER}) s a move, (?P<bank>{_NUMBER}) s"
_DISCONNECTION = rf"disconnected, and did not come back within (?P<reconnect>{_NUMBER})"
_PATTERNS = (
    (FailureKind.STARTUP, rf"(?:[^:]*: )?did not start within (?P<startup>{_NUMBER}) s"),
    (FailureKind.STARTUP, r"failed to start\b"),
    (FailureKind.CRASH, r"(?s:.*)(?:crashed|failed to start)\b"),
    (FailureKind.TIMEOUT, _TIMEOUT),
    (FailureKind.DISCONNECTION, _DISCONNECTION),
)
"""Each named group is a setting of the clock."""


def _classify_reason(reason: str) -> BotFailure:
    error = re.search(r"(?:crashed with|cannot be loaded:) (\w+)", reason)
    for kind, pattern in _PATTERNS:
        if match := re.match(_ROUND + pattern, reason):
            limits = {name: float(seconds) for name, seconds in match.groupdict().items()}
            return BotFailure(kind, reason, limits, error[1] if error else None)
    return BotFailure(FailureKind.UNKNOWN, reason, {}, error[1] if error else None)


def migrate_reason(reason: str) -> str:
    """Returns the JSON of the failure that `reason` describes."""
    return json.dumps(_classify_reason(reason).as_json())


def migrate_trial(trial_json: str) -> str:
    """Returns `trial_json` with a kind for each of its failures."""
    trial = json.loads(trial_json)
    for failure in trial.get("failures", ()):
        failure.update(_classify_reason(failure["reason"]).as_json())
    return json.dumps(trial)
