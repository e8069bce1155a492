"""Acceptances and leases through the real service, from the comment to the check."""

import json
import re

import pytest

from cujo_service.authority.bundle import verify
from tests.repos import BROKEN_ROUNDING, PY_GUARD, UNITTEST_PROJECT, git
from tests.service.harness import installed_app
from tests.service.samples import conclusions

pytestmark = pytest.mark.sandbox

HOST = "rates.parcel.invalid"


def calling(host, then=""):
    body = f"""
import contextlib, os, socket, unittest
{PY_GUARD}
class Rates(unittest.TestCase):
    def test_offline(self):
        with contextlib.suppress(OSError):
            socket.getaddrinfo({host!r}, 443)
        {then}
"""
    return {"tests/test_rates.py": body}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with installed_app(tmp_path_factory.mktemp("app")) as installed:
        installed.serve()
        yield installed


def say(app, pull, text, by="maintainer"):
    before = len(pull.replies)
    pull.comment(text, by=by)
    return app.wait(lambda: pull.replies[before:])[0]


def logged(app, repository):
    rows = map(json.loads, app.cli("audit", "export").stdout.splitlines())
    return [row for row in rows if row["repository"] == repository.name]


def test_a_block_is_lifted_for_one_run_by_the_right_person(app):
    pull = app.repository(BROKEN_ROUNDING).open_pull()
    pull.repository.roles["renovate[bot]"] = "admin"
    assert app.concluded(pull)["conclusion"] == "failure"
    app.wait(lambda: pull.reviews)
    for who, why in (("author", "own pull request"), ("stranger", "write access"), ("renovate[bot]", "a person")):
        assert why in say(app, pull, "/cujo accept trust me", by=who)
    pull.comment("/cujo accept added later", action="edited")
    pull.comment("Thanks!\n<!--\n/cujo accept hidden\n-->\n> /cujo accept quoted")
    app.settle()
    assert [check["conclusion"] for check in pull.checks] == ["failure"]

    assert "Accepted run" in say(app, pull, "/cujo accept Truncating is meant, @octo/everyone", by="writer")
    app.settle()
    [check] = pull.checks
    assert (check["conclusion"], pull.reviews[0]["state"]) == ("success", "DISMISSED")
    assert "by `writer`: Truncating is meant, `@octo/everyone`" in check["output"]["summary"]

    pull.push({"README.md": "The same findings, and another commit.\n"})
    assert app.concluded(pull)["conclusion"] == "failure"
    rows = logged(app, pull.repository)
    [accepted] = (row for row in rows if row["action"] == "accept")
    assert accepted["hash"] in check["output"]["summary"]
    assert [row["principal"]["name"] for row in rows if row["action"] == "refusal"] == [
        "author",
        "stranger",
        "renovate[bot]",
    ]
    assert app.cli("audit", "verify", "--expect", accepted["hash"]).returncode == 0
    bundle = app.cli("export", check["external_id"], "-o", "-").stdout.encode()
    assert verify(bundle, [accepted["hash"]]).result.verdict == "block"


def test_a_push_whose_webhook_is_late_is_not_covered(app):
    pull = app.repository(BROKEN_ROUNDING).open_pull()
    check = app.concluded(pull)
    pull.push({"README.md": "Slipped in.\n"}, send=False)
    assert "has changed" in say(app, pull, "/cujo accept fine")
    assert (check["conclusion"], pull.checks) == ("failure", [])


def test_the_mending_of_a_broken_policy_can_be_accepted(app):
    pull = app.repository({".cujo.yml": None}, base=UNITTEST_PROJECT | {".cujo.yml": "image: mine\n"}).open_pull()
    assert app.concluded(pull)["conclusion"] == "action_required"
    say(app, pull, "/cujo accept It removes the mistake")
    app.settle()
    assert [check["conclusion"] for check in pull.checks] == ["success"]


def test_an_acceptance_does_not_cover_another_pull_request_of_the_same_commit(app):
    repository = app.repository(base=UNITTEST_PROJECT | {".cujo.yml": "image: mine\n"})
    own = repository.open_pull(by="writer")
    app.concluded(own)
    copy = repository.open_pull(by="author")
    app.concluded(copy, 2)
    say(app, copy, "/cujo accept Not mine, so I may", by="writer")
    app.settle()
    assert conclusions(own.checks) == ["action_required"] * 2

    say(app, own, "/cujo accept A second person has looked")
    app.settle()
    assert conclusions(own.checks) == ["success"] * 2


def test_a_writer_cannot_accept_commits_that_they_wrote_or_pushed_to_anothers_pull_request(app):
    repository = app.repository(base=UNITTEST_PROJECT | {".cujo.yml": "image: mine\n"})
    git(repository.path, "switch", "pr")
    git(repository.path, "commit", "--allow-empty", "-m", "Mine", "--author", "W <writer@example.invalid>")
    git(repository.path, "switch", "main")
    pull = repository.open_pull()
    pull.push({"README.md": "Under a name that is nobody's.\n"}, by="maintainer")
    app.concluded(pull)
    for contributor in ("writer", "maintainer"):
        assert "You wrote or pushed" in say(app, pull, f"/cujo accept {pull.head[:12]} Fine", by=contributor)
    repository.roles["third"] = "write"
    assert "Accepted run" in say(app, pull, f"/cujo accept {pull.head[:12]} Fine", by="third")


def test_a_lease_settles_exactly_what_it_names_for_as_long_as_it_stands(app):
    pull = app.repository(calling(HOST)).open_pull()
    repository = pull.repository

    def rescanned():
        count = len(pull.checks)
        say(app, pull, "/cujo rescan", by="admin")
        return app.concluded(pull, count + 1)["conclusion"]

    [printed] = re.findall(r"^/cujo allow .*", app.concluded(pull)["output"]["summary"], re.MULTILINE)
    assert "maintain or admin" in say(app, pull, printed, by="writer")
    assert "settles none" in say(app, pull, f"/cujo allow host `{HOST}` for `left-trim`")
    assert "settles none" in say(app, pull, "/cujo allow host parcel.invalid")
    assert rescanned() == "neutral"

    lease = re.search(r"Granted `(\w+)`", say(app, pull, printed))[1]
    assert app.concluded(pull, 3)["conclusion"] == "success"
    assert lease in say(app, pull, "/cujo grants", by="writer")
    assert "write access" in say(app, pull, "/cujo grants", by="stranger")
    repository.roles["maintainer"] = "write"
    assert rescanned() == "neutral"
    repository.roles["maintainer"] = "maintain"

    pull.push(calling(HOST, then="open(os.path.expanduser('~/.ssh/id_rsa')).read()"))
    summary = app.concluded(pull)["output"]["summary"]
    assert (pull.checks[-1]["conclusion"], "decoy-read" in summary, "/cujo allow" in summary) == (
        "failure",
        True,
        False,
    )

    elsewhere = app.repository().open_pull()
    assert "no lease" in say(app, elsewhere, f"/cujo revoke {lease}")
    assert "Revoked" in say(app, pull, f"/cujo revoke {lease}")
    assert lease not in say(app, pull, "/cujo grants")
