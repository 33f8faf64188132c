"""A game's record is independent of the other games in its process."""

import asyncio
import pickle
import random
import sys
import types
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from helpers.support import (
    FLAWED_BOTS,
    find_worst_case,
    make_arena,
    make_learner_source,
    run_cli_json,
    start_server,
    wait_until,
)

from mistakebound import api
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.game import seeds
from mistakebound.game.rules import Clock
from mistakebound.tournament.trials import TrialRunner

# Each value is the code above the class, the code in its body, and an expression for a list.
STATE_LOCATIONS = {
    "self": ("", "def start(self): self.history = []", "self.history"),
    "class": ("", "history = []", "self.history"),
    "rebound class": ("", "def start(self): type(self).history = []", "self.history"),
    "module": ("history = []", "", "history"),
    "rebound module": (
        "",
        "def start(self):\n        global history\n        history = []",
        "history",
    ),
    "helper": ("import helper", "", "helper.history"),
    "lazy helper": ("def get():\n    import helper\n    return helper.history", "", "get()"),
    "default argument": ("def get(history=[]): return history", "", "get()"),
    "bound method": ("get = {0: []}.get", "", "get(0)"),
    "package": ("from . import helper", "", "helper.history"),
    "cache": ("from functools import cache\n@cache\ndef get(): return []", "", "get()"),
}
# Each value is the code above the class, and an expression for a number from 0 to 1.
GENERATORS = {
    "own": ("", "self.rng.random()"),
    "global": ("import random", "random.random()"),
    "imported": ("from random import gauss", "gauss(0, 1) % 1"),
    "numpy": ("import numpy as np", "np.random.randn() % 1"),
    "unseeded": ("import numpy as np", "np.random.default_rng().random()"),
    "module's": ("import random\nrng = random.Random()", "rng.random()"),
    "reseeded": ("from random import random, seed", "seed() or random()"),
    "seeded at import": ("import random\nrandom.seed(3)", "random.random()"),
}
BOT = """from mistakebound.bots import Adversary, Learner
{header}
class Mine({base}):
    {body}
    def draw(self):
        {history}.append({number})
        return sum({history}) % 1
"""
HOOKS = {
    "Learner": "    def predict(self, x): return self.draw()",
    "Adversary": "    def pick(self): return int(15 * self.draw())\n"
    "    def label(self, x, p): return self.draw() < p",
}
RULES = {"rounds": 6, "agnostic": True}
ARENA = make_arena("thresholds:15", **RULES)
DEFAULT_CLOCK = Clock()


def write_bot(directory, location, generator, base="Learner"):
    (state_header, body, history), (random_header, number) = (
        STATE_LOCATIONS[location],
        GENERATORS[generator],
    )
    header = f"{state_header}\n{random_header}"
    source = (
        BOT.format(header=header, base=base, body=body, history=history, number=number)
        + HOOKS[base]
    )
    name = f"{base}{list(STATE_LOCATIONS).index(location)}{list(GENERATORS).index(generator)}"
    if "helper" not in state_header:
        (path := directory / f"{name}.py").write_text(source)
        return path
    (path := directory / name).mkdir(exist_ok=True)
    (path / "bot.py").write_text(source)
    (path / "helper.py").write_text("history = []")
    (path / "__init__.py").write_text("from .bot import Mine")
    return path


def write_advice(write, row_count):
    rng = random.Random(0)
    rows = [",".join(str(rng.randrange(2)) for _ in "abcy") for _ in range(row_count)]
    return write("advice.csv", "\n".join(["a,b,c,y", *rows]))


async def make_batch(bots, game_seeds, trust=False, arena=ARENA, clock=DEFAULT_CLOCK):
    sandbox = None if trust else SandboxConfig()
    specs = map(parse_bot_spec, bots)
    runnables = [await inspect_bot(spec, [arena], clock, trust, False, sandbox) for spec in specs]
    return Batch(arena, *runnables, clock, dict(enumerate(game_seeds)))


async def play_games(bots, game_seeds, **options):
    batch = await make_batch(bots, game_seeds, **options)
    return (await play_batch(batch, lambda _, record: record)).games


def list_moves(records):
    assert [record.outcome.forfeit for record in records] == [None] * len(records)
    return [(r.moves.points, r.moves.predictions, r.moves.labels) for r in records]


