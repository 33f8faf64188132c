"""What `check`, `submit` and `logs` print."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from mistakebound.api.formatting import (
    BEST_RESPONSE,
    BOUND_SIGNS,
    ROLE_SIGNS,
    Role,
    format_game_score,
    format_json_bounds,
    format_number,
    has_margin,
    join_command,
)

from ..options import format_rule_flags
from ..terminal import Terminal

_SANDBOX_ERROR_TYPES = "ImportError", "MemoryError", "PermissionError"


def print_check(terminal: Terminal, result: dict[str, Any], bot: str) -> None:
    """Prints the `result` of `check`, with commands that replay the games of `bot`."""
    verb = "passes" if result["passed"] else "fails"
    terminal.print_line(f"{result['bot']} {verb} the trial of {result['tournament']!r}.")
    lines = [
        *_format_trial(result, bot),
        *_format_worst_cases(result["worst_cases"], result["role"], bot),
    ]
    if result["unconfined"]:
        lines.append(f"It ran outside the sandbox: {result['unconfined']}.")
    terminal.print_line(*lines)


def print_submission(terminal: Terminal, submission: dict[str, Any], bot: str) -> None:
    """Prints the trial of `submission`, with commands that replay the failures of `bot`."""
    lines = [_format_heading(submission), *_format_trial(submission["trial"], bot)]
    link, role = submission["link"], submission["role"]
    if submission["status"] == "accepted":
        lines.append(f"It now plays ranked games: {link}")
        if submission["closes"]:
            lines.append(f"Your last accepted {role} counts at the close. Now that is this one.")
    else:
        lines.append(f"Any earlier accepted version still plays. Your uploads: {link}")
    terminal.print_line(*lines)


def print_logs(terminal: Terminal, submission: dict[str, Any]) -> None:
    """Prints the trial of `submission`, and what its bot printed in ranked games."""
    trial = submission["trial"]
    lines = [_format_heading(submission), *(_format_trial(trial, "BOT") if trial else ())]
    for log in submission["logs"]:
        lines.append(f"In {log['arena']} against {log['opponent']}:")
        lines += [f"  It forfeited in {log['forfeit']}"] if log["forfeit"] else []
        lines += [*_indent_log(log["text"]), ""]
    if submission["status"] == "accepted" and not submission["logs"]:
        lines.append("It has printed nothing and forfeited nothing in ranked games.")
    terminal.print_line("\n".join(lines).rstrip())


def print_submissions(terminal: Terminal, response: dict[str, Any]) -> None:
    """Prints a row for each submission in `response`."""
    keys = "id", "bot", "created", "status", "version"
    terminal.print_table(keys, [[row[key] for key in keys] for row in response["submissions"]])


def _format_heading(submission: dict[str, Any]) -> str:
    name, public_name = submission["bot"], submission["shown"]
    alias = f", in public {public_name}," if public_name != name else ""
    return f"{name}{alias} is {submission['status']} (submission {submission['id']})."


def _format_trial(trial: dict[str, Any], bot: str) -> Iterator[str]:
    if trial["games"]:
        yield "\nIts scores:"
    for arena, games in groupby(trial["games"], lambda game: game["arena"]):
        scores = ", ".join(
            f"{format_game_score(g['score'], g['opponent'])} against {g['opponent']}" for g in games
        )
        yield f"  {arena:<14} {scores}"
    if trial["skipped"] and trial["games"]:
        yield f"It does not enter {', '.join(trial['skipped'])}."
    # The same failure often shows in every arena, at different rounds.
    failures_by_reason: dict[str, list[Any]] = {}
    for failure in trial["failures"]:
        reason = failure["reason"].partition(": ")[2] if failure["scene"] else ""
        failures_by_reason.setdefault(reason, []).append(failure)
    for first, *others in failures_by_reason.values():
        yield from _format_failure(first, bot, not trial.get("unconfined"))
        if others:
            yield f"  The same happens in {', '.join(f['scene']['arena'] for f in others)}."
    yield f"\nIt ran on Python {trial['python']}." if trial["failures"] else ""


def _format_failure(failure: dict[str, Any], bot: str, is_sandboxed: bool) -> Iterator[str]:
    if context := failure["scene"]:
        yield f"\nIn {context['arena']} against {context['opponent']}, {failure['reason']}"
        if context["x"]:
            yield f"  The point was {context['x']}."
        if context["sample"]:
            yield f"  The last rounds, as (x, y): {' '.join(context['sample'])}"
    else:
        yield f"\n{failure['reason']}"
    yield from _indent_log(failure["log"])
    if is_sandboxed and failure.get("error_type") in _SANDBOX_ERROR_TYPES:
        yield f"  To see it again, in the same sandbox: mistakebound check {join_command([bot])}"
    elif context and context["rules"].get("dataset"):
        yield f"  To see it again: mistakebound check {join_command([bot])}"
    elif context:
        rules = context["rules"] | {"seed": context["seed"]}
        command = _format_play(bot, context["role"], context["opponent"], rules)
        yield f"  To see it again: {command}"


def _format_play(bot: str, role: Role, opponent: str, rules: dict[str, Any]) -> str:
    pair = [bot, opponent] if role == "learner" else [opponent, bot]
    return f"mistakebound play {join_command([*pair, *format_rule_flags(rules)])}"


def _format_worst_cases(cases: list[dict[str, Any]], role: Role, bot: str) -> Iterator[str]:
    if not cases:
        return
    yield f"Its worst cases, against {BEST_RESPONSE}:"
    for case in cases:
        score = ("" if case["proved"] else BOUND_SIGNS[role]) + format_number(case["score"])
        score += f" ±{format_number(case['margin'])}" * has_margin(case["margin"] or 0)
        value = format_json_bounds(case)
        yield f"  {case['arena']:<14} {score}; under perfect play, {value}"
        if case["forfeit"]:
            yield f"    It forfeits in {case['forfeit']}"
        if case["search"] == "slow":
            yield "    It is too slow to finish the search, so it would get no rank and no grade."
    if not all(case["proved"] for case in cases):
        yield f"{BOUND_SIGNS[role]}: the worst that was found. A score without it is proved."
    weakest = max(cases, key=lambda case: ROLE_SIGNS[role] * (case["score"] - case["lower"]))
    command = _format_play(bot, role, BEST_RESPONSE, weakest["rules"])
    yield f"To replay the one in {weakest['arena']}: {command}"


def _indent_log(log: str) -> Iterator[str]:
    if log.strip():
        yield textwrap.indent(log.rstrip(), "  | ", lambda _: True)
