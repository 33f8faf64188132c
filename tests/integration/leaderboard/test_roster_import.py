from helpers.support import ROOT, run_cli, run_cli_json

ROSTERS = ROOT / "tests/data/rosters"


def test_accounts_add_prints_each_skipped_row(tmp_path):
    arguments = "accounts", "add", "--roster", ROSTERS / "gradescope.csv"
    lines = run_cli(*arguments, cwd=tmp_path).stderr.splitlines()
    assert lines[:3] == [
        "Line 2 is left out: 'Staff One' has the role Instructor.",
        "Line 5 is left out: 'Staff Two' has the role TA.",
        "Line 6 is left out: 'Staff Three' has the role Reader.",
    ]
    staff = run_cli_json(*arguments, "--organiser", cwd=tmp_path)
    assert [row["account"] for row in staff["accounts"]] == ["t1", "t2", "t3"]
