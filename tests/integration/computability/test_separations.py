"""What each class of the paper shows under a budget."""

import json
from itertools import product

import pytest
from helpers import brute
from helpers.support import make_arena, make_factory, play_game

from mistakebound import api
from mistakebound.bots import Game
from mistakebound.classes import load_class
from mistakebound.classes.computability.machine import run_program
from mistakebound.classes.computability.partition import count_points_before, get_point_range

HALTING_LEARNERS = [("h-halt", "b-halt"), ("h-halt-dr", "b-halt-dr")]


def play_for_score(learner, adversary, spec, rounds=32):
    outcome = play_game(learner, adversary, make_arena(spec, rounds=rounds)).outcome
    assert outcome.forfeit is None
    return outcome.score


@pytest.mark.parametrize(
    ("spec", "ldim"),
    [
        ("h-prime:3", 3),
        ("h-prime:4", 4),
        ("h-halt:20,100", 2),
        ("h-halt:1,100", 1),
        ("h-halt-dr:20,100", 2),
        ("h-ext:20,100", 2),
        ("h-halting:20,100", 1),
        ("h-split:4,rote", 1),
    ],
)
def test_the_solver_and_brute_force_confirm_each_dimension(spec, ldim):
    hypotheses = load_class(spec)
    points = hypotheses.point_listing
    rows = [[hypotheses.evaluate(h, x) for x in points] for h in hypotheses.listing]
    assert rows == hypotheses.table().tolist()
    assert not hypotheses.closed_form
    assert api.solve(spec).ldim == ldim == brute.compute_ldim(rows)


@pytest.mark.parametrize("depth", [3, 4, 5])
def test_a_is_optimal_and_not_anytime_optimal(depth):
    spec, first = f"h-prime:{depth}", 2**depth + 1
    result = api.audit("learner-a", spec)
    assert (result.proved, result.worst) == (True, depth)
    assert (result.optimal, result.anytime_optimal) == (True, False)
    expected = {"after": [(first, 1)], "point": first + 1, "forced": 1, "significant": False}
    assert result.missed == expected
    assert play_for_score("learner-a", "points-of-e", spec) == depth - 1
    assert play_for_score("soa", "points-of-e", spec) == 1


def test_a_as_printed_is_unbounded_and_errs_five_times_without_repeats(tmp_path):
    result = api.audit("learner-a:printed=true", "h-prime:3")
    assert (result.proved, result.unbounded, result.optimal) == (True, True, False)
    assert result.witness[result.loop :] == [(9, 1)]
    (file := tmp_path / "sample.json").write_text("[[4,0], [2,0], [1,0], [9,1], [10,1]]")
    assert play_for_score("learner-a:printed=true", f"replay:file={file}", "h-prime:3", 5) == 5
    assert play_for_score("learner-a", f"replay:file={file}", "h-prime:3", 5) == 3


@pytest.mark.parametrize(("family", "b"), [*HALTING_LEARNERS, ("h-ext", "b-ext")])
def test_b_is_proved_to_stay_within_two_where_budgeted_soa_is_not(family, b):
    for steps in (3, 100):  # Program 2 halts at step 4.
        result = api.audit(b, f"{family}:3,{steps}")
        assert (result.proved, result.worst, result.optimal) == (True, 2, True)
    assert api.audit("budget-soa:steps=3", f"{family}:3,100").optimal is False
    assert api.audit("budget-soa:steps=4", f"{family}:3,100").anytime_optimal


@pytest.mark.parametrize(("family", "b"), HALTING_LEARNERS)
def test_budgeted_soa_slips_exactly_on_programs_that_halt_late(family, b):
    spec = f"{family}:32,100"
    for e in sorted({h[0] for h in load_class(spec).listing}):
        halts_late = run_program(e, e, 100).halted and not run_program(e, e, 10).halted
        game = api.play("budget-soa:steps=10", f"late-halt:program={e}", spec, rounds=4, seed=0)
        assert [row["learner_slip"] for row in game.rows()][:2] == [0, halts_late]
        assert (game.score == 3) == halts_late
        assert play_for_score(b, f"late-halt:program={e}", spec) <= 2


def test_b_of_the_appendix_as_printed_errs_three_times():
    result = api.audit("b-ext:printed=true", "h-ext:3,100")
    (e, _), _ = result.witness[0]
    assert (result.worst, run_program(e, e, 100).output) == (3, 0)


@pytest.mark.parametrize("steps", [3, 10, 20])
def test_a_budgeted_learner_is_forced_past_the_dimension(steps):
    for learner in ("budget-soa", "b-ext"):
        assert play_for_score(f"{learner}:steps={steps}", "late-halt", "h-ext:32,100") == 3
    assert play_for_score(f"budget-soa:steps={steps}", "late-halt", "h-halting:32,100") == 2
    assert play_for_score("budget-soa:steps=100", "late-halt", "h-ext:32,100") == 2
    assert play_for_score("budget-soa:steps=100", "late-halt", "h-halting:32,100") == 1


def test_lemma_38_the_forced_prediction_is_one_less_the_programs_output():
    for e in sorted({h[0] for h in load_class("h-ext:32,100").listing}):
        result = api.solve("h-ext:32,100", after=[((e, 1), 1)], point=(e, 3)).significance
        output = run_program(e, e, 100).output
        assert result.optimal == (output in (0, 1))
        assert not result.optimal or result.forced == 1 - output