def draw_cases(count, seed):
    """Returns `count` pairs, in which every location and every generator occurs."""
    rng, locations, generators = random.Random(seed), [*STATE_LOCATIONS], [*GENERATORS]
    rng.shuffle(locations), rng.shuffle(generators)
    return [(locations[i % len(locations)], generators[i % len(generators)]) for i in range(count)]


@pytest.mark.parametrize(
    ("learner_case", "adversary_case"), [*zip(draw_cases(11, 0), draw_cases(11, 1), strict=True)]
)
def test_a_seed_gives_one_record_however_the_game_is_played(tmp_path, learner_case, adversary_case):
    bots = write_bot(tmp_path, *learner_case), write_bot(tmp_path, *adversary_case, "Adversary")
    # The reference keeps its state in `self`, and has a process for each game.
    reference_bots = [
        write_bot(tmp_path, "self", learner_case[1]),
        write_bot(tmp_path, "self", adversary_case[1], "Adversary"),
    ]
    expected = [
        api.play(*reference_bots, "thresholds:15", seed=n, **RULES).record for n in range(2)
    ]
    # The largest batch is split into concurrent groups, which happens only for child processes.
    for trust, size in product((False, True), (1, 3, 130)):
        game_seeds = [seeds.derive_game_seeds(n % 2) for n in range(size)]
        games = asyncio.run(play_games(bots, game_seeds, trust=trust))
        assert list_moves(games) == list_moves([expected[n % 2] for n in range(size)])
    is_seeded_by_bot = {learner_case[1], adversary_case[1]} == {"seeded at import"}
    assert (list_moves(expected[:1]) == list_moves(expected[1:])) == is_seeded_by_bot


@pytest.mark.parametrize("case", draw_cases(11, 2))
def test_a_trial_and_a_comparison_play_as_single_games_do(tmp_path, case):
    bot = write_bot(tmp_path, *case)

    async def run_trial():
        house = await inspect_bot(parse_bot_spec("coin"), [ARENA], Clock(), False, True)
        return await TrialRunner([ARENA], [house], Clock(), SandboxConfig()).run_trial(
            parse_bot_spec(bot)
        )

    (trial_game,) = asyncio.run(run_trial())["games"]
    seed = seeds.derive_seed(0, parse_bot_spec(bot).version, ARENA.name, "coin") % 10**9
    assert (
        api.play(bot, "coin", "thresholds:15", seed=seed, trust=True, **RULES).score
        == trial_game["score"]
    )

    options = {"bots": [bot], "adversaries": ["coin"], "repetitions": 3, "seed": 5}
    rows = api.compare(spec="thresholds:15", **options, **RULES).rows()
    (row,) = [row for row in rows if row["name"] == bot.stem]
    pairs = [
        (seeds.derive_seed(5, "learner", n), seeds.derive_seed(5, "adversary", n)) for n in range(3)
    ]
    games = [asyncio.run(play_games([bot, "coin"], [pair], trust=True))[0] for pair in pairs]
    assert row["loss"] == pytest.approx(np.mean([game.outcome.loss for game in games]))


def test_connected_bots_play_as_single_games_do(tmp_path):
    cases = [("rebound module", "numpy"), ("lazy helper", "module's"), ("class", "global")]
    bots = [write_bot(tmp_path, *case) for case in cases]
    settings = 'best_response_steps = 0\nhouse = ["coin"]\nrepetitions = 4\nmax_batches = 1\n'
    settings += '[[arenas]]\nclass = "thresholds:15"\nrounds = 6\nagnostic = true'
    with ExitStack() as stack:
        server = stack.enter_context(start_server(tmp_path, settings))
        for bot in bots:
            stack.enter_context(server.connect(bot))
        wait_until(lambda: len(server.list_games()) == 4 * len(bots))
        games = [server.get(f"/v1/games/{game['id']}") for game in server.list_games()]
    for game in games:
        (bot,) = [path for path in bots if game["learner"]["name"] == f"guest/{path.stem}"]
        pair = [int(game[role]["seed"], 16) for role in ("learner", "adversary")]
        (single_game,) = asyncio.run(play_games([bot, "coin"], [pair]))
        assert [entry["p"] for entry in game["rounds"]] == single_game.moves.predictions


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize("name", ["module_state", "class_state"])
def test_halving_with_global_state_keeps_its_bound_in_a_tournament(write, name, trust):
    settings = 'house = ["random", "optimal"]\n[[arenas]]\nclass = "thresholds:15"\nrounds = 8'
    result = api.tournament(
        write("t.toml", settings), bots=[FLAWED_BOTS / f"{name}.py"], trust=trust, workers=1
    )
    (row,) = [row for row in result.rows() if row["name"] == name]
    assert (row["worst"], row["forfeits"], row["proved"]) == (4, 0, True)


