"""Data arenas in a local tournament, with bots that run in this process."""

import json
import pickle
from itertools import product
from random import Random

import pytest
from helpers.data_arenas import compute_mean_regret, format_data_arena, make_rows, write_rows

from mistakebound import api
from mistakebound.bots import Adversary, Learner
from mistakebound.leaderboard.export.store_export import export_store
from mistakebound.leaderboard.store import Store
from mistakebound.tournament.config_file import read_tournament

CLASS_ARENA = '[[arenas]]\nname = "line"\nclass = "thresholds:7"\nrounds = 4\n'


class Mean(Learner):
    def predict(self, x):
        awake = [forecast for forecast in x if forecast is not None]
        return sum(awake) / len(awake)


class First(Learner):
    def predict(self, x):
        return x[0]


class Sampler(Learner):
    def predict(self, x):
        return Mean.predict(self, x) * self.rng.uniform(0.999, 1.001)


class Huge(Learner):
    def predict(self, x):
        return 1e50


class Quitter(Learner):
    def predict(self, x):
        return None if self.game.round == 3 else x[0]


@pytest.fixture
def play(tmp_path):
    def play(rows, bots=(), arenas=None, house='"ftl"', top_level_keys="", **options):
        write_rows(tmp_path / "rows.csv", rows)
        house = f"house = [{house}]" if house else ""
        text = (
            f"{house}\nbest_response_steps = 0\n{top_level_keys}\n{arenas or format_data_arena()}"
        )
        (file := tmp_path / "cup.toml").write_text(text)
        return api.tournament(file, bots=bots, seed=1, workers=1, **options)

    return play


def get_column(result, key):
    return {row["name"]: row[key] for row in result.rows()}


def read_pages(directory):
    return "".join(page.read_text() for page in directory.glob("*.html"))


@pytest.mark.parametrize("extra", ["", "range = [0, 50]", 'predictions = "hidden"'])
@pytest.mark.parametrize("sleep_probability", [0, 0.3])
def test_a_score_is_the_regret_on_awake_rounds_in_the_datas_units(play, extra, sleep_probability):
    rows = make_rows(sleep_probability=sleep_probability)
    result = play(
        [*rows, [1, 2, 3, None]], [Mean], format_data_arena(extra=f'{extra}\nloss="square"')
    )
    assert get_column(result, "worst")["Mean"] == pytest.approx(compute_mean_regret(rows))
    assert result.totals.round_count == len(rows) * result.totals.game_count


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "square"},
        {"loss": "pinball:0.9", "rounds": 20},
        {"loss": "percentage", "experts": ["a", "c"]},
        {"loss": "absolute", "range": [0, 50]},
    ],
    ids=str,
)
def test_a_score_equals_the_regret_that_compare_reports(play, tmp_path, options):
    extra = "\n".join(f"{key} = {json.dumps(value)}" for key, value in options.items())
    rows = make_rows(sleep_probability=0.2)
    scores = get_column(play(rows, [Mean], format_data_arena(extra=extra), '"ml-poly"'), "worst")
    comparison = api.compare(
        tmp_path / "rows.csv", bots=[Mean, "ml-poly"], label="y", workers=1, **options
    )
    regrets = {row["name"]: row["regret"] for row in comparison.rows() if row["name"] in scores}
    assert scores == pytest.approx(regrets)


def test_a_loss_matrix_is_played_with_proposals(play):
    class Even(Learner):
        def propose(self):
            return [1, 1, 1, 1]

    rows = make_rows()
    result = play(rows, [Even], '[[arenas]]\ndata = "rows.csv"\nloss_matrix = true')
    totals = list(map(sum, zip(*rows, strict=True)))
    assert get_column(result, "worst")["Even"] == pytest.approx(sum(totals) / 4 - min(totals))


def test_the_regret_on_features_is_against_the_best_stump(play, tmp_path):
    class Zero(Learner):
        def predict(self, x):
            return 0

    rng = Random(0)
    rows = [[*x, int(x[1] > 20 + rng.gauss(0, 3))] for *x, _ in make_rows()]
    arena = format_data_arena(extra='class = "stumps"\npredictions = "label"')
    best_loss = min(
        sum((side if row[feature] < cut[feature] else 1 - side) != row[3] for row in rows)
        for feature, cut, side in product(range(3), rows, (0, 1))
    )
    result = play(rows, [Zero], arena, report=tmp_path / "report")
    assert get_column(result, "worst")["Zero"] == sum(row[3] for row in rows) - best_loss


