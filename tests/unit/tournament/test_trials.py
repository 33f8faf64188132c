"""The stored form of a trial's result, for trusted bots that run in this process."""

import platform

from helpers.support import make_tournament_toml

from mistakebound.bots import Learner
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.tournament.config_file import read_tournament
from mistakebound.tournament.configured_bots import load_configured_bots
from mistakebound.tournament.trials import TrialRunner


class Zero(Learner):
    def predict(self, x):
        return 0


class Illegal(Learner):
    def predict(self, x):
        return 0 if self.game.round == 1 else 7


class Declines(Zero):
    @classmethod
    def supports(cls, game):
        return False


async def run_trial(write, spec):
    tournament = read_tournament(write("t.toml", make_tournament_toml()))
    house_bots = await load_configured_bots(tournament)
    runner = TrialRunner(tournament.arenas, house_bots, tournament.clock, None, trust=True)
    return await runner.run_trial(spec)


async def test_a_passed_trial_has_the_stored_keys(write):
    spec = parse_bot_spec(Zero)
    assert await run_trial(write, spec) == {
        "passed": True,
        "version": spec.version,
        "role": "learner",
        "python": platform.python_version(),
        "games": [{"arena": "line", "opponent": "optimal", "score": 4}],
        "skipped": [],
        "failures": [],
    }


async def test_a_forfeit_is_stored_with_its_context(write):
    result = await run_trial(write, parse_bot_spec(Illegal))
    (failure,) = result["failures"]
    assert (result["passed"], failure["kind"]) == (False, "illegal_move")
    assert failure.keys() == {"kind", "reason", "scene", "log"}
    assert failure["scene"].keys() == {"arena", "role", "opponent", "rules", "seed", "x", "sample"}
    assert len(failure["scene"]["sample"]) == 1


async def test_a_bot_that_enters_no_arena_fails(write):
    result = await run_trial(write, parse_bot_spec(Declines))
    assert (result["passed"], result["skipped"]) == (False, ["line"])
    assert [failure["scene"] for failure in result["failures"]] == [None]
