"""The six renderings of one result say the same."""

import html
import json
import re

import pytest

from cujo_service.cli.terminal import print_report
from cujo_service.report.sarif import to_sarif
from cujo_service.report.summary import Summary
from cujo_service.report.uncovered import excerpts
from cujo_service.review.render import check_summary, check_title, review_body
from cujo_service.scan.model import testing
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository.commits import Repository
from cujo_service.web.page import render_run_file
from tests.notify.test_card import card_of
from tests.repos import git, make_repo
from tests.scan.analysis.recorded import judged
from tests.web import results

BLIND = {"rule": "step-incomplete", "severity": "warn", "title": "The tests failed", "inconclusive": True}


@pytest.fixture(params=["terminal", "review", "check", "page", "card", "sarif"])
def rendered(request, capsys):
    """The words that a reader gets."""

    def terminal(result):
        print_report(result)
        return capsys.readouterr().out

    def page(result):
        return html.unescape(re.sub(r"<[^>]*>", "", render_run_file(result).partition("<body>")[2]))

    render = {
        "terminal": terminal,
        "review": review_body,
        "check": lambda result: f"{check_title(result)} {check_summary(result)}",
        "page": page,
        "card": lambda result: json.dumps(card_of(result)),
        "sarif": to_sarif,
    }[request.param]
    return lambda result: " ".join(re.sub(r"[`\\*]", "", render(result)).split())


def test_what_was_left_out_what_was_used_and_what_ran_are_said(rendered):
    text = rendered(
        results.result(
            not_checked=[{"what": "composer.json", "reason": "its packages are not examined"}],
            environment={"tools": {"python": "3.14.1"}, "services": ["postgresql"], "from": ["ci.yml"]},
            coverage={"changed_lines": 12, "ran": 9, "not_run": [{"path": "price.py", "line": 6, "end_line": 8}]},
        )
    )
    for words in (
        "Not checked",
        "composer.json: its packages are not examined",
        "python 3.14.1, postgresql, read from: ci.yml",
        "9 of 12 changed lines ran; not run: price.py:6-8",
        "no change in what was checked",
    ):
        assert words.lower() in text.lower()
    assert "no change found" not in text.lower()


def test_an_inconclusive_result_leads_with_its_cause(rendered):
    cause = {"kind": "service", "text": "It needs a database", "remedy": "Name one under services"}
    text = rendered(results.result("inconclusive", findings=[BLIND], cause=cause))
    assert text.index("It needs a database") < text.index("Name one under services") < text.index("The tests failed")


def test_the_same_commit_twice_is_not_called_a_pass(rendered):
    text = rendered(results.result(base="b" * 40))
    assert "nothing was compared" in text.lower()
    assert "nothing new observed" not in text.lower()


def test_a_result_from_an_earlier_cujo_still_has_a_cause_and_gaps():
    foreign = {"rule": "not-examined", "severity": "warn", "title": "It changed", "path": "go.mod"}
    summary = Summary.of(results.result("inconclusive", findings=[foreign, BLIND | {"advice": "Mend them"}]))
    assert (summary.cause.text, summary.cause.remedy) == ("The tests failed", "Mend them")
    assert [gap.what for gap in summary.not_checked] == ["go.mod"]


def test_lines_that_did_not_run_are_found_in_the_diff(tmp_path):
    old = [f"line {number}\n" for number in range(1, 31)]
    new = [*old[:2], "ran\n", *old[2:20], "@@ cold\r\n", "+++ colder\n", *old[21:]]
    repo = make_repo(tmp_path, {"a.py": "".join(old)}, {"a.py": "".join(new)})
    commits = {"base": git(repo, "rev-parse", "main"), "head": git(repo, "rev-parse", "pr")}
    result = results.result(coverage={"not_run": [{"path": "a.py", "line": 22, "end_line": 23}]}, **commits)
    [lines] = excerpts(Repository(repo), result).values()
    assert [line.number for line in lines] == list(range(19, 27))
    assert [line.text for line in lines if line.not_run and line.added] == ["@@ cold", "+++ colder"]


def changed_package(name, woken="fully", *, new=False):
    acts = [{"kind": "host", "target": f"{name}.invalid", "when": "install", "new": new}]
    release = {"ecosystem": "npm", "name": name, "version": "1.1", "previous": "1.0"}
    return release | {"examined": True, "woken": woken, "acts": acts}


@pytest.mark.parametrize("rendered", ["terminal", "review", "check", "page"], indirect=True)
def test_a_pass_says_what_each_changed_package_does_and_how_much_of_it_was_woken(rendered):
    quiet = [changed_package(f"quiet{number}") for number in range(20)]
    packages = [*quiet, changed_package("sleepy", "partly"), changed_package("busy", new=True)]
    text = " ".join(rendered(results.result("pass", dependencies=packages)).replace("`", "").split())
    assert re.search(r"busy.*1\.0 → 1\.1.*reaches busy\.invalid at install.*sleepy.*partly", text)
    assert "21 fully woken, 1 partly" in text


def test_a_headline_does_not_say_that_nothing_is_new_above_something_new():
    note = {"rule": "unknown-egress", "severity": "info", "title": "It reached a host", "evidence": ["e1"]}
    row = {"id": "e1", "turn": "head", "kind": "connect", "target": "rates.invalid", "sensors": ["proxy"]}

    def words(**parts):
        summary = Summary.of(results.result("pass", **parts))
        return ["nothing new" in text.lower() for text in (summary.headline, summary.meaning)]

    assert words(findings=[note], evidence=[row], dependencies=[changed_package("quiet")]) == [True, True]
    assert words(findings=[note], evidence=[row | {"new": True}]) == [False, False]
    assert words(dependencies=[changed_package("busy", new=True)]) == [False, False]


@pytest.mark.parametrize(
    ("on_base", "on_head", "says_nothing_new"), [("passed", "failed", False), ("failed", "failed", True)]
)
def test_an_allowed_regression_is_something_new(on_base, on_head, says_nothing_new):
    def run(status):
        others = (testing.TestCase(f"a::{name}", "passed") for name in "cd")
        return testing.TestRun(status == "passed", True, (testing.TestCase("a::b", status), *others))

    policy = Policy(allow=[{"test": "a::b", "reason": "It depends on timing"}])
    summary = Summary.of(judged({"tests": run(on_base)}, {"policy": policy}, tests=run(on_head)))
    assert (summary.verdict, "nothing new" in summary.headline) == ("pass", says_nothing_new)


def test_the_table_does_not_say_that_nothing_was_seen_of_a_package_that_blocks():
    finding = {"rule": "page-tamper", "severity": "critical", "title": "It did", "package": "hue", "evidence": ["e1"]}
    row = {"id": "e1", "turn": "head", "kind": "page", "target": "fetch", "sensors": ["hook"], "new": True}
    packages = [*(changed_package(f"quiet{number}") for number in range(20)), changed_package("hue")]
    rows = Summary.of(results.result("block", findings=[finding], evidence=[row], dependencies=packages)).packages.rows
    assert [(row.name, row.what_is_new) for row in rows[:2]] == [
        ("hue", "see its findings"),
        ("quiet0", "nothing seen"),
    ]
