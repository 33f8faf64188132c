"""Audits: their verdicts, their witnesses and the bounds that they check."""

import math
import random
import shlex
from random import Random

import pytest
from helpers import brute, flawed
from helpers.support import FLAWED_BOTS, linux_only, run_cli, run_cli_json

from mistakebound import api
from mistakebound.bots import Adversary, Aggregator, Learner


@pytest.fixture
def table(tmp_path):
    """A function that writes `rows` as a CSV class file, and returns its path."""

    def write_table(rows=brute.NINE_ROWS):
        path = tmp_path / "table.csv"
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return path

    return write_table


class Zero(Learner):
    def predict(self, x):
        return 0


def create_automaton(rng, point_count):
    """A random learner with three states, and a function that lists its mistakes on a sample."""
    predictions = [[rng.getrandbits(1) for _ in range(point_count)] for _ in range(3)]
    transitions = [[[rng.randrange(3) for _ in "01"] for _ in range(point_count)] for _ in range(3)]
    respects_forced_labels = rng.random() < 0.7

    class Automaton(Learner):
        state = 0

        def predict(self, x):
            legal = self.game.legal_labels(x)
            is_forced = respects_forced_labels and len(legal) == 1
            return legal[0] if is_forced else predictions[self.state][x]

        def update(self, x, y):
            self.state = transitions[self.state][x][y]

    def list_mistakes(rows, sample):
        state, mistakes = 0, []
        for x, y in sample:
            is_forced = respects_forced_labels and len({row[x] for row in rows}) == 1
            mistakes.append(not is_forced and predictions[state][x] != y)
            state, rows = transitions[state][x][y], restrict_rows(rows, [(x, y)])
        return mistakes

    return Automaton, list_mistakes


def restrict_rows(rows, sample):
    return [row for row in rows if all(row[x] == y for x, y in sample)]


def test_audits_agree_with_exhaustive_enumeration(table):
    rng = Random(0)
    for _ in range(60):
        rows, rounds = brute.make_random_rows(rng, 8, 4), rng.randint(1, 4)
        learner, list_mistakes = create_automaton(rng, len(rows[0]))
        mistakes = {s: list_mistakes(rows, s) for s in brute.enumerate_samples(rows, rounds)}
        worst = max(map(sum, mistakes.values()))
        lengths = range(rounds + 1)
        shortest = min(n for m in mistakes.values() for n in lengths if sum(m[:n]) == worst)
        is_anytime_optimal = all(
            sum(m[n:]) <= brute.compute_ldim(restrict_rows(rows, sample[:n]))
            for sample, m in mistakes.items()
            for n in range(rounds)
        )
        report = api.audit(learner, table(rows), rounds=rounds)
        assert (report.worst, report.proved, len(report.witness)) == (worst, True, shortest)
        assert sum(list_mistakes(rows, report.witness)) == worst
        assert restrict_rows(rows, report.witness)
        assert report.optimal == (worst <= brute.compute_ldim(rows))
        assert report.anytime_optimal == is_anytime_optimal
        if not is_anytime_optimal:
            sample, after = report.anytime_witness, report.anytime_after
            remaining_ldim = brute.compute_ldim(restrict_rows(rows, sample[:after]))
            assert sum(list_mistakes(rows, sample)[after:]) > remaining_ldim

        any_length = api.audit(learner, table(rows))
        assert any_length.proved
        if any_length.unbounded:
            sample = any_length.witness + 20 * any_length.witness[any_length.loop :]
            assert sum(list_mistakes(rows, sample)) > 20
        else:
            assert any_length.worst == api.audit(learner, table(rows), rounds=100).worst >= worst


