"""One seeded game gives the same record in-process, through a child and over a websocket."""

import json
from contextlib import ExitStack

import pytest
from helpers.support import EXAMPLES, make_tournament_toml, start_server, wait_until

from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.solver import review_game
from mistakebound.tournament.config_file import read_tournament

ARENAS = [
    'class = "thresholds:99"',
    'class = "rectangles:4,5"\nlies = 1\npredictions = "probability"',
    'class = "stumps:2"\npredictions = "hidden"\nannounce = "set"',
    'class = "intervals:9"\npredictions = "proper"\nannounce = "sequence"',
    'class = "experts:3"\nagnostic = true\npredictions = "proper"\nlabels = "real"',
    'class = "table.csv"\npredictions = "proper"',
    f"class = '{EXAMPLES / 'unions.py'}'\npredictions = 'proper'",
]
TOML = "best_response_steps = 0\nhouse = []\nrepetitions = 12\nmax_batches = 1\n" + "".join(
    f"[[arenas]]\nrounds = 6\n{rules}\n" for rules in ARENAS
)
# Every hook draws from the generator, so one call too many or too few changes the game.
# Some hooks crash and some moves are illegal, so the order of failures is compared too.
BOTS = """
import numpy
def maybe_crash(bot):
    if bot.rng.random() < 0.02: raise ValueError(f"crashed in round {bot.game.round}")
class L(Learner):
    def start(self): maybe_crash(self)
    def propose(self):
        maybe_crash(self)
        return self.game.hypothesis_class.random_hypothesis(self.rng)
    def predict(self, x):
        p = numpy.float64(super().predict(x))
        return p if self.game.rules.predictions == "label" else p * self.rng.random()
    def update(self, x, y):
        assert self.game.sample[-1] == (x, y)
        maybe_crash(self)
class A(Adversary):
    def start(self): maybe_crash(self)
    def announce(self): return self.game.random_announcement(self.rng)
    def pick(self):
        maybe_crash(self)
        return numpy.array(self.game.random_point(self.rng)) if self.rng.random() > 0.01 else None
    def label(self, x, p):
        maybe_crash(self)
        if self.game.rules.labels == "real": return self.rng.random()
        return self.rng.choice(self.game.legal_labels(x) if self.rng.random() > 0.1 else [0, 1])
    def update(self, x, p, y):
        for _ in range(int(10 * p)): self.rng.random()
        maybe_crash(self)
"""


async def test_every_transport_gives_the_same_record(tmp_path, write):
    write("table.csv", "0,1,1\n1,0,1\n1,1,0\n0,0,0\n")
    bots = [f"{write('bots.py', BOTS)}:{name}" for name in "LA"]
    with ExitStack() as stack:
        server = stack.enter_context(start_server(tmp_path, TOML))
        stack.enter_context(server.connect(bots[0], "--games", "5"))
        stack.enter_context(server.connect(bots[1]))
        wait_until(lambda: len(server.list_games()) == 12 * len(ARENAS))
        remote = [server.get(f"/v1/games/{game['id']}") for game in server.list_games()]
    offenders = {game["forfeit"] and game["forfeit"]["by"] for game in remote}
    assert offenders == {None, "learner", "adversary"}

    tournament = read_tournament(tmp_path / "served.toml")
    for arena in tournament.arenas:
        expected = [game for game in remote if game["arena"] == arena.name]
        seeds = [
            tuple(int(game[r]["seed"], 16) for r in ("learner", "adversary")) for game in expected
        ]
        for trust in (True, False):
            specs = map(parse_bot_spec, bots)
            pair = [await inspect_bot(spec, [arena], tournament.clock, trust) for spec in specs]
            batch = Batch(arena, *pair, tournament.clock, dict(enumerate(seeds)))
            records = (await play_batch(batch, lambda _, record: record)).games
            for record in records:
                if forfeit := record.outcome.forfeit:
                    record.outcome.forfeit = forfeit.redact(len(record.moves.labels))
            games = [review_game(arena, record).as_json(record) for record in records]
            for local_game, remote_game in zip(
                json.loads(json.dumps(games)), expected, strict=True
            ):
                for role in ("learner", "adversary"):
                    local_game[role]["name"] = "guest/" + local_game[role]["name"]
                assert local_game | {"id": remote_game["id"]} == remote_game


@pytest.mark.parametrize("max_games", ["1", "256"])
def test_every_game_of_a_large_batch_is_played_once(tmp_path, max_games):
    with (
        start_server(tmp_path, make_tournament_toml(300)) as server,
        server.connect(EXAMPLES / "midpoint.py", "--games", max_games),
    ):
        assert [game["score"] for game in wait_until(server.list_games)] == [3] * 300
