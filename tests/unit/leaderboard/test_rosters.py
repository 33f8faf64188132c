"""A platform's export gives one account for each student, and reports every skipped row."""

import pytest
from helpers.support import ROOT

from mistakebound.leaderboard.rosters.enrolment import match_accounts
from mistakebound.leaderboard.rosters.roster import read_roster
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Accounts

ROSTERS = ROOT / "tests/data/rosters"


def read_names_and_skipped_lines(path, **options):
    skipped = {}
    return list(read_roster(path, on_skip=skipped.__setitem__, **options)), skipped


@pytest.mark.parametrize(
    ("platform", "accounts", "skipped_lines"),
    [
        ("canvas", ["s1", "5012"], [2, 3, 6]),
        ("moodle", ["900001", "s2"], []),
        ("moodle-worksheet", ["s1", "s2"], []),
        ("gradescope", ["s1", "s2"], [2, 5, 6]),
        ("blackboard", ["s1", "s2"], [3]),
        ("github-classroom", ["s1", "s2"], []),
    ],
)
def test_each_platforms_export_gives_its_students(platform, accounts, skipped_lines):
    names, skipped = read_names_and_skipped_lines(ROSTERS / f"{platform}.csv")
    assert (names, list(skipped)) == (accounts, skipped_lines)


def test_column_option_takes_precedence_and_adds_no_rows():
    roster = ROSTERS / "github-classroom.csv"
    assert list(read_roster(roster, "github_username")) == ["example-1", "s2"]
    assert list(read_roster(ROSTERS / "canvas.csv", "Student")) == ["One-Student", "Two-Student"]


def test_a_repeated_row_a_summary_and_a_row_with_no_id_are_reported(write):
    rows = "s1,Student One,A\ns1,Student One,B\n,Student Two,A\nTotal,,2\n,A note,"
    assert read_names_and_skipped_lines(write("roster.csv", f"Username,Name,Section\n{rows}")) == (
        ["s1", "Student-Two"],
        {
            3: "'Student One' repeats line 2",
            5: "'Total' is a summary row",
            6: "'A note' has no username, id or email address",
        },
    )


def test_a_later_export_finds_the_same_accounts_under_other_names(write):
    with Store(None) as store:
        accounts = Accounts(store)
        for name, details in read_roster(ROSTERS / "moodle.csv").items():
            accounts.add(name, details=details)

        def match_names(path):
            matches = match_accounts(accounts, read_roster(path))
            return {name: account.name for name, account in matches.items()}

        filled = (ROSTERS / "moodle.csv").read_text().replace("Two,,", 'Two,"900,002",')
        assert match_names(write("filled.csv", filled)) == {"900001": "900001", "900002": "s2"}
        assert match_names(ROSTERS / "gradescope.csv") == {"s1": "900001", "s2": "s2"}
        assert (
            match_names(write("other.csv", "Username,ID number,Email\nx,900001,x@uni.example"))
            == {}
        )