def test_ranks_and_gaps_do_not_depend_on_the_units(play):
    rows, results = make_rows(), []
    for factor, offset in [(1, 0), (1.8, 32), (1e-14, 0), (1e20, -3e21)]:
        scaled = [[factor * value + offset for value in row] for row in rows]
        result = play(scaled, [Mean, First, Quitter], house='"ml-poly", "ftl"')
        gaps = {row["name"]: row["gap"] for row in result.as_json()["overall"]["learners"]}
        results.append((get_column(result, "rank"), gaps))
    ranks, gaps = results[0]
    assert sorted(ranks.values()) == [1, 2, 3, 4, 5]
    assert results == [(ranks, pytest.approx(gaps))] * len(results)
    scores = get_column(play(rows, house='"ml-poly", "ftl"'), "worst")
    best_loss = min(sum((row[index] - row[3]) ** 2 for row in rows) for index in range(3))
    assert scores["ml-poly"] < 0
    assert gaps["ftl"] == pytest.approx((scores["ftl"] - scores["ml-poly"]) / best_loss)


@pytest.mark.parametrize("loss", ["square", "percentage"])
def test_a_forfeit_is_never_better_than_finishing(play, tmp_path, loss):
    rows, data, report = make_rows(), tmp_path / "data", tmp_path / "report"
    arena = format_data_arena(extra=f'loss = "{loss}"')
    result = play(rows, [Huge, Quitter, First], arena, data=data, report=report)
    scores = get_column(result, "worst")
    assert scores["First"] < scores["Huge"] == scores["Quitter"]
    json.dumps(result.as_json(), allow_nan=False)
    assert not any(word in read_pages(report) for word in ("Infinity", "NaN", ">inf", ">nan"))


def test_only_a_randomized_learner_plays_a_whole_batch(play):
    result = play(make_rows(), [Mean, Sampler], top_level_keys="repetitions = 5")
    assert get_column(result, "games") == {"ftl": 2, "Mean": 2, "Sampler": 5}


def test_equal_scores_do_not_make_a_learner_deterministic(play):
    class SignFlipper(Learner):
        def predict(self, x):
            return self.rng.choice((-1, 1))

    result = play([[2, 3, 4, 0]] * 30, [SignFlipper], top_level_keys="repetitions = 5")
    assert get_column(result, "worst")["SignFlipper"] == 30 * (1 - 2**2)
    assert get_column(result, "games") == {"ftl": 2, "SignFlipper": 5}


def test_the_data_is_the_only_adversary(play):
    class Zeros(Adversary):
        def pick(self):
            return 0

        def label(self, x, p):
            return self.game.legal_labels(x)[0]

    result = play(make_rows(), [Zeros], format_data_arena() + CLASS_ARENA, '"ftl", "optimal"')
    on_data, _ = result.as_json()["arenas"]
    assert (on_data["adversaries"], on_data["value"], on_data["lower"]) == ([], None, None)
    assert [(row["against"], row["search"]) for row in on_data["learners"]] == [("(data)", None)]
    overall = result.leaderboard.overall["adversary"]
    assert [(row.entry.name, row.offered_count) for row in overall] == [
        ("optimal", 1),
        ("Zeros", 1),
    ]


def test_the_default_house_depends_on_the_arena(play, tmp_path):
    write_rows(tmp_path / "rows.csv", make_rows())
    (tmp_path / "cup.toml").write_text(format_data_arena() + CLASS_ARENA)
    specs = read_tournament(tmp_path / "cup.toml").house_specs_by_arena
    on_data, on_class = ({spec.name for spec in specs[name]} for name in ("rows", "line"))
    assert {"auto", "boa"} <= on_data - on_class
    assert {"soa", "optimal"} <= on_class - on_data


def test_a_bots_game_does_not_hold_the_rows(play):
    class Inspector(First):
        @classmethod
        def supports(cls, game):
            return not hasattr(game.arena, "rows")

        def start(self):
            assert self.supports(self.game)

    for extra in ("", 'predictions = "hidden"'):
        result = play(make_rows(), [Inspector], format_data_arena(extra=extra))
        assert get_column(result, "forfeits") == {"ftl": 0, "Inspector": 0}


def test_only_a_change_of_the_played_values_changes_the_fingerprint(tmp_path):
    def get_fingerprint(rows, header="a,b,c,y", extra=""):
        write_rows(tmp_path / "rows.csv", rows, header)
        (tmp_path / "cup.toml").write_text(format_data_arena(extra=f"rounds = 20\n{extra}"))
        (arena,) = read_tournament(tmp_path / "cup.toml").arenas
        assert pickle.loads(pickle.dumps(arena)).fingerprint == arena.fingerprint
        return arena.fingerprint

    rows = make_rows(sleep_probability=0.2)
    original = get_fingerprint(rows)
    assert original == get_fingerprint(rows[:25], "d,e,f,y")
    changed = [get_fingerprint([row, *rows[1:]]) for row in ([1, *rows[0][1:]], [*rows[0][:3], 1])]
    changed += [get_fingerprint(rows, extra=f"range = [0, {high}]") for high in (50, 60)]
    assert len({original, *changed}) == 5