def test_halving_errs_three_times_on_the_nine_hypotheses_and_its_witness_replays(table, tmp_path):
    report = run_cli_json("audit", "halving", "--class", table(), "--witness", tmp_path / "w.json")
    keys = "worst", "unbounded", "proved", "optimal", "anytime_optimal", "value"
    assert [report[key] for key in keys] == [3, False, True, False, False, 2]
    assert len(report["witness"]) == 3
    replay = f"replay:file={tmp_path / 'w.json'}"
    assert api.play("halving", replay, table()).score == 3
    text = " ".join(run_cli("play", "halving", replay, "--class", table()).stdout.split())
    assert "where label 1 leaves dimension 2 and label 0 leaves 1; this gave away 1" in text


@pytest.mark.parametrize("learner", ["soa", "minimax"])
def test_soa_is_proved_optimal_on_the_nine_hypotheses(learner, table):
    report = api.audit(learner, table())
    assert report.worst == 2
    assert (report.proved, report.optimal, report.anytime_optimal) == (True, True, True)


@pytest.mark.parametrize(("spec", "worst"), [("thresholds:63", 6), ("intervals:12", 5)])
def test_the_search_is_complete_on_thousands_of_states(spec, worst):
    report = api.audit("soa", spec, budget=600)
    assert (report.worst, report.proved, report.anytime_optimal) == (worst, True, True)


def test_a_constant_learner_has_unbounded_mistakes(tmp_path):
    report = api.audit(Zero, "thresholds:7", witness=tmp_path / "w.json")
    assert (report.worst, report.unbounded, report.proved, report.optimal) == (
        None,
        True,
        True,
        False,
    )
    assert api.play(Zero, f"replay:file={tmp_path / 'w.json'}", "thresholds:7").score == 32
    assert api.audit(Zero, "thresholds:7", rounds=9).worst == 9


def test_a_mistake_on_a_repeated_point_is_found():
    class WrongOnRepeat(Learner):
        last = None

        def predict(self, x):
            sides = self.game.version_space.split(x)
            return (sides[1].count() >= sides[0].count()) ^ (x == self.last)

        def update(self, x, y):
            self.last = x

    assert api.audit(WrongOnRepeat, "thresholds:3").unbounded


@pytest.mark.parametrize(
    "is_flipped",
    [
        lambda game: game.round == 6,
        lambda game: game.rounds_left == 2,
        lambda game: len(game.sample) == 5,
        lambda game: game.losses.max() == 5,
    ],
)
def test_states_are_not_merged_over_what_the_learner_reads_from_its_game(is_flipped):
    class FlipsLate(Learner):
        def predict(self, x):
            legal = self.game.legal_labels(x)
            return 0 if len(legal) == 2 else legal[0] ^ is_flipped(self.game)

    report = api.audit(FlipsLate, "thresholds:1", rounds=7)
    assert (report.worst, report.proved) == (2, True)


def test_a_learner_with_global_or_closure_state_is_replayed_not_cloned():
    shared = {}

    class Global(Learner):
        def start(self):
            shared.clear()

        def predict(self, x):
            return shared.get(x, 0)

        def update(self, x, y):
            shared[x] = y

    class Closure(Learner):
        def start(self):
            seen = {}
            self.predict = lambda x: seen.get(x, 0)
            self.update = seen.__setitem__

        def predict(self, x):
            raise AssertionError

    for learner in (Global, Closure):
        report = api.audit(learner, "thresholds:3", rounds=4)
        assert (report.worst, report.proved) == (3, True)
        any_length = api.audit(learner, "thresholds:3", budget=0.3)
        assert (any_length.proved, any_length.unbounded, any_length.optimal) == (False, None, False)
        assert "No states were merged" in any_length.note


@pytest.mark.parametrize(
    "draw",
    [
        lambda bot: bot.rng.random() < 1e-9,
        lambda bot: random.random() < 1e-9,
        lambda bot: random.SystemRandom().getrandbits(1),
    ],
)
def test_a_randomised_learner_gets_a_score_and_no_proof(draw):
    class Randomised(Learner):
        def predict(self, x):
            return draw(self)

    report = api.audit(Randomised, "thresholds:7", budget=1)
    assert (report.proved, report.optimal, report.rounds) == (False, False, 32)
    assert report.worst > 10
    assert "is random" in report.note


