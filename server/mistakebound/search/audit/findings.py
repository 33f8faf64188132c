"""Converts the results of a search into a report, which claims only what was proven."""

from dataclasses import replace

from mistakebound.common.formatting import format_value
from mistakebound.game.arena import Arena
from mistakebound.game.label_constraints import create_label_constraint
from mistakebound.game.record import Record
from mistakebound.leaderboard.formatting import SEARCH_TAGS
from mistakebound.leaderboard.ranking.pairings import Pairing
from mistakebound.leaderboard.ranking.searches import Coverage
from mistakebound.leaderboard.ranking.standings import ROLE_SIGNS

from ..deterministic import DeterministicSearch
from ..policy import TOLERANCE
from ..prober import ReplayMode
from .classic import ClassicSearch
from .report import AuditContext, AuditReport

_EMPTY_REPORT = AuditReport(note="The budget ended before one game was played. Raise the budget.")


def create_sampled_report(context: AuditContext, records: dict[int, Record]) -> AuditReport:
    """Returns the report in `context` on a randomised bot. `records` has its games, by seed."""
    if len(records) < 2:
        return _EMPTY_REPORT
    pairing = Pairing.from_scores(record.outcome.score for record in records.values())
    mean, margin, sign = pairing.mean, pairing.margin, ROLE_SIGNS[context.role]
    seed = max(records, key=lambda seed: sign * records[seed].outcome.score)
    report = _create_game_report(context.arena, records[seed])
    note = (
        f"The {context.role} is random, or keeps state between games. The score is its mean over "
        f"{len(records)} games against the best policy found. The witness is the worst of them."
    )
    optimal = _decide_optimality(context, mean - sign * margin, is_proved=False)
    report = replace(report, worst=mean, low=mean - margin, high=mean + margin, optimal=optimal)
    return replace(report, search="sampled", seed=seed, note=f"{note} {report.note or ''}".strip())


def create_deterministic_report(
    context: AuditContext, search: DeterministicSearch | None, coverage: Coverage | None
) -> AuditReport:
    """Returns the report in `context` on `search`. `coverage` is None if it hit the deadline."""
    if search is None or search.witness is None:
        return _EMPTY_REPORT
    report = _create_game_report(context.arena, search.witness.record)
    if report.worst is None:
        return report
    is_proved = coverage == "complete" and not context.is_any_length
    classic = search.report if isinstance(search, ClassicSearch) else None
    if classic and (classic.worst is None or classic.worst >= report.worst):
        report, is_proved = classic, is_proved or classic.proved
    if coverage is None or search.uses_randomness:
        report, is_proved = _withdraw_proofs(report), False
    if report.optimal is None and report.worst is not None:
        report = replace(report, optimal=_decide_optimality(context, report.worst, is_proved))
    coverage = "complete" if is_proved else "binary" if coverage == "binary" else "partial"
    report = replace(report, proved=is_proved, search=coverage, states=search.state_count)
    return report if is_proved else replace(report, note=_explain_no_proof(context, search, report))


def _create_game_report(arena: Arena, record: Record) -> AuditReport:
    """Returns a report whose witness is `record`, including a point on which a learner forfeits."""
    moves, forfeit = record.moves, record.outcome.forfeit
    report = AuditReport(
        witness=list(zip(moves.points, moves.labels, strict=True)),
        announced=None if moves.announced is None else list(moves.announced),
        predictions=list(moves.predictions),
        proposals=list(moves.proposals),
    )
    if forfeit is None:
        return replace(report, worst=record.outcome.score)
    reason = forfeit.reason
    if forfeit.by == "learner" and (x := record.unfinished_point) is not None:
        constraint = create_label_constraint(arena)
        for example in report.witness:
            constraint = constraint.restrict(*example)
        report.witness.append((x, constraint.labels(x)[0]))
        reason += f", at point {format_value(x)}"
    return replace(report, forfeit=reason, note=f"The {forfeit.by} forfeits in {reason}")


def _withdraw_proofs(report: AuditReport) -> AuditReport:
    """Keeps only the verdicts that have a witness."""
    optimal, anytime = (None if v else v for v in (report.optimal, report.anytime_optimal))
    unbounded = report.unbounded or None
    return replace(report, optimal=optimal, anytime_optimal=anytime, unbounded=unbounded)


def _decide_optimality(context: AuditContext, score: float, is_proved: bool) -> bool | None:
    if (value := context.value).upper is None:
        return None
    excesses = [ROLE_SIGNS[context.role] * (score - end) for end in (value.lower, value.upper)]
    if min(excesses) > TOLERANCE:
        return False
    return True if is_proved and max(excesses) <= TOLERANCE else None


def _explain_no_proof(
    context: AuditContext, search: DeterministicSearch, report: AuditReport
) -> str:
    if search.uses_randomness:
        return (
            f"The {context.role} is random: it draws from self.rng, random or numpy.random, though "
            "no draw changed a move here. Only a deterministic one has a proof."
        )
    if report.search == "binary":
        return f"The score is {SEARCH_TAGS['binary'][1]}."
    if report.loop is not None:
        return "The search stopped early, because the loop decides every verdict."
    advice = "Limit the rounds" if context.is_any_length else "Play fewer rounds"
    note = f"The search ran out of time or memory. {advice}, or raise the budget."
    if isinstance(search.mode, ReplayMode):
        return (
            f"{note} No states were merged, because the {context.role} cannot be cloned: it is a "
            "separate program, holds a closure or a generator, or keeps state outside self."
        )
    hint = "A learner that keeps a counter or a history has infinitely many states."
    return f"{note} {hint}" if context.is_any_length else note
