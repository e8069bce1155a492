import re
from contextlib import closing

import pytest

from cujo_service import api
from cujo_service.authority import audit, bundle
from cujo_service.store.database import Database
from tests.audit_log import audited
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, git, make_repo
from tests.service.samples import DOCS_ONLY, SlowTest, conclusions, run_of
from tests.standins.github.repository import Pull

pytestmark = pytest.mark.sandbox


def test_a_push_or_closing_ends_the_scan_and_its_boxes(served):
    first, second = SlowTest(900), SlowTest(900)
    repository = served.repository(first.files)
    pull = repository.open_pull()
    opened, first_head = served.github.attempts[-1], pull.head
    served.wait(first.is_running)
    served.wait(lambda: [check["status"] for check in pull.checks] == ["in_progress"])

    pull.push(second.files)
    served.wait(lambda: second.is_running() and not first.is_running())

    served.github.deliver("pull_request", opened["payload"])  # late, and so not allowed to displace the push
    ready = pull.send("ready_for_review")
    pull.send("closed")
    served.github.deliver("pull_request", ready["payload"])  # nor to undo the closing
    served.settle()
    assert not second.is_running()
    assert conclusions(repository.checks_of(first_head)) == conclusions(pull.checks) == ["cancelled"]
    assert "closed" in pull.checks[0]["output"]["summary"]


def test_reopening_and_a_new_base_scan_again_but_a_new_title_does_not(served):
    repository = served.repository(DOCS_ONLY)
    repository.commit("release", {"VERSION": "1\n"})
    pull = repository.open_pull()
    served.concluded(pull)
    pull.send("edited", changes={"title": {"from": "Old"}})
    pull.send("closed")
    pull.send("reopened")
    served.concluded(pull, 2)
    pull.retarget("release")
    served.settle()
    assert conclusions(pull.checks) == ["success"] * 3
    assert [run_of(served, check).base_branch for check in pull.checks] == ["main", "main", "release"]


def test_a_fork_is_scanned_and_its_owner_is_limited(served):
    repository = served.repository(DOCS_ONLY, private=False)
    pull = repository.open_pull(by="stranger", fork=True)
    assert served.concluded(pull)["conclusion"] == "success"

    pull.push({"README.md": "Again.\n"})
    refused = served.concluded(pull)
    assert refused["conclusion"] == "action_required"
    assert "as many scans this hour" in refused["output"]["summary"]
    with closing(Database.open(served.settings())) as db:
        assert "as many scans this hour" in audited(db, "refusal")[-1]["details"]["reason"]

    assert refused["details_url"] == f"{pull.url}/checks"

    repository.press(refused, "Scan again", by="stranger")
    repository.press(refused, "Scan again")  # a fork's check names no pull request
    served.settle()
    assert conclusions(pull.checks) == ["action_required", "success"]
    assert not run_of(served, pull.checks[-1]).trusted
    assert not run_of(served, pull.checks[-1]).use_cache


def test_rerunning_an_outdated_check_scans_what_is_there_now(served):
    repository = served.repository(DOCS_ONLY)
    pull = repository.open_pull()
    outdated = served.concluded(pull)
    pull.push({"README.md": "Again.\n"})
    served.wait(lambda: pull.checks)
    repository.rerun(outdated)
    served.settle()
    assert conclusions(repository.checks_of(outdated["head_sha"])) == ["success"]
    assert pull.checks[-1]["conclusion"] == "success"
    assert run_of(served, pull.checks[-1]).requested_by == "github:maintainer"


def test_policy_comes_from_the_tip_of_the_default_branch(served):
    repository = served.repository(BROKEN_ROUNDING | {".cujo.yml": "mode: advisory\n"})
    repository.commit("release", {".cujo.yml": "mode: advisory\n"})
    pull = repository.open_pull(base="release")
    assert served.concluded(pull)["conclusion"] == "failure"

    repository.commit("main", {".cujo.yml": "mode: advisory\n"})
    repository.send("check_suite", "rerequested", check_suite={"head_sha": pull.head, "pull_requests": []})
    assert served.concluded(pull, 2)["conclusion"] == "neutral"


def test_a_merge_group_is_checked_with_the_entries_ahead_of_it(served):
    repository = served.repository()
    ahead = repository.commit("ahead", BROKEN_ROUNDING)
    branch = f"gh-readonly-queue/main/pr-2-{ahead}"
    head = repository.commit(branch, DOCS_ONLY, start=ahead)
    group = {"head_sha": head, "head_ref": f"refs/heads/{branch}", "base_sha": ahead, "base_ref": "refs/heads/main"}
    repository.send("merge_group", "checks_requested", merge_group=group)
    served.settle()
    [check] = repository.checks
    assert (check["name"], check["head_sha"], check["conclusion"]) == ("Cujo", head, "failure")
    assert run_of(served, check).base_sha == repository.tip("main")

    head = repository.commit(branch, SlowTest(900).files)
    for action in ("checks_requested", "destroyed"):
        repository.send("merge_group", action, merge_group=group | {"head_sha": head})
    served.settle()
    assert conclusions(repository.checks_of(head)) == ["cancelled"]