def test_a_learner_that_reads_the_round_count_requires_rounds():
    class LengthDependent(Learner):
        def predict(self, x):
            return self.game.rules.rounds < 100

    with pytest.raises(api.BadInput, match="give rounds"):
        api.audit(LengthDependent, "thresholds:3")


def test_a_bot_file_is_audited_in_a_child_and_a_crash_has_a_witness(write):
    bot = write("crashing.py", """
        class Crashing(Learner):
            def predict(self, x):
                print("noise")
                return self.game.legal_labels(x)[0] if x < LIMIT else 1 // 0
        LIMIT = 5
        """)  # fmt: skip
    assert api.audit(bot, "thresholds:5").worst == 5
    report = run_cli_json("audit", bot, "--class", "thresholds:6")
    assert (report["proved"], report["witness"]) == (False, [[5, 0]])
    assert "ZeroDivisionError" in report["note"]
    bot.write_text(bot.read_text().replace("1 // 0", "os._exit(3)"))
    output = " ".join(run_cli("audit", bot, "--class", "thresholds:6").stdout.split())
    assert "exited with status 3, at point 5" in output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1, 0], [2, 1]]", "example 2: the label 1 is not legal"),
        ("[[9, 0]]", "example 1: 9 is not a point"),
        ("[]", "no example"),
        ("{", "must hold a witness"),
    ],
)
def test_a_bad_witness_is_bad_input(write, text, cause):
    with pytest.raises(api.BadInput, match=cause):
        api.play("soa", f"replay:file={write('w.json', text)}", "thresholds:7")


def test_a_failure_that_occurs_only_in_a_clone_is_not_a_forfeit():
    class SampleHolder(Learner):
        def start(self):
            self.sample = self.game.sample

        def predict(self, x):
            return self.sample[-1][1] if len(self.game.sample) else 0

    report = api.audit(SampleHolder, "thresholds:3", rounds=4)
    assert (report.worst, report.proved) == (4, True)


def test_a_learner_that_reads_the_horizon_gets_no_proof_for_every_length():
    class LengthDependent(Learner):
        def predict(self, x):
            return 0 if self.game.rules.rounds == 100 else max(self.game.legal_labels(x))

    with pytest.raises(api.BadInput, match="give rounds"):
        api.audit(LengthDependent, "thresholds:3")


def run_replay_command(output):
    return run_cli_json("play", *shlex.split(output.partition("mistakebound play ")[2]))


def test_one_command_refutes_the_regret_bound_of_a_bot_file(write, tmp_path):
    bot = write("cubic.py", """
        class Cubic(Aggregator):
            def weights(self):
                return (1 + self.game.losses - self.game.losses.min()) ** -3
            def regret_bound(self, rounds):
                return (rounds * self.log_size / 2) ** 0.5
        """)  # fmt: skip
    rules = "--class", "experts:2", "--agnostic", "--rounds", 12
    output = run_cli("audit", bot, *rules, "--witness", tmp_path / "w.json").stdout
    expected = flawed.compute_worst_regret(
        lambda losses, *_: (1 + losses - losses.min(axis=1, keepdims=True)) ** -3, 2, 12
    )
    assert (
        f"The bound is false: after 12 rounds the score is {expected:.4f}, above 2.0393." in output
    )
    assert run_replay_command(output)["score"] == pytest.approx(expected)


def test_a_regret_bound_is_checked_after_each_round():
    class UnderstatedBound(Aggregator):
        def weights(self):
            return 2**-self.game.losses

        def regret_bound(self, rounds):
            return 0.4 * rounds

    rules = {"agnostic": True, "rounds": 8}
    violation = api.audit(UnderstatedBound, "experts:2", **rules).violation
    assert violation == {"round": 1, "score": 0.5, "bound": 0.4}
    hedge = api.audit("hedge", "experts:2", **rules)
    assert (hedge.bound, hedge.violation) == (pytest.approx(math.sqrt(4 * math.log(2))), None)
    assert api.audit("hedge", "experts:2", bound=1, **rules).violation["score"] == hedge.worst
    assert api.audit(Zero, "thresholds:7", bound=10**9).violation["score"] == 10**9 + 1


