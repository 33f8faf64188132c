"""Reading a tournament file."""

import pytest

from mistakebound.common.errors import BadInput
from mistakebound.tournament.config_file import read_tournament

VALID = """
house = ["soa", "random"]
[[arenas]]
class = "intervals:12"
[[arenas]]
class = "experts:3"
"""
CLOSES = "closes = 2027-03-01T17:00:00Z\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repetition = 3" + VALID, "t.toml: unknown key 'repetition'; did you mean 'repetitions'"),
        (VALID + "round = 3", "arena 2: unknown key 'round'; did you mean 'rounds'"),
        (VALID + "bots = []", "arena 2: 'bots' belongs at the top"),
        (VALID + "[clock]\nmoves = 1", r"\[clock\]: unknown key 'moves'"),
        (VALID + "oops", "not valid TOML.*"),
        (VALID.replace("intervals:12", "interval:12"), "arena 1: unknown class 'interval'"),
        (VALID.replace("intervals:12", "experts:3"), "two arenas are called 'experts:3'"),
        (VALID.replace('"soa"', '"sao"'), "house: .*did you mean 'soa'"),
        ('bots = ["none/*.py"]' + VALID, "bots: no file matches"),
        ('bots = ["exec:true"]' + VALID, "only with --trust"),
        ('name = "x"', "the key 'arenas' is missing"),
        ("closes = 2027-03-01T17:00:00" + VALID, "a time zone"),
        (CLOSES + CLOSES.replace("closes", "opens") + VALID, "opens must come before closes"),
        (VALID + "final = true", "final arenas need closes"),
    ],
)
def test_an_error_names_its_cause_and_location(write, text, message):
    with pytest.raises(BadInput, match=message):
        read_tournament(write("t.toml", text))


def test_an_arena_can_be_final_and_have_its_own_house_bots(write):
    text = CLOSES + VALID + 'final = true\nhouse = ["halving", "random"]'
    tournament = read_tournament(write("t.toml", text))
    assert [arena.name for arena in tournament.open_arenas] == ["intervals:12"]
    assert [spec.name for spec in tournament.house_specs] == ["soa", "random", "halving"]
    own_specs = tournament.house_specs_by_arena["experts:3"]
    assert [spec.name for spec in own_specs] == ["halving", "random"]
