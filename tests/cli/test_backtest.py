import json
from datetime import date

import pytest

from cujo_service.cli.backtest import _lines
from cujo_service.cli.target import history_for
from cujo_service.report.history import Commit, History
from cujo_service.scan.model import result
from cujo_service.scan.model.policy import Policy
from cujo_service.settings import Settings
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, commit, git, make_repo


@pytest.mark.sandbox
def test_json_has_each_commit_and_a_block_exits_with_0(cujo, tmp_path):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT | {".cujo.yml": "wake: false"})
    head = commit(repo, BROKEN_ROUNDING)
    done = cujo("backtest", "r", "--last", "3", "--json")
    history = json.loads(done.stdout)
    [row] = history["commits"]
    assert (done.returncode, row["head"], row["subject"], row["verdict"]) == (0, head, "Change", "block")
    assert (row["tests"], history["totals"]["block"]) == ({"passed": 1, "failed": 1, "skipped": 0}, 1)
    assert "[1/1]" in done.stderr


@pytest.mark.sandbox
def test_a_suggested_line_has_been_tried(cujo, tmp_path):
    needs_a_variable = {"parcel.py": f"import os\nos.environ['PARCEL_KEY']\n{UNITTEST_PROJECT['parcel.py']}"}
    head = commit(make_repo(tmp_path / "r", UNITTEST_PROJECT | needs_a_variable), {"README.md": "Parcels.\n"})
    lines = json.loads(cujo("backtest", "r", "--json").stdout)["policy"]
    assert lines == [f"# Tried `env` on {head[:10]}, whose verdict is then: pass", "env: {PARCEL_KEY: placeholder}"]


@pytest.mark.parametrize(
    ("args", "message"),
    [(["r", "--last", "0"], "--last"), (["missing"], "is not a folder"), (["r"], "No commit here has a parent")],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(cujo, tmp_path, args, message):
    make_repo(tmp_path / "r", UNITTEST_PROJECT)
    done = cujo("backtest", *args, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_commits_are_first_parents_under_todays_policy(tmp_path):
    repo = make_repo(tmp_path / "r", {"a": "1"}, {"b": "1"})
    root, second = git(repo, "rev-parse", "HEAD"), commit(repo, {"a": "2"})
    git(repo, "merge", "--no-ff", "-m", "Merge", "pr")
    merge = git(repo, "rev-parse", "HEAD")
    with history_for(Settings(home=tmp_path), str(repo), 2) as (requests, _):
        found = [(each.head, each.base, each.policy_commit) for each in requests]
    assert found == [(merge, second, merge), (second, root, merge)]


def test_the_table_has_rows_totals_and_what_to_do_next():
    commits = [
        Commit(
            head="c" * 40,
            base="b" * 40,
            subject="Add",
            verdict="warn",
            flaky=["a::b"],
            tests=result.TestCounts(passed=1_200),
            seconds=9,
        ),
        Commit(head="b" * 40, base="a" * 40, subject="Slow\ndown", verdict="inconclusive", cause="It timed out."),
    ]
    history = History.of(commits, ["timeout: 1200"], Policy(), date.min)
    assert "\n".join(_lines(history)).splitlines() == [
        "Commit      Verdict       Tests            Time  Subject",
        "cccccccccc  warn          1,200 passed      9 s  Add",
        "bbbbbbbbbb  inconclusive  none ran          0 s  Slow down",
        "            It timed out.",
        "",
        "2 commits in 9 s: 1 inconclusive, 1 warn.",
        "",
        "For .cujo.yml, to mend what did not run:",
        "  timeout: 1200",
        "",
        "Flaky tests:",
        "  a::b, in 1 commit",
        "",
        "For the whole report of the gravest: cujo scan --base aaaaaaaaaa --head bbbbbbbbbb",
    ]