@pytest.mark.parametrize(
    "rules",
    [
        {"lies": 1},
        {"predictions": "probability"},
        {"predictions": "hidden", "announce": "set"},
        {"agnostic": True, "predictions": "label", "announce": "sequence"},
        {"agnostic": True},
    ],
    ids=str,
)
def test_minimax_is_audited_at_the_value_under_other_rules(rules, table, tmp_path):
    rows, witness = [(0, 0), (1, 0), (1, 1)], tmp_path / "w.json"
    report = api.audit("minimax", table(rows), rounds=3, witness=witness, **rules)
    assert (report.worst, report.proved, report.optimal) == (
        pytest.approx(report.value),
        True,
        True,
    )
    if "announce" not in rules:
        assert report.worst == pytest.approx(
            brute.compute_game_value(rows, 3, **{"predictions": report.rules.predictions} | rules)
        )
    replayed = api.play("minimax", f"replay:file={witness}", table(rows), rounds=3, **rules)
    assert replayed.score == report.worst


@pytest.mark.parametrize("predictions", ["label", "proper"])
def test_an_adversarys_witness_is_a_learner_that_replays(predictions, tmp_path):
    class OverstatedGuarantee(Adversary):
        def pick(self):
            return [3, 5, 6][min(self.game.round, 3) - 1]

        def label(self, x, p):
            return 1

        def guarantee(self):
            return 3

    witness, rules = tmp_path / "w.json", {"rounds": 4, "predictions": predictions}
    report = api.audit(OverstatedGuarantee, "thresholds:7", witness=witness, **rules)
    assert (report.worst, report.proved, report.optimal) == (0, True, False)
    assert (report.violation["bound"], report.as_json()["adversary"]) == (3, "OverstatedGuarantee")
    learner = f"replay-predictions:file={witness}"
    assert api.play(learner, OverstatedGuarantee, "thresholds:7", **rules).score == 0


def test_a_randomised_bot_gets_a_mean_and_a_witness_that_replays_with_its_seed(tmp_path):
    bot, witness = FLAWED_BOTS / "coin_flip.py", tmp_path / "w.json"
    report = api.audit(bot, "thresholds:7", rounds=9, budget=1, trust=True, seed=1, witness=witness)
    assert report.low - 0.3 < 3 + 6 / 2 < report.high + 0.3
    replayed = api.play(bot, f"replay:file={witness}", "thresholds:7", rounds=9, seed=report.seed)
    assert replayed.record.moves.predictions == report.predictions


@linux_only
def test_a_bot_with_state_between_games_gets_a_witness_that_replays(tmp_path):
    bot, witness = FLAWED_BOTS / "class_state.py", tmp_path / "w.json"
    report = api.audit(bot, "thresholds:2", rounds=2, witness=witness)
    assert report.worst == api.play(bot, f"replay:file={witness}", "thresholds:2", rounds=2).score


def test_the_point_at_which_a_learner_hangs_is_named(write):
    bot = write("hangs.py", """
        class Hangs(Learner):
            def predict(self, x):
                while x == 11 and self.game.round == 2: pass
                return self.game.legal_labels(x)[0]
        """)  # fmt: skip
    report = api.audit(bot, "thresholds:15", budget=10)
    assert "round 2: ran out of time" in report.forfeit
    assert (report.forfeit.endswith("at point 11"), report.witness[-1][0]) == (True, 11)


def test_a_small_budget_on_a_large_table_still_gives_a_witness():
    report = api.audit("halving", "random:300,3000,0.5,1", budget=2)
    assert (report.worst > 5, report.proved) == (True, False)
    assert "ran out of time" in report.note
