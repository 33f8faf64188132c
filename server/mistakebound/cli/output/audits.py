"""What `audit` prints."""

import textwrap
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mistakebound.api.audits import AuditResult
from mistakebound.api.formatting import (
    ANSWER_LABELS,
    format_number,
    format_point,
    format_sample,
    has_margin,
    join_command,
    pluralize,
    truncate_text,
)

from ..options import format_rule_flags
from ..terminal import Terminal

_format_score = partial(format_number, digits=4)


def print_audit(terminal: Terminal, audit: AuditResult) -> None:
    """Prints the facts that `audit` established, and its witnesses."""
    terminal.print_line(_format_title(audit))
    if audit.worst is not None or audit.loop is not None:
        terminal.print_line(*(f"  {name:<20}{text}" for name, text in _list_facts(audit).items()))
    for paragraph in _list_paragraphs(audit):
        terminal.print_line("", textwrap.fill(paragraph, 80, subsequent_indent="  "))


def _list_paragraphs(audit: AuditResult) -> Iterator[str]:
    if audit.note:
        yield audit.note
    if violation := audit.violation:
        side = "above" if audit.role == "learner" else "below"
        score, bound = _format_score(violation["score"]), _format_score(violation["bound"])
        rounds = pluralize(violation["round"], "round")
        yield f"The bound is false: after {rounds} the score is {score}, {side} {bound}."
    if audit.announced:
        announced = " ".join(format_point(x).replace(" ", "") for x in audit.announced)
        yield f"Announced: {truncate_text(announced, 400)}"
    if audit.loop is not None:
        prefix = f"{format_sample(audit.witness[: audit.loop])}, and then " if audit.loop else ""
        yield f"Witness: {prefix}again and again {format_sample(audit.witness[audit.loop :])}"
    elif audit.witness:
        yield f"Witness, as point:label: {format_sample(audit.witness)}"
    if audit.role == "adversary" and audit.predictions:
        predictions = " ".join(map(_format_score, audit.predictions))
        yield f"The learner's predictions: {truncate_text(predictions, 400)}"
    if audit.optimal_witness and audit.optimal_witness != audit.witness:
        yield f"Not optimal: it errs too often on {format_sample(audit.optimal_witness)}"
    if (sample := audit.anytime_witness) and (after := audit.anytime_after):
        yield (
            f"Not anytime optimal: after {format_sample(sample[:after])} the dimension left is "
            f"{len(sample) - after - 1}, but it errs on each of {format_sample(sample[after:])}"
        )
    if missed := audit.missed:
        history = missed["after"]
        when = f"after {format_sample(history)}" if history else "in the first round"
        learner = "optimal learner" if missed["significant"] else "anytime optimal learner"
        move = f"{missed['forced']} at {format_point(missed['point'])}"
        yield f"Significant input: {when}, every {learner} predicts {move}. This one does not."


def _format_title(audit: AuditResult) -> str:
    if not audit.rules.is_classic or audit.role == "adversary":
        return f"{audit.learner} on {audit.rules.format_summary()}"
    scope = "samples of any length" if audit.rounds is None else f"up to {audit.rounds} rounds"
    return f"{audit.learner} on {audit.spec}, over {scope}"


def _list_facts(audit: AuditResult) -> dict[str, str]:
    is_learner = audit.role == "learner"
    worst = "" if audit.proved else "at least " if is_learner else "at most "
    worst += _format_score(audit.worst)
    if audit.high is not None and audit.worst is not None:
        margin = audit.high - audit.worst
        worst += f" ± {format_number(margin)} on average" if has_margin(margin) else " on average"
    superlative = "Most" if is_learner else "Least" if audit.rules.agnostic else "Fewest"
    facts = {
        f"{superlative} {audit.rules.score_name}": "no end" if audit.loop is not None else worst,
        "Under perfect play": "not known" if audit.value is None else _format_score(audit.value),
    }
    if audit.bound is not None:
        status = "violated" if audit.violation else "holds" if audit.proved else "not violated here"
        facts["Bound"] = f"{_format_score(audit.bound)}, {status}"
    is_classic = audit.rules.is_classic and is_learner and audit.search != "sampled"
    facts |= {"Errs without end": ANSWER_LABELS[audit.unbounded]} if is_classic else {}
    facts["Optimal"] = ANSWER_LABELS[audit.optimal]
    facts |= {"Anytime optimal": ANSWER_LABELS[audit.anytime_optimal]} if is_classic else {}
    states = f", after {audit.states:,} states" if audit.states else ""
    return facts | {"Proved": ANSWER_LABELS[audit.proved] + states}


def format_replay_hint(audit: AuditResult, bot: str, spec: str, file: Path | None) -> str:
    """Returns the command that replays `audit` of `bot` on `spec` from its witness `file`."""
    if file is None:
        return "To replay the witness, save it with --witness FILE."
    rounds = audit.rounds or len(audit.witness) + 8 * (audit.loop is not None)
    rules = audit.rules.omit_defaults() | {"class": spec, "rounds": rounds}
    rules |= {} if audit.seed is None else {"seed": audit.seed}
    is_learner = audit.role == "learner"
    bots = [bot, f"replay:file={file}"] if is_learner else [f"replay-predictions:file={file}", bot]
    return f"To replay it: mistakebound {join_command(['play', *bots, *format_rule_flags(rules)])}"
