"""A forfeit's reason explains a hook that cannot be called."""

import pytest
from helpers.support import make_arena, make_learner_source, play_game


def get_forfeit_reason(write, move, body):
    bot = write("mine.py", make_learner_source(move, preamble="\n") + f"    {body}")
    return play_game(bot, "random", make_arena("thresholds:3")).outcome.forfeit.reason


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("def update(self, y): pass", "define it as update(self, x, y) (mine.py, line 7)"),
        (
            "def start(self): self.update = 1",
            "hides the hook update(), so rename it (mine.py, line 7)",
        ),
    ],
)
def test_a_hook_that_cannot_be_called_is_explained_with_its_line(write, body, expected):
    assert expected in get_forfeit_reason(write, "return 0", body)


@pytest.mark.parametrize("body", ["def start(self): self.start = 0", "def propose(self, x): pass"])
def test_a_type_error_in_the_bots_own_code_is_not_attributed_to_a_hook(write, body):
    reason = get_forfeit_reason(write, "return len(x)", body)
    assert reason.endswith("has no len() (mine.py, line 6)")