async def test_a_bot_whose_game_fits_in_memory_plays_a_batch_of_any_size():
    arena, bots = make_arena("thresholds:15", rounds=6), [FLAWED_BOTS / "large_state.py", "optimal"]
    games = await play_games(bots, [(n, n) for n in range(12)], arena=arena)
    assert [(game.outcome.score, game.outcome.forfeit) for game in games] == [(4, None)] * 12


def test_a_bot_that_fills_the_memory_is_still_searched(write):
    settings = (
        'house = ["random"]\n[limits]\nmemory = 200\n[[arenas]]\nclass = "thresholds:3"\nrounds = 3'
    )
    result = api.tournament(
        write("t.toml", settings), bots=[FLAWED_BOTS / "large_state.py"], workers=1
    )
    (row,) = [row for row in result.rows() if row["name"] == "large_state"]
    assert (row["worst"], row["forfeits"], row["proved"]) == (2, 0, True)


@pytest.mark.parametrize("failure", ["os._exit(1)", "time.sleep(60)", "time.sleep(0.25)"])
async def test_a_failed_game_does_not_affect_other_games(write, failure):
    move = f"self.game.round > 1 and self.should_fail and {failure}; return 0"
    bot = write(
        "mine.py",
        make_learner_source(move)
        + "    def start(self): self.should_fail = self.rng.random() < 0.2",
    )
    game_seeds = [(0, 0), (1, 0), (2, 0), (5, 0)]
    expected = [random.Random(seed).random() < 0.2 for seed, _ in game_seeds]
    games = await play_games([bot, "coin"], game_seeds, clock=Clock(move=0.1, bank=0.3))
    assert [bool(game.outcome.forfeit) for game in games] == expected == [False, True, False, False]


async def test_a_retrial_that_deviates_from_the_crashed_game_still_forfeits(write):
    """This bot crashes if its process has other games, and makes different moves in a retrial."""
    bot = write("mine.py", """
        class Mine(Learner):
            def start(self): sys.game_count = getattr(sys, "game_count", 0) + 1
            def predict(self, x):
                assert self.game.round < 3 or sys.game_count == 1
                return os.urandom(1)[0] / 256
        """)  # fmt: skip
    games = await play_games([bot, "coin"], [(0, 0), (1, 1)])
    assert [game.outcome.score for game in games] == [6, 6]


@pytest.mark.parametrize(("change", "import_count"), [("0", 1), ("TABLE.append(0)", 4)])
async def test_a_slow_import_is_untimed_and_repeated_only_if_needed(write, change, import_count):
    header = "TABLE = [0]\nstart = time.thread_time()\nwhile time.thread_time() < start + 0.2: pass"
    move = f"{change}; assert len(TABLE) <= self.game.round + 1; return 0"
    bot = write("mine.py", make_learner_source(move, f"{header}\nprint('imported')"))
    clock = Clock(move=0.1, bank=0)
    batch = await make_batch([bot, "coin"], [(n, n) for n in range(4)], clock=clock)
    result = await play_batch(batch, lambda _, record: record.outcome.forfeit)
    assert (result.games, result.logs["learner"].count("imported")) == ([None] * 4, import_count)


@pytest.mark.parametrize("predictions", ["label", "hidden"])
async def test_each_of_two_moves_in_one_reply_has_its_own_time_limit(write, predictions):
    source = (FLAWED_BOTS / "steady_adversary.py").read_text().replace("sleep(0.8)", "sleep(0.2)")
    arena = make_arena("thresholds:15", rounds=3, predictions=predictions)
    bots, clock = ["soa", write("steady.py", "\n" + source)], Clock(move=0.3, bank=0.05)
    (game,) = await play_games(bots, [(0, 0)], arena=arena, clock=clock)
    assert game.outcome.forfeit is None