def test_stored_games_are_reused_and_exported_without_the_file(play, tmp_path):
    rows, data = make_rows(sleep_probability=0.2), tmp_path / "data"
    for played_rows, expected_count in [(make_rows(seed=1), 2), (rows, 4), (rows, 4)]:
        play(played_rows, data=data)
        with Store(data) as store:
            assert store.get_last_game_id() == expected_count
    (tmp_path / "rows.csv").unlink()
    with Store(data) as store:
        export_store(store, tmp_path / "out")
    game = json.loads((tmp_path / "out" / "games.jsonl").read_text().splitlines()[0])
    assert [[*row["x"], row["y"]] for row in game["rounds"]] == rows
    assert str(rows[7][3]) in read_pages(tmp_path / "out" / "report")


def test_the_report_of_a_local_final_has_standings_and_no_rows(play, tmp_path):
    rows, final = make_rows(), format_data_arena("secret", "final = true")
    keys = "closes = 2020-01-01T00:00:00Z"
    play(rows, [], final + CLASS_ARENA, '"ftl", "optimal"', keys, report=tmp_path / "report")
    pages = read_pages(tmp_path / "report")
    assert "The rows are secret" in pages
    assert sum(str(value) in pages for row in rows for value in row) == 0


@pytest.mark.parametrize(("file", "extra"), [("rows.csv", "rounds = 10"), ("copy.csv", "")])
def test_an_open_arena_cannot_publish_the_data_of_a_final(play, tmp_path, file, extra):
    write_rows(tmp_path / "copy.csv", make_rows())
    arenas = format_data_arena("open", extra, file) + format_data_arena("secret", "final = true")
    with pytest.raises(api.BadInput, match="'open' would publish data of the final arena 'secret'"):
        play(make_rows(), arenas=arenas, top_level_keys="closes = 2020-01-01T00:00:00Z")


def test_a_final_can_play_other_columns_of_an_open_arenas_file(play):
    arenas = format_data_arena("secret", 'experts = ["a"]\nfinal = true')
    arenas += '[[arenas]]\ndata = "rows.csv"\nlabel = "b"\nexperts = ["c"]'
    result = play(make_rows(), arenas=arenas, top_level_keys="closes = 2020-01-01T00:00:00Z")
    assert [arena["name"] for arena in result.as_json()["arenas"]] == ["secret", "rows"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('data = "rows.csv"', "data needs label"),
        ('data = "none.csv"\nlabel = "y"', "none.csv"),
        ('data = "rows.csv"\nlabel = "z"', "'z'"),
        ('data = "rows.csv"\nlable = "y"', "unknown key 'lable'"),
        ('data = "rows.csv"\nlabel = "y"\nloss_matrix = true', "label cannot be combined"),
        ('class = "experts:3"\nlabel = "y"', "label is only for an arena with data"),
        ('class = "experts:3"\nagnostic = true\ndataset = true', "not a dataset"),
        *(
            (f'data = "rows.csv"\nlabel = "y"\n{key}', message)
            for key, message in [
                ("rounds = 31", "labels for 30 rounds, not 31"),
                ('announce = "sequence"', "announce cannot be combined with data"),
                ("lies = 1", "lies cannot be combined with data"),
                ('class = "thresholds:7"', "the class is experts or stumps"),
                ('class = "experts:4"', "played as experts:3"),
                ('house = ["coin"]', "the data is the only adversary"),
                ('loss = "log"', "column 'a'"),
                ('loss = "linear"', "only for a loss matrix"),
                ('predictions = "label"', "predictions"),
                ("range = [5, 1]", "the lower one first"),
            ]
        ),
    ],
)
def test_an_invalid_arena_gets_one_error(play, keys, message):
    with pytest.raises(api.BadInput, match=f"cup.toml: arena 1: .*{message}"):
        play(make_rows(), arenas=f"[[arenas]]\n{keys}")


def test_an_expert_that_is_never_awake_is_refused(play):
    rows = [[1, None, 3, 2], [2, None, 4, 3], [3, 4, 5, 4]]
    with pytest.raises(api.BadInput, match="'b' is asleep in all 2 rounds"):
        play(rows, arenas=format_data_arena(extra="rounds = 2"))


def test_constant_data_is_refused(play):
    with pytest.raises(api.BadInput, match="all its values are equal"):
        play([[7, 7, 7, 7]] * 5)
