"""Best response in a local tournament and in `compare`."""

import pytest
from helpers.support import FLAWED_BOTS, make_tournament_toml, run_cli

from mistakebound import api

TWO_THIRDS = FLAWED_BOTS / "two_thirds.py"
TOURNAMENT = """
repetitions = 3
max_batches = 2
best_response_steps = {steps}
house = ["soa", "ftl", "optimal", "random"]
[[arenas]]
class = "thresholds:63"
rounds = 12
[[arenas]]
class = "experts:2"
agnostic = true
rounds = 4
"""


def test_a_search_gives_one_result_in_any_process_and_is_stored(write, tmp_path):
    file, bots = write("t.toml", TOURNAMENT.format(steps=900)), [FLAWED_BOTS / "coin_flip.py"]
    bots.append(FLAWED_BOTS / "highest_label.py")
    trusted = api.tournament(file, bots=bots, seed=1, workers=1, trust=True)
    sandboxed = api.tournament(file, bots=bots, seed=1, workers=2, data=tmp_path / "data")
    resumed = api.tournament(file, bots=bots, workers=1, data=tmp_path / "data")
    assert trusted.as_json() == sandboxed.as_json() == resumed.as_json()


def test_zero_steps_disable_the_search_and_a_stored_tournament_can_enable_it(write, tmp_path):
    def get_row(steps):
        text = TOURNAMENT.format(steps=steps).partition('[[arenas]]\nclass = "experts')[0]
        result = api.tournament(
            write("t.toml", text),
            bots=[TWO_THIRDS],
            seed=1,
            trust=True,
            workers=1,
            data=tmp_path / "data",
        )
        return next(row for row in result.rows() if not row["house"])

    disabled, enabled = get_row(0), get_row(2000)
    assert (disabled["worst"], disabled["proved"], disabled["search"]) == (6, False, None)
    assert (enabled["worst"], enabled["against"], enabled["mean"]) == (
        9,
        "best-response",
        disabled["mean"],
    )
    assert get_row(0) == disabled


def test_the_terminal_marks_bounds_and_the_report_links_each_witness(write, tmp_path):
    file, report = write("t.toml", TOURNAMENT.format(steps=900)), tmp_path / "report"
    output = run_cli("tournament", file, "--report", report, "--replays", 0, "--workers", 1).stdout
    lines = [line.split() for line in output.splitlines()]
    assert next(line for line in lines if "soa" in line)[2] == "6.00"
    assert next(line for line in lines if "random" in line)[2].startswith("≤")
    assert "ftl (0/1)" in output
    assert "0/1: exact" in " ".join(output.split())
    for witness in (witnesses := list(report.glob("witness-*.html"))):
        assert (report / witness.read_text().split('href="')[1].split('"')[0]).is_file()
    assert len(witnesses) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            make_tournament_toml(house='"best-response"'),
            "house: best-response is computed against its opponent",
        ),
        (make_tournament_toml(top_level_keys='bots = ["best-response"]'), "every bot meets it"),
        (make_tournament_toml(search_steps=-1), "best_response_steps is -1"),
    ],
)
def test_a_tournament_file_cannot_list_best_response(write, text, message):
    with pytest.raises(api.BadInput, match=message):
        api.tournament(write("t.toml", text))


def test_compare_includes_best_response_and_distinguishes_it_from_optimal():
    options = {"spec": "experts:2", "agnostic": True, "rounds": 8, "repetitions": 2, "workers": 1}
    rows = api.compare(bots=["ftl", "minimax"], best_response_steps=3000, **options).rows()
    by_pairing = {(row["name"], row["adversary"]): row for row in rows}
    ftl, minimax = (by_pairing[name, "best-response"] for name in ("ftl", "minimax"))
    assert (ftl["regret"], ftl["proved"], ftl["search"]) == (4, False, "binary")
    assert (minimax["regret"], minimax["proved"]) == (pytest.approx(minimax["minimax"]), True)
    assert by_pairing["ftl", "optimal"]["proved"] is None
    without = api.compare(bots=["ftl"], best_response_steps=0, **options).rows()
    assert "best-response" not in {row["adversary"] for row in without}

    output = run_cli("compare", "--class", "experts:2", "--agnostic", "--rounds", 4, "--bot", "ftl")
    assert "≥2.00" in output.stdout
    assert "so it is no best response" in " ".join(output.stdout.split())
