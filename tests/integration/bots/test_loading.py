"""Bot files, directories and zips load both in the sandbox and in this process."""

import zipfile

import pytest
from helpers.support import make_learner_source, make_zip

from mistakebound import api
from mistakebound.common.errors import BadInput

TWO_BOTS = """
class One(Learner):
    def __init__(self, p=1): self.p = p
    def predict(self, x): return self.p
class Two(Learner):
    def predict(self, x): return 0
"""


@pytest.mark.parametrize("trust", [False, True])
def test_a_class_and_parameters_are_chosen_after_the_colon_and_name_the_bot(write, trust):
    bot = f"{write('mine.py', TWO_BOTS)}:One,p=0.25"
    result = api.play(bot, "coin", "experts:2", agnostic=True, rounds=1, trust=trust)
    assert (result.record.learner.name, result.rows()[0]["p"]) == ("mine:One,p=0.25", 0.25)


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x = (", "", r"mine.py cannot be loaded: SyntaxError.*line 1"),
        ("\nimport nowhere", "", r"No module named 'nowhere' \(mine.py, line 2\)"),
        ("x = 1", "", "defines no subclass of Learner or Adversary"),
        ("\nclass A(Learner):\n def predcit(self, x): pass", "", r"predict\(\); it has 'predcit'"),
        (TWO_BOTS, "", "name one, as in mine.py:One or mine.py:Two"),
        (TWO_BOTS, ":Onee", "did you mean 'One'"),
        (TWO_BOTS, ":One,q=1", "unknown parameter 'q'"),
    ],
)
def test_a_wrong_bot_file_reports_the_cause(write, text, options, message, trust):
    with pytest.raises(BadInput, match=message):
        api.play(f"{write('mine.py', text)}{options}", "random", "thresholds:3", trust=trust)


@pytest.mark.parametrize("trust", [False, True])
def test_directories_and_zips_each_use_their_own_modules_and_data(write, tmp_path, trust):
    write("mine/bot.py", """
        import helper
        class Mine(Learner):
            def predict(self, x): return helper.NUMBER
        """)  # fmt: skip
    write("mine/helper.py", "NUMBER = 0")
    with zipfile.ZipFile(tmp_path / "theirs.zip", "w") as archive:
        archive.writestr("theirs/helper.py", "NUMBER = int(open(__file__[:-9] + 'data').read())")
        archive.writestr("theirs/data", "2")
        archive.writestr(
            "theirs/bot.py",
            "import helper\nfrom mistakebound.bots import Adversary\nclass A(Adversary):\n"
            " def pick(self): return helper.NUMBER\n def label(self, x, p): return 1",
        )
    result = api.play(tmp_path / "mine", tmp_path / "theirs.zip", "thresholds:3", trust=trust)
    assert (result.forfeit, result.rows()[0]["x"], result.rows()[0]["p"]) == (None, 2, 0)


@pytest.mark.parametrize("name", ["halving.py", "best-response.py"])
def test_a_file_with_a_house_bots_name_plays_under_its_file_name(write, name):
    result = api.play(write(name, make_learner_source("return 0")), "random", "thresholds:3")
    assert (result.record.learner.name, result.forfeit) == (name, None)


@pytest.mark.parametrize(
    "files",
    [
        {"hw2.py": make_learner_source("return utils.P", "import utils"), "utils.py": "P = 1"},
        {
            "README.md": "Mine",
            "docs/notes.txt": "",
            "mybot/bot.py": make_learner_source("return 1"),
        },
        {"mybot/bot.py": make_learner_source("return 1"), "tests/test_bot.py": ""},
        {
            "mybot/bot.py": make_learner_source("return P", "from mybot.p import P"),
            "mybot/p.py": "P = 1",
        },
    ],
)
def test_the_main_file_of_a_zip_is_found_in_common_layouts(tmp_path, files):
    (path := tmp_path / "mine.zip").write_bytes(make_zip(files))
    assert api.play(path, "random", "thresholds:3").rows()[0]["p"] == 1


def test_a_finder_zip_keeps_its_accented_names(tmp_path):
    """The Finder writes decomposed UTF-8, and does not set the flag that says UTF-8."""
    encoded_name, placeholder = "donne\u0301es.txt".encode(), "placeholderxx"
    source = make_learner_source("return int(open('donn\u00e9es.txt').read())")
    archive = make_zip({"bot.py": source, placeholder: "1"})
    (path := tmp_path / "mine.zip").write_bytes(archive.replace(placeholder.encode(), encoded_name))
    assert api.play(path, "random", "thresholds:3").rows()[0]["p"] == 1


def test_a_missing_program_is_reported():
    with pytest.raises(BadInput, match="cannot run 'no-such-program'"):
        api.play("exec:no-such-program", "random", "thresholds:3")
