"""The best-response search: its speed, the regrets that it finds, and its cost in `make run`.

Arguments: the sections to run.
"""

import asyncio
import os
from contextlib import aclosing
from itertools import product

from helpers.support import add_bot_imports, make_arena, run_cli
from timing import create_temp_directory, measure_seconds, run_sections, time_call

from mistakebound import api
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.game.rules import Clock
from mistakebound.leaderboard.ranking.searches import DEFAULT_SEARCH_STEPS
from mistakebound.search.best_response import BestResponseSearch, get_horizon
from mistakebound.search.budget import SearchBudget
from mistakebound.search.result import SearchOptions
from mistakebound.search.session import SearchSession

SKEWED_VOTE = """
class SkewedVote(Learner):
    def start(self):
        self.closure = {closure}
    def predict(self, x):
        zeros, ones = self.game.version_space.compute_split_weights(x)
        return ones >= 0.35 * (zeros + ones)
"""
CLOSURES = {"cloning": "None", "prefix replay": "lambda: self"}
"""By probe mode. A closure makes the bot uncloneable."""
BEAM_REGRETS = {"hedge": 4.469, "adahedge": 5.762, "squint": 7.831, "ml-poly": 8.604}
"""On experts:4 over 32 rounds: the worst found by a plain beam search of width 128."""


class CountingSession(SearchSession):
    request_count = 0

    async def send_requests(self, starts, requests, bank):
        self.request_count += len(requests)
        return await super().send_requests(starts, requests, bank)


async def run_search(file, trust, spec, steps):
    """The session after a search of the bot in `file`, and the worst score found."""
    arena = make_arena(spec)
    bot = await inspect_bot(parse_bot_spec(file), [arena], Clock(), trust)
    session = CountingSession(bot, arena, Clock(), SearchBudget(steps), batch_size=10)
    async with aclosing(session):
        search = BestResponseSearch(session, SearchOptions(0, get_horizon(arena, steps)))
        await search.run()
    return session, search.deterministic_search.witness.record.outcome.score


def measure_speed():
    print(f"{'skewed vote':<44}{'steps/s':>10}{'requests/s':>12}{'seconds':>9}{'worst':>7}")
    step_counts = DEFAULT_SEARCH_STEPS, 10 * DEFAULT_SEARCH_STEPS
    for steps, (mode, closure), trust in product(step_counts, CLOSURES.items(), (True, False)):
        with create_temp_directory() as directory:
            file = directory / "bot.py"
            file.write_text(add_bot_imports(SKEWED_VOTE.format(closure=closure)))
            search = run_search(file, trust, "thresholds:1000", steps)
            (session, worst), seconds = time_call(asyncio.run, search)
        title = f"{steps:,} steps, {mode}, {'trusted' if trust else 'sandboxed'}"
        step_rate, request_rate = (
            session.budget.used_steps / seconds,
            session.request_count / seconds,
        )
        rates = f"{step_rate:>10,.0f}{request_rate:>12,.0f}"
        print(f"{title:<44}{rates}{seconds:>9.2f}{worst:>7}", flush=True)


def measure_regrets():
    print(f"\n{'experts:4, 32 rounds':<24}{'plain beam':>12}{'default':>9}{'audit':>9}")
    rules = {"spec": "experts:4", "agnostic": True}
    for name, target in BEAM_REGRETS.items():
        default = api.play(name, "best-response", **rules).score
        audited = api.audit(name, **rules).worst
        verdict = "met" if default >= 0.9 * target and round(audited, 3) >= target else "MISSED"
        print(f"{name:<24}{target:>12.3f}{default:>9.3f}{audited:>9.3f}  {verdict}", flush=True)


def measure_built_in():
    with create_temp_directory() as directory:
        environment = os.environ | {"MISTAKEBOUND_CACHE": str(directory)}
        cold, warm = (measure_seconds(run_cli, "tournament", env=environment) for _ in range(2))
    print(f"\nThe built-in tournament: {cold:.1f} s with an empty cache, and then {warm:.1f} s")


if __name__ == "__main__":
    run_sections({"pace": measure_speed, "regrets": measure_regrets, "built-in": measure_built_in})
