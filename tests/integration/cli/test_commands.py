import pytest
from helpers.support import run_cli, run_cli_json


def test_the_built_in_tournament_tells_the_bots_apart_within_eighty_columns(tmp_path):
    text = run_cli("tournament", "--seed", "1", "--data", tmp_path).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert text.index("Mistakes") < text.index("Regret") < text.index("Overall")

    result = run_cli_json("tournament", "--data", tmp_path)
    assert (result["seed"], result["forfeits"], result["void"]) == (1, [], [])
    assert result["rounds"] > result["games"] > 1000
    rule_types = {(a["rules"]["lies"] > 0, a["rules"]["agnostic"]) for a in result["arenas"]}
    assert rule_types == {(False, False), (True, False), (False, True)}
    assert any(standings["value"] is None for standings in result["arenas"])
    for standings in result["arenas"]:
        worst = [row["worst"] for row in standings["learners"]]
        forced = [row["forced"] for row in standings["adversaries"]]
        assert worst[-1] > 1.3 * worst[0]
        assert forced[0] > 1.3 * forced[-1] or standings["rules"]["announce"] != "none"
    assert {a["rules"]["predictions"] for a in result["arenas"]} >= {"hidden", "proper"}
    assert {a["rules"]["announce"] for a in result["arenas"]} == {"none", "set", "sequence"}
    heuristic_arenas = {
        a["name"] for a in result["arenas"] for row in a["learners"] if row["heuristic"]
    }
    assert heuristic_arenas == {"disjunctions", "hidden"}


def test_play_reports_every_round():
    arguments = ["play", "soa", "optimal", "--class", f"thresholds:{2**52}", "--rounds", "60"]
    result = run_cli_json(*arguments)
    assert [result[key] for key in ("loss", "regret", "score", "value")] == [52] * 4
    assert result["forfeit"] is None
    assert len(result["rounds"]) == 60
    assert result["rounds"][0].keys() >= {"x", "p", "y", "learner_slip", "adversary_slip"}
    assert run_cli(*arguments).stdout.count("*\n") == 52


def test_a_printed_seed_replays_the_game():
    arguments = ["play", "hedge:eta=0.3", "coin", "--class", "experts:4", "--agnostic"]
    first = run_cli_json(*arguments)
    assert run_cli_json(*arguments, "--seed", first["seed"]) == first


def test_a_forfeit_is_a_result_and_a_bots_text_cannot_control_the_terminal(write):
    bot = write("rude.py", """
        class Rude(Learner):
            def predict(self, x):
                print("\\x1b[2J")
                raise ValueError("[bold]\\x1b]0;title\\x07")
        """)  # fmt: skip
    process = run_cli("play", bot, "random", "--class", "experts:2")
    assert "The learner forfeits in round 1: crashed with ValueError: [bold]" in process.stdout
    assert "rude.py, line 5" in process.stdout
    assert "\x1b" not in process.stdout + process.stderr


def test_solve_gives_dimensions_values_and_nulls():
    result = run_cli_json("solve", "intervals:64", "--vc", "--rounds", "7")
    assert [result[key] for key in ("hypotheses", "ldim", "vc", "value")] == [2081, 10, 2, 7]
    stumps = run_cli_json("solve", "stumps:3")
    assert stumps["hypotheses"] is stumps["ldim"] is None
    assert "Littlestone dimension  10" in run_cli("solve", "thresholds:1023").stdout


def test_list_shows_classes_and_bots():
    catalogue, text = run_cli_json("list"), run_cli("list").stdout
    assert {"soa", "winnow"} < {bot["name"] for bot in catalogue["learners"]}
    assert all(entry["spec"] in text for entry in catalogue["classes"])
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solve intervls:4 --json", "did you mean 'intervals'"),
        ("solve intervals:4 --lies 1", "give rounds too"),
        ("play soa optimal --class experts:2 --seed x", "a seed is a whole number"),
        ("tournament missing.toml", "missing.toml: no such file"),
        ("tournament --workers 0", "workers must be a whole number"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(arguments, message):
    process = run_cli(*arguments.split(), status=2)
    assert process.stdout == ""
    assert message in process.stderr
    assert process.stderr.count("\n") == 1