@pytest.mark.parametrize("trust", [False, True])
def test_a_bot_that_draws_from_a_global_generator_is_seeded_and_repeated(write, trust):
    data, bot = write_advice(write, 60), FLAWED_BOTS / "global_random.py"
    first, repeated, other = (
        api.compare(data, label="y", bots=[bot], seed=seed, trust=trust).rows()
        for seed in (1, 1, 2)
    )
    assert first == repeated != other
    assert first[0]["games"] > 1


def test_seeds_nested_in_a_river_pipeline_follow_the_seed(write):
    forest, preprocessing = map(pytest.importorskip, ("river.forest", "river.preprocessing"))
    data = write_advice(write, 30)
    model = preprocessing.StandardScaler() | forest.ARFClassifier(n_models=2)
    first, repeated, other = (
        api.compare(data, label="y", bots=[model], seed=seed, repetitions=2).rows()
        for seed in (1, 1, 2)
    )
    assert first == repeated != other
    assert first[0]["games"] == 2


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize(
    "name", ["relative_path", "shadowed_module", "relative_import", "frozen_dataclass.py"]
)
def test_a_bot_loads_as_plain_python_would_run_it(name, trust):
    directory, statistics = Path.cwd(), sys.modules["statistics"]
    result = api.play(FLAWED_BOTS / name, "optimal", "thresholds:15", rounds=8, trust=trust)
    assert (result.forfeit, result.score) == (None, 4)
    assert (Path.cwd(), sys.modules["statistics"]) == (directory, statistics)


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize("module_name", ["__main__", "bot"])
def test_a_bot_unpickles_a_class_of_its_own_file(write, tmp_path, monkeypatch, module_name, trust):
    header = "import pickle\nclass Model: pass"
    write("mine/bot.py", make_learner_source("return pickle.load(open('model', 'rb')).p", header))
    trained = types.ModuleType(module_name)
    exec("class Model: pass\nmodel = Model()\nmodel.p = 0.25", vars(trained))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, module_name, trained)
        (tmp_path / "mine" / "model").write_bytes(pickle.dumps(trained.model))
    result = api.play(tmp_path / "mine", "coin", "thresholds:3", trust=trust, **RULES)
    assert [row["p"] for row in result.rows()] == [0.25] * 6


@pytest.mark.parametrize(("name", "eta"), [("list_weights", np.log(2)), ("weights_attribute", 0.3)])
def test_an_aggregator_may_return_a_list_or_an_attribute_of_weights(name, eta):
    actual, expected = (
        [row["p"] for row in api.play(bot, "coin", "experts:3", seed=1, **RULES).rows()]
        for bot in (FLAWED_BOTS / f"{name}.py", f"hedge:eta={eta}")
    )
    assert actual == pytest.approx(expected)


async def test_a_library_that_the_first_game_imports_changes_no_draw(write):
    move = "import river.tree, numpy; return numpy.random.default_rng().random()"
    pytest.importorskip("river")
    games = await play_games(
        [write("mine.py", make_learner_source(move)), "coin"], [(1, 1)] * 2, clock=Clock(bank=60)
    )
    first, second = list_moves(games)
    assert first == second


def test_a_set_of_strings_has_one_order_with_and_without_trust(write):
    bot = write(
        "mine.py",
        make_learner_source("return list(set('abcdefghijklmnop')).index('a') / 16 * hash('b') % 1"),
    )
    arguments = ["play", bot, "coin", "--class=experts:2", "--agnostic", "--rounds=1", "--seed=1"]
    assert run_cli_json(*arguments)["rounds"] == run_cli_json(*arguments, "--trust")["rounds"]


def test_a_large_global_table_does_not_weaken_the_search(write):
    source = (FLAWED_BOTS / "module_state.py").read_text().replace("2 * sum", "1.2 * sum")
    small, large = (
        find_worst_case(
            write(f"s{size}.py", f"\n{source}\ntable = [0.5] * {size}"), "thresholds:15"
        )
        for size in (1, 20_000)
    )
    assert (small["score"], small["proved"]) == (large["score"], True) != (4, True)
