import json
from contextlib import closing

import pytest

from cujo_service.service.commands.dispatch import MAX_OUTSIDER_ANSWERS
from cujo_service.store.database import Database
from tests.audit_log import audited
from tests.repos import BROKEN_ROUNDING
from tests.service.samples import DOCS_ONLY, conclusions, run_of
from tests.standins.github.repository import Pull

pytestmark = pytest.mark.sandbox


def test_a_writer_can_rescan_a_pull_request_or_a_branch(served):
    repository = served.repository(DOCS_ONLY)
    pull = repository.open_pull()
    served.concluded(pull)
    served.github.fail(f"POST .*{repository.name}/issues/1/comments", 502, after=True)
    asked = pull.comment("Flaky, I think.\r\n\r\n/Cujo Rescan\r\n", by="writer")
    served.github.deliver("issue_comment", asked["payload"])
    served.settle()
    assert conclusions(pull.checks) == ["success"] * 2
    run = run_of(served, pull.checks[1])
    assert (run.use_cache, run.requested_by) == (False, "github:writer")
    assert [run.id in reply for reply in pull.replies] == [True]

    head = repository.commit("release/1.x", BROKEN_ROUNDING)
    repository.open_issue().comment("/cujo rescan `release/1.x`")
    served.settle()
    assert [(check["name"], check["conclusion"]) for check in repository.checks_of(head)] == [
        ("Cujo (branch)", "failure")
    ]


def test_every_refusal_is_answered_and_what_cannot_be_seen_is_not_a_command(served):
    repository = served.repository(DOCS_ONLY)
    pull = repository.open_pull()
    served.concluded(pull)
    del repository.roles["writer"]
    pull.send("closed")
    refusals = [
        ("writer", "/cujo rescan main", "write access"),
        ("maintainer", "/cujo rescan", "is closed"),
        ("maintainer", "/cujo rescan nowhere", "no branch named"),
        ("maintainer", "/cujo rescan ../../../app", "the name of a branch"),
        ("maintainer", "/cujo rescan main please", "the name of a branch"),
        ("maintainer", "/cujo", "not a command"),
        ("maintainer", "/cujo rescan main\n/cujo rescan pr", "one command"),
    ]
    for login, text, _ in refusals:
        pull.comment(text, by=login)
    pull.comment("<!--\n/cujo rescan main\n-->\n> /cujo rescan main")
    pull.comment("/cujo rescan main", action="edited")
    served.settle()
    assert [reason in reply for (*_, reason), reply in zip(refusals, pull.replies, strict=True)] == [True] * len(
        refusals
    )
    assert len(repository.checks) == 1


def test_an_outsider_cannot_use_up_the_apps_posts(served):
    served.github.granted["issues"] = "write"
    issue = served.repository(private=False).open_issue()
    for _ in range(MAX_OUTSIDER_ANSWERS + 1):
        issue.comment("/cujo rescan main", by="persistent")
    served.settle()
    served.github.granted["issues"] = "read"
    assert len(issue.replies) == MAX_OUTSIDER_ANSWERS


def test_the_operator_can_rescan_and_look_at_runs(served):
    repository = served.repository(BROKEN_ROUNDING)
    waited = served.cli("rescan", repository.name.upper(), "--branch", "pr", "--wait")
    assert waited.returncode == 1, waited.stderr
    assert "test-regression" in waited.stdout

    [listed] = json.loads(served.cli("runs", repository.name, "--json").stdout)
    assert (listed["kind"], listed["branch"], listed["verdict"]) == ("branch", "pr", "block")
    shown = served.cli("show", listed["id"][:8], "--json")
    assert (shown.returncode, json.loads(shown.stdout)["head"]) == (0, repository.tip("pr"))

    missing = served.cli("rescan", repository.name, "--pr", "9")
    assert (missing.returncode, missing.stderr) == (2, f"cujo: {repository.name} has no pull request 9.\n")
    with closing(Database.open(served.settings())) as db:
        assert audited(db, "refusal")[-1]["cause"] == "cujo rescan"


def test_a_scan_of_a_pull_requests_url_posts_nothing(served, tmp_path):
    repository = served.repository(BROKEN_ROUNDING | {".cujo.yml": "mode: advisory\n"})
    pull = repository.issues[1] = Pull(repository, 1, "pr", "main", "stranger", "From a fork", fork=True)
    person = {"CUJO_GITHUB_APP_ID": "", "GITHUB_TOKEN": served.github.personal_token(repository)}
    done = served.cli("scan", pull.url, "--json", "--sarif", str(tmp_path / "out.sarif"), **person)
    assert done.returncode == 1, done.stderr
    result = json.loads(done.stdout)
    assert (result["verdict"], result["base"], result["head"]) == ("block", repository.tip("main"), pull.head)
    assert "test-regression" in (tmp_path / "out.sarif").read_text()
    assert person["GITHUB_TOKEN"] not in done.stdout + done.stderr
    assert (repository.checks, pull.reviews) == ([], [])
