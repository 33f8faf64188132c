"""Theorem 26, Corollary 28 and Lemma 34."""

from itertools import count
from random import Random

import pytest
from helpers import brute
from helpers.support import EXAMPLES, make_arena, play_game

from mistakebound import api
from mistakebound.api.computability import predict, refute
from mistakebound.classes import Table, load_class
from mistakebound.solver.significance import compute_significance


def test_the_predictor_gives_the_forced_label_on_every_significant_input():
    rng, checked_count = Random(0), 0
    for _ in range(45):
        rows = brute.make_random_rows(rng, 9, 4)

        def generate(rows=rows):
            for row in rows:
                yield None
                yield {x for x, y in enumerate(row) if y}

        space, depth = Table(rows).create_search_space(), brute.compute_ldim(rows)
        for *sample, (x, y) in (s for n in (1, 2, 3) for s in brute.enumerate_samples(rows, n)):
            *_, result = compute_significance(space, [*sample, (x, y)])
            if result.optimal:
                checked_count += 1
                assert predict(generate, x, after=sample, ldim=depth)["prediction"] == result.forced
    assert checked_count > 1000


@pytest.mark.parametrize("spec", ["h-halt:8,100", "h-ext:8,100"])
def test_the_predictor_agrees_on_the_papers_classes(spec):
    hypothesis_class = load_class(spec)
    for e in {h[0] for h in hypothesis_class.listing}:
        first, second = ((e, tag) for tag in hypothesis_class.tags[:2])
        result = api.solve(spec, after=[(first, 1)], point=second).significance
        if result.optimal:
            assert predict(spec, second, after=[(first, 1)])["prediction"] == result.forced


def generate_singletons():
    for n in count():
        yield lambda x, n=n: x == n


def test_the_predictor_reaches_far_into_an_infinite_class():
    assert predict(generate_singletons, 50_000, ldim=1)["prediction"] == 0
    assert predict(generate_singletons, 50_000, after=[(50_000, 1)], ldim=1)["prediction"] == 1
    assert predict(EXAMPLES / "pairs.py", 1001, after=[(1000, 1)])["prediction"] == 1


def generate_nothing():
    while True:
        yield None


@pytest.mark.parametrize(
    ("spec", "point", "options", "message"),
    [
        ("thresholds:7", 3, {}, "budget of 1,000,000 steps"),
        (
            generate_singletons,
            9999,
            {"after": [(9999, 1)], "ldim": 1, "steps": 500},
            "budget of 500 steps",
        ),
        (generate_singletons, 0, {"ldim": 2}, "or it needs more steps"),
        (generate_singletons, 0, {"after": [(1, 1)], "ldim": 0}, "ldim is too low"),
        (generate_singletons(), 0, {"ldim": 1}, "not yet called"),
        (generate_nothing, 0, {"ldim": 1}, "budget"),
        (generate_singletons, 0, {}, "needs the class.s Littlestone dimension"),
        (generate_singletons, 0, {"ldim": 1, "steps": 10**9}, "steps must be"),
        (lambda: [3], 0, {"ldim": 0}, "a function or a set"),
        (lambda: [lambda x: 1 / x], 0, {"ldim": 0}, "raised ZeroDivisionError"),
    ],
)
def test_the_predictor_stops_with_a_clear_message(spec, point, options, message):
    with pytest.raises(api.BadInput, match=message):
        predict(spec, point, **options)


@pytest.mark.parametrize("spec", [str(EXAMPLES / "pairs.py"), "h-halting:2,100", "h-halting:30,9"])
def test_the_learner_of_corollary_28_errs_at_most_once(spec):
    arena = make_arena(spec, rounds=12)
    for seed in range(5):
        assert play_game("dovetail", "optimal", arena, seed).outcome.score == 1
        assert play_game("dovetail", "random", arena, seed).outcome.score <= 1


def test_an_audit_proves_the_bound_of_dovetail():
    result = api.audit("dovetail", "h-halting:2,100", rounds=3)
    assert (result.proved, result.worst) == (True, 1)


def test_enough_points_get_a_labeling_that_no_row_has(tmp_path):
    rng, file = Random(2), tmp_path / "table.csv"
    for agnostic in [False, True] * 10:
        rows = [[int(rng.random() < 0.3) for _ in range(12)] for _ in range(rng.randint(1, 30))]
        file.write_text("\n".join(",".join(map(str, row)) for row in rows))
        point_count = 7 if agnostic else brute.compute_ldim(rows) + 1  # 7 > 2 ln 30.
        points = rng.sample(range(12), point_count)
        labeling = refute(file, points, agnostic=agnostic)["labeling"]
        assert [x for x, _ in labeling] == points
        assert all(any(row[x] != y for x, y in labeling) for row in rows)


def test_too_few_or_repeated_points_are_rejected():
    with pytest.raises(api.BadInput, match="too few points"):
        refute("parities:2", [(0, 1), (1, 0)])
    with pytest.raises(api.BadInput, match="each of them once"):
        refute("thresholds:7", [1, 1])
