"""What `play` prints: one game, round by round."""

import math
import textwrap
from collections.abc import Iterator
from heapq import nlargest

from mistakebound.api.formatting import (
    ROLES,
    explain_slips,
    format_bounds,
    format_number,
    format_point,
    seed_to_json,
    truncate_text,
)
from mistakebound.api.games import GameResult, Significance

from ..terminal import Terminal

_MAX_EXPLAINED_SLIPS = 12


def print_game(terminal: Terminal, result: GameResult) -> None:
    """Prints the rounds of `result`, its slips and its score."""
    record = result.record
    names = (getattr(record, r).name + " (heuristic)" * (r in result.heuristic) for r in ROLES)
    lines = [" against ".join(names), record.rules.format_summary()]
    if (announced := record.moves.announced) is not None:
        lines.append(truncate_text("Announced: " + " ".join(map(format_point, announced[:40])), 80))
    lines += ["", *_format_rounds(result), ""]
    if forfeit := result.forfeit:
        lines.append(f"The {forfeit.by} forfeits in {forfeit.reason}")
    lines += _format_slips(result)
    loss, regret, score = (format_number(n, 4) for n in (result.loss, result.regret, result.score))
    value = format_bounds(result.bounds, 4)
    lines.append(f"Loss {loss}, regret {regret}. Score {score}; under perfect play, {value}.")
    terminal.print_line(*lines, _format_slip_totals(result), f"Seed {seed_to_json(result.seed)}")


def _format_rounds(result: GameResult) -> Iterator[str]:
    moves, loss_function = result.record.moves, result.record.rules.loss_function
    points, slips = [format_point(x, 24) for x in moves.points], result.review.slips
    marks = list(map(_format_forced_prediction, result.significance or ()))
    width, total = max(map(len, ["point", *points])), 0.0
    heading = f"{'round':>7}  {'point':>{width}}  predicted  label     loss"
    yield heading + "  slip: learner  adversary" * bool(slips) + "  forced" * bool(marks)
    for index, (x, p, y) in enumerate(zip(points, moves.predictions, moves.labels, strict=True)):
        total += loss_function.evaluate(p, y)
        line = f"{index + 1:>7}  {x:>{width}}  {format_number(p, 3):>9}  {format_number(y, 3):>5}"
        line += f"  {format_number(total, 3):>7}{'*' if abs(p - y) == 1 else ' '}"
        if slips:
            sizes = slips[index].learner, slips[index].adversary
            line += " {:>13}  {:>9}".format(*(format_number(s, 3) if s else "" for s in sizes))
        yield (line + (f"  {marks[index]:>6}" if marks else "")).rstrip()
    yield "The loss is the total so far; * marks a mistake."
    if marks:
        yield "forced: what all optimal learners predict, or (all anytime optimal ones)."


def _format_forced_prediction(significance: Significance) -> str:
    if (forced := significance.forced) is None:
        return "?" if significance.anytime is None else ""
    return f"{forced} " if significance.optimal else f"({forced})"


def _format_slips(result: GameResult) -> Iterator[str]:
    """Yields the largest slips of each role, in the order of play."""
    rules, moves, slips = result.record.rules, result.record.moves, result.review.slips or []
    rounds = list(zip(moves.points, moves.predictions, moves.labels, slips, strict=False))
    for role in ROLES:
        sizes = {index: size for index, slip in enumerate(slips) if (size := getattr(slip, role))}
        largest = sorted(nlargest(_MAX_EXPLAINED_SLIPS, sizes, key=sizes.__getitem__))
        sentences = [
            f"round {index + 1}: {sentence}"
            for index in largest
            for offender, sentence in explain_slips(rules, *rounds[index])
            if offender == role
        ]
        if sentences:
            subset = f", the largest {len(largest)} of {len(sizes):,}"
            yield f"The {role}'s slips{subset if len(largest) < len(sizes) else ''}:"
            for sentence in sentences:
                yield textwrap.fill(sentence, 80, initial_indent="  ", subsequent_indent="    ")
            yield ""


def _format_slip_totals(result: GameResult) -> str:
    if (slips := result.review.slips) is None:
        if result.forfeit or not result.record.rules.has_open_predictions:
            return "Slips are for finished games in which the adversary sees each prediction."
        if result.record.rules.labels != "binary" or result.record.rules.loss != "absolute":
            return "Slips are for games with binary labels and absolute loss."
        return "There are no slips, because this game is beyond the solver's reach."
    totals = (format_number(math.fsum(getattr(slip, role) for slip in slips), 4) for role in ROLES)
    return "The learner gave away {}, and the adversary {}.".format(*totals)