def test_a_second_pull_request_cannot_turn_a_blocked_commit_green(served):
    repository = served.repository(BROKEN_ROUNDING)
    git(repository.path, "branch", "broken", "pr")
    repository.commit("pr", DOCS_ONLY)
    blocked = repository.open_pull()
    served.wait(lambda: blocked.checks)
    harmless = repository.open_pull(base="broken")
    served.settle()
    assert conclusions(blocked.checks) == ["failure", "action_required"]

    blocked.send("closed")
    served.settle()
    assert conclusions(harmless.checks) == ["failure", "success"]

    harmless.push({"README.md": "Moved on.\n"}, send=False)
    harmless.send("closed")
    repository.send("check_run", "rerequested", check_run={"head_sha": harmless.head, "pull_requests": [{"number": 2}]})
    served.settle()
    with closing(Database.open(served.settings())) as db:
        assert "is closed" in audited(db, "refusal")[-1]["details"]["reason"]


def test_a_repository_that_is_made_again_under_its_name_gets_its_own_check(served):
    deleted = served.repository(DOCS_ONLY)
    served.concluded(deleted.open_pull())
    pull = served.github.add_repository(deleted.name, deleted.path).open_pull()
    served.settle()
    assert conclusions(pull.checks) == ["success"]


def test_another_account_is_refused(served, tmp_path):
    repository = served.github.add_repository("other/parcel", make_repo(tmp_path / "other", UNITTEST_PROJECT))
    repository.open_pull()
    served.settle()
    assert not served.github.seen("other/parcel")
    *_, last = audit.lines(Database.open(served.settings()))
    assert '"refusal"' in last
    assert "other/parcel" in last


def test_losing_a_repository_ends_its_scans_and_removes_its_code(served):
    slow = SlowTest(900)
    finished, running = served.repository(DOCS_ONLY), served.repository(slow.files)
    before = set(served.home.glob("mirrors/*.git"))
    served.concluded(finished.open_pull())
    assert set(served.home.glob("mirrors/*.git")) > before
    pull = running.open_pull()
    served.wait(slow.is_running)

    served.wait(lambda: [check["status"] for check in pull.checks] == ["in_progress"])
    running.installed = False
    removed = [{"full_name": finished.name}, {"full_name": running.name}]
    served.github.deliver("installation_repositories", {"action": "removed", "repositories_removed": removed})
    served.settle()
    assert not slow.is_running()
    assert "lost its access" in run_of(served, pull.checks[0]).error
    assert set(served.home.glob("mirrors/*.git")) == before

    running.installed = True
    served.github.deliver("installation_repositories", {"action": "added"})
    served.settle()
    assert conclusions(pull.checks) == ["cancelled"]


def test_a_renamed_repository_keeps_its_runs_and_its_old_name_gives_away_nothing(served, tmp_path):
    repository = served.repository(BROKEN_ROUNDING)
    old_name, pull = repository.name, repository.open_pull()
    blocked = served.concluded(pull)
    repository.rename(f"{old_name}-renamed")
    usurper = served.github.add_repository(old_name, make_repo(tmp_path / "new", UNITTEST_PROJECT))
    twin = usurper.issues[1] = Pull(usurper, 1, "pr", "main", "author", "The same number", False)
    twin.comment("/cujo allow host cdn.invalid")
    assert "finished scan" in served.wait(lambda: twin.replies)[0]

    pull.comment("/cujo accept It is meant")
    served.settle()
    assert conclusions(pull.checks) == ["success"]
    assert run_of(served, blocked).repository == repository.name
    with closing(Database.open(served.settings())) as db:
        made = bundle.export(db, blocked["external_id"])
    shown = re.search("[0-9a-f]{64}", blocked["output"]["summary"])[0]
    assert api.verify_bundle(made.to_json().encode(), [shown]).verdict == "block"


def test_a_conclusion_that_github_refuses_is_tried_again_and_then_given_in_brief(served):
    served.github.fail("(POST|PATCH) .*check-runs", 422, times=3, containing="test-regression")
    pull = served.repository(BROKEN_ROUNDING).open_pull()
    check = served.concluded(pull)
    assert (check["conclusion"], len(pull.checks)) == ("failure", 1)
    assert f"cujo show {check['external_id']}" in check["output"]["summary"]
    assert "test-regression" in served.wait(lambda: pull.reviews)[0]["body"]
