"""Isolation of games that run in this process."""

import gc
import random
import sys
import weakref
from importlib import import_module

import numpy as np
import pytest
from helpers.support import EXAMPLES, FLAWED_BOTS, make_factory, make_learner_source

from mistakebound import api
from mistakebound.bots import Learner
from mistakebound.bots.isolation import generators
from mistakebound.bots.isolation.scopes import Scope

RULES = {"rounds": 6, "agnostic": True}


def test_a_class_from_a_script_is_seeded_and_the_global_generators_are_restored():
    class Sampler(Learner):
        def predict(self, x):
            return random.random() * np.random.rand()

    def capture_state():
        return generators.GeneratorState.capture(), random.Random.seed, [*sys.path]

    initial_state = capture_state()
    first, second = (api.play(Sampler, "coin", "thresholds:3", seed=1, **RULES) for _ in range(2))
    assert first.rows() == second.rows()
    assert capture_state() == initial_state


@pytest.mark.parametrize("path", [*sorted(EXAMPLES.glob("[cm]*.py")), FLAWED_BOTS / "coin_flip.py"])
def test_a_bot_with_its_state_in_self_needs_no_isolation(path):
    assert make_factory(path).copies is None


@pytest.mark.parametrize(
    ("header", "move"),
    [
        ("import random; rng = random.SystemRandom(); time.sleep(0.6)", "return 0"),
        (
            "from dataclasses import dataclass",
            "@dataclass\n        class Node: size: 'int'\n        return 0",
        ),
    ],
)
def test_isolation_breaks_no_valid_bot(write, header, move):
    bot = write("mine.py", make_learner_source(move, header))
    assert api.play(bot, "coin", "thresholds:3", trust=True, **RULES).forfeit is None


def test_the_modules_of_finished_games_are_freed(write):
    bot = write("mine.py", make_learner_source("return 0", "table = []"))
    copies, references = make_factory(bot).copies, []
    gc.disable()
    try:
        copies.acquire(0)
        while all(reference() for reference in references) and len(references) < 100_000:
            references.append(weakref.ref(copies.acquire(0).bot_class))
    finally:
        gc.enable()
    assert references[0]() is None


@pytest.mark.parametrize("is_library", [False, True])
def test_only_a_librarys_import_is_excluded_from_the_seed(write, tmp_path, monkeypatch, is_library):
    write("sampling_module.py", "import random\nVALUE = random.Random().random()")
    monkeypatch.syspath_prepend(tmp_path)
    directories = (str(tmp_path),) if is_library else ()
    monkeypatch.setattr(generators, "list_library_directories", lambda: directories)
    with Scope(generators=generators.GeneratorScope(1)):
        expected = random.Random().random()
    with Scope(generators=generators.GeneratorScope(1)):
        value_at_import = import_module("sampling_module").VALUE
        value_after_import = random.Random().random()
    del sys.modules["sampling_module"]
    assert (value_after_import if is_library else value_at_import) == expected
