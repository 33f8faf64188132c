import pytest
from helpers.support import make_arena

from mistakebound.bots.loading.house import describe_house_bot, list_default_house_bots
from mistakebound.comparison.default_bots import SampleSource, list_default_learners


@pytest.mark.parametrize(
    ("predictions", "source", "is_included"),
    [
        ("probability", SampleSource.ADVERSARY, False),
        ("hidden", SampleSource.ADVERSARY, True),
        ("probability", SampleSource.DATASET, True),
    ],
)
def test_learners_that_sample_join_only_if_the_sample_is_hidden(predictions, source, is_included):
    caveat = "unless the adversary sees p first"
    sampling = {
        name
        for name in list_default_house_bots()
        if caveat in describe_house_bot(name)["guarantee"]
    }
    arena = make_arena("thresholds:7", agnostic=True, announce="sequence", predictions=predictions)
    names = {bot.name for bot in list_default_learners([arena], source)}
    assert names & sampling == ({"ftpl", "herm", "playout"} if is_included else set())