def test_h_init_has_vc_one_and_a_dimension_that_grows_with_the_budget():
    depths = []
    for steps in (3, 12, 60, 200, 2000):
        result = api.solve(spec := f"h-init:1024,{steps}", vc=True)
        assert result.vc == 1
        assert play_for_score("soa", "halting-times", spec) == result.ldim
        depths.append(result.ldim)
    assert depths == sorted(set(depths))


def test_the_point_ranges_partition_the_natural_numbers():
    points = [x for i in range(12) for j in range(i + 1) for x in get_point_range(i - j, j)]
    assert points == list(range(count_points_before(12)))


BLIND = """
class Blind(Learner):
    def __init__(self, salt=0):
        self.state = salt
    def predict(self, x):
        return (self.state * 31 + x * x) % 7 % 2
    def update(self, x, y):
        self.state = (self.state * 3 + y) % 1009
"""


@pytest.mark.parametrize("mistake_bound", [0, 1, 7, 20])
def test_h_split_forces_one_more_than_any_bound_on_each_learner(mistake_bound, write):
    file = write("blind.py", BLIND)
    learners = [str(file), "rote", f"{file}:salt=5"]
    arena = make_arena(f"h-split:{mistake_bound},{','.join(learners)}", rounds=mistake_bound + 1)
    assert api.solve(f"h-split:{mistake_bound},{file},rote").ldim == 1
    for index, learner in enumerate(learners):
        adversary = f"diagonal:against={index}"
        assert play_game(learner, adversary, arena).outcome.score == mistake_bound + 1
        for other_learner in ("soa", "dovetail"):
            assert play_game(other_learner, adversary, arena).outcome.score <= 1


def test_h_split_is_sent_to_workers_and_to_sandboxed_bots(write, tmp_path):
    write("bots/blind.py", BLIND)
    file = write(
        "bots/split.toml",
        'bots = ["blind.py"]\nhouse = ["soa", "diagonal"]\nrepetitions = 1\n'
        '[[arenas]]\nclass = "h-split:20,blind.py"\nrounds = 21',
    )
    (result,) = api.tournament(file, workers=2).as_json()["arenas"]
    assert {row["name"]: row["worst"] for row in result["learners"]} == {"soa": 1, "blind": 21}
    bot = tmp_path / "bots" / "blind.py"
    assert api.audit(bot, f"h-split:1,{bot}", rounds=2).worst == 2


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("soa", "predicts otherwise"),
        ("self.rng.getrandbits(1)", "predicts otherwise"),
        ("1 / 0", "ZeroDivisionError"),
        ("optimal", "not the learner"),
        ("budget-soa", "does not play"),
        ("hedge", "does not play"),
        ("exec:true", "may not run a command"),
    ],
)
def test_h_split_rejects_an_unsuitable_learner(learner, message, write):
    if not learner[0].isalpha() or "." in learner:
        learner = write(
            "mine.py", f"\nclass Mine(Learner):\n def predict(self, x): return {learner}"
        )
    with pytest.raises(api.BadInput, match=message):
        load_class(f"h-split:6,{learner}")


def test_a_certificate_cannot_choose_a_learner_to_run(write):
    file = write("tree.json", json.dumps({"class": "h-split:1,rote", "depth": 0, "tree": {}}))
    with pytest.raises(api.BadInput, match="not built in"):
        api.verify(file)


@pytest.mark.parametrize(
    "spec",
    [
        "h-prime:13", "h-prime:2", "h-halt:1025,10", "h-ext:10,100001", "h-init:1e30,1e30",
        "h-halting:0,1", "h-halt-dr:5", "h-split:41,rote", "h-split:3", "h-split:x,rote",
        "h-split:1" + ",rote" * 9,
    ],
)  # fmt: skip
def test_a_spec_past_the_limits_is_refused(spec):
    with pytest.raises(api.BadInput, match=r"must be a whole number|write it as"):
        load_class(spec)


def test_the_built_in_tournament_shows_every_separation():
    rows = api.tournament("computability", seed=0, workers=1).rows()
    worst = {(row["arena"], row["name"]): row.get("worst") for row in rows}
    assert all(row["worst"] == row["value"] for row in rows if row["name"] == "soa")
    for name in ("halt", "halt-dr", "ext"):
        assert (worst[name, f"b-{name}"], worst[name, "budget-soa"]) == (2, 3)
        assert worst[name, "rote"] > 2
    assert (worst["halting", "dovetail"], worst["halting", "budget-soa"]) == (1, 2)
    assert min(worst["split", "rote"], worst["split", "rote:guess=1"]) >= 9
    assert not any(row["forfeits"] for row in rows)


def test_the_papers_bots_do_not_support_other_games():
    arenas = [
        make_arena("thresholds:7"),
        make_arena("h-halt:8,10", lies=1),
        make_arena("h-prime:3", agnostic=True),
    ]
    for name, arena in product(["rote", "dovetail", "b-halt", "learner-a", "late-halt"], arenas):
        assert not make_factory(name).bot_class.supports(Game(arena))
