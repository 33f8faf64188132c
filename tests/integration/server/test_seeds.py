"""No score depends on a bot's name or on the time of its upload."""

from collections import defaultdict

from helpers.support import FLAWED_BOTS, add_accounts, linux_only, start_server, wait_until

from mistakebound import api

RANDOM_BOT_SOURCE = (FLAWED_BOTS / "coin_flip.py").read_text()
TOURNAMENT_TOML = """
house = ["random"]
opponents = "house"
repetitions = 4
max_batches = 2
best_response_steps = 300
[[arenas]]
class = "thresholds:15"
rounds = 12
"""


@linux_only
def test_identical_uploads_get_identical_scores(tmp_path):
    names = ["first", "second", "edited"]
    tokens = add_accounts(tmp_path, *names)
    with start_server(tmp_path, TOURNAMENT_TOML) as server:
        for name, token in zip(names, tokens, strict=True):
            server.submit(
                (RANDOM_BOT_SOURCE + "#" * (name == "edited")).encode(), token, f"{name}.py"
            )
        wait_until(
            lambda: all(server.get_standings_row(f"{name}/{name}").get("rank") for name in names)
        )

        def list_first_batches(name):
            rounds_by_opponent = defaultdict(list)
            for summary in reversed(server.list_games(f"learner={name}/{name}")):
                game = server.get(f"/v1/games/{summary['id']}")
                rounds_by_opponent[game["adversary"]["name"]].append(game["rounds"])
            return {opponent: rounds[:4] for opponent, rounds in rounds_by_opponent.items()}

        first, second, edited = map(list_first_batches, names)
    assert first.keys() == {"random", "best-response"}
    assert first == second != edited


def test_identical_files_get_identical_scores_in_a_local_tournament(write, tmp_path):
    bots = [tmp_path / "first.py", tmp_path / "second.py"]
    for bot in bots:
        bot.write_text(RANDOM_BOT_SOURCE)
    rows = api.tournament(write("t.toml", TOURNAMENT_TOML), bots=bots, trust=True, workers=1).rows()
    first, second = ((row["worst"], row["mean"]) for row in rows if not row["house"])
    assert first == second
