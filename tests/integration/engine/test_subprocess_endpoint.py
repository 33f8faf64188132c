"""Bots that misbehave in their own process."""

import sys

import pytest
from helpers.support import make_learner_source, run_cli_json

from mistakebound import api
from mistakebound.engine.transports.subprocess_endpoint import MAX_LOG_BYTES, BotStartupError

TOURNAMENT = """
repetitions = 2
max_batches = 1
best_response_steps = 0
house = ["optimal", "soa"]
bots = ["*.py"]
[clock]
move = 0.1
bank = 0.5
[[arenas]]
class = "thresholds:15"
rounds = 8
"""


def get_scores(result):
    return {row["name"]: (row.get("worst"), row["forfeits"]) for row in result.rows()}


@pytest.mark.parametrize("options", [[], ["--trust"], ["--trust", "--workers", "1"]])
def test_a_bot_that_prints_scores_the_same_as_one_that_does_not(write, options):
    output = """print('{"type": "resign"}'); print('!', file=sys.stderr); os.write(1, b'raw')"""
    write("verbose.py", make_learner_source(f"{output}; return x % 2", preamble=output))
    write("silent.py", make_learner_source("return x % 2"))
    rows = run_cli_json("tournament", write("t.toml", TOURNAMENT), *options)["arenas"][0][
        "learners"
    ]
    verbose, silent = (
        {key: row[key] for key in ("worst", "forfeits")} for row in rows if not row["house"]
    )
    assert verbose == silent
    assert verbose["forfeits"] == 0


def test_only_the_tail_of_a_large_output_is_kept(write):
    bot = write("flood.py", make_learner_source("print('x' * 25_000_000, 'the end'); return 0"))
    result = api.play(bot, "random", "thresholds:3", rounds=2)
    assert result.forfeit is None
    assert result.logs["learner"].endswith("the end\n")
    assert len(result.logs["learner"]) == MAX_LOG_BYTES


def test_a_slow_import_passes_under_a_short_move_limit(write):
    write("slow.py", make_learner_source("return 0", preamble="time.sleep(3)"))
    assert get_scores(api.tournament(write("t.toml", TOURNAMENT)))["slow"][1] == 0


def test_bots_that_hang_or_exit_forfeit_while_other_games_continue(write):
    write("loops.py", make_learner_source("while True: pass"))
    write("exits.py", make_learner_source("os._exit(3)"))
    write("quits.py", make_learner_source("sys.exit()"))
    write("reads.py", make_learner_source("return int(input())"))
    write("always_slow.py", make_learner_source("time.sleep(0.4); return 0"))
    write(
        "slow_once.py", make_learner_source("time.sleep(0.25 * (self.game.round == 1)); return 0")
    )
    result = api.tournament(write("t.toml", TOURNAMENT))
    reasons = {forfeit.learner: forfeit.reason for forfeit in result.totals.forfeits}
    assert reasons["loops"] == "round 1: ran out of time (0.1 s a move, 0.5 s in the bank)"
    assert reasons["exits"] == "round 1: the bot's process exited with status 3"
    assert "SystemExit" in reasons["quits"]
    assert "EOFError" in reasons["reads"]
    assert "ran out of time" in reasons["always_slow"]
    assert all(get_scores(result)[name] == (8, 2) for name in reasons)
    assert (get_scores(result)["soa"], get_scores(result)["slow_once"][1]) == ((4, 0), 0)


def test_a_bot_that_never_starts_is_refused(write):
    write("hangs.py", make_learner_source("return 0", preamble="time.sleep(600)"))
    with pytest.raises(api.BadInput, match="hangs: did not start within 1.5 s"):  # noqa: RUF043
        api.tournament(write("t.toml", TOURNAMENT.replace("[clock]", "[clock]\nstartup = 1.5")))


@pytest.mark.parametrize(
    ("preamble", "reason", "error_type", "missing_module"),
    [
        ("import nowhere", "mine.py cannot be loaded", "ModuleNotFoundError", "nowhere"),
        ("assert False, 'ModuleNotFoundError'", "mine.py cannot be loaded", "AssertionError", None),
        ("print('bye'); os._exit(2)", "mine: .* exited with status 2 at start-up: bye", None, None),
    ],
)
def test_a_startup_failure_has_typed_details(write, preamble, reason, error_type, missing_module):
    bot = write("mine.py", make_learner_source("return 0", preamble))
    with pytest.raises(BotStartupError, match=f"^{reason}") as raised:
        api.play(bot, "random", "thresholds:3")
    failure = raised.value.failure
    assert (failure.error_type, failure.missing_module) == (error_type, missing_module)


@pytest.mark.parametrize("trust", [False, True])
def test_numpy_values_bools_and_fractions_are_moves(write, trust):
    path = write("values.py", """
        import fractions, numpy as np
        class L(Learner):
            def predict(self, x):
                values = [np.float32(0.5), np.array([0.25]), True, fractions.Fraction(1, 8)]
                return values[self.game.round - 1]
        class A(Adversary):
            def pick(self): return np.array([True, False])
            def label(self, x, p): return np.int64(1)
        """)  # fmt: skip
    result = api.play(
        f"{path}:L", f"{path}:A", "experts:2", rounds=4, predictions="probability", trust=trust
    )
    assert [(r["x"], r["p"], r["y"]) for r in result.rows()] == [
        ((1, 0), p, 1) for p in (0.5, 0.25, 1, 0.125)
    ]


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize("value", ["float('nan')", "None", "'1'"])
def test_nan_none_and_text_forfeit_with_a_clear_reason(write, value, trust):
    result = api.play(
        write("invalid.py", make_learner_source(f"return {value}")),
        "random",
        "experts:2",
        trust=trust,
    )
    formatted = "nan" if "nan" in value else value
    assert result.forfeit.by == "learner"
    assert result.forfeit.reason == f"round 1: the prediction is {formatted}; it must be 0 or 1"
    assert result.score == 32


def test_a_program_in_any_language_plays_over_its_pipes_and_receives_the_legal_labels(write):
    program = write("plain.txt", """
        import json, sys
        def send(**message): print(json.dumps(message), flush=True)
        send(type="hello", protocol=1, name="plain", version="1", role="adversary", legal=True)
        for request in map(json.loads, sys.stdin):
            echo = {key: request.get(key) for key in ("type", "game", "round")}
            if request["type"] == "pick": send(**echo, x=request["round"] % 3)
            if request["type"] == "label": send(**echo, y=request["legal"][-1])
        """)  # fmt: skip
    for predictions in ("label", "hidden"):
        result = api.play(
            "soa", f"exec:python3 {program}", "singletons:3", rounds=4, predictions=predictions
        )
        assert result.record.adversary.name == "plain"
        assert [(row["x"], row["y"]) for row in result.rows()] == [(1, 1), (2, 0), (0, 0), (1, 1)]


def test_a_program_that_lacks_a_package_only_on_its_second_start_voids_the_game(write):
    program = write("program.py", """
        import json, os, sys
        if os.path.exists(marker := __file__ + ".started"):
            import no_such_package
        open(marker, "w")
        hello = dict(type="hello", protocol=1, name="program", version="1", role="learner")
        print(json.dumps(hello), flush=True)
        sys.stdin.read()
        """)  # fmt: skip
    with pytest.raises(api.InternalError, match="lacks a package"):
        api.play(f"exec:{sys.executable} {program}", "bisect", "thresholds:7")
