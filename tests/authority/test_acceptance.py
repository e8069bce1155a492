from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from cujo_service.authority.acceptance import TYPING_TIME, PullRequestNow, accept
from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import Person, RefusedError
from cujo_service.store.database import now
from cujo_service.store.grants import Acceptance
from tests.audit_log import audited
from tests.authority.runs import AUTHOR, IMPOSTORS, OPERATOR, POLICY, REPOSITORY, WRITER, add_run

PULL = PullRequestNow(REPOSITORY, 7, AUTHOR, "a1" * 20, "main", frozenset())
PUSHED = replace(PULL, head_sha="c2" * 20)


def comment(db, arguments="it is our own host", actor=WRITER, pull=PULL, at=None, cause="comment 1"):
    with db.begin() as session:
        run = accept(session, actor, pull, arguments, written_at=at or now(), cause=cause)
        return session.get(Acceptance, run.id)


@pytest.mark.parametrize(("verdict", "actor"), [("block", WRITER), ("inconclusive", Person(AUTHOR, "admin"))])
def test_an_acceptance_records_who_why_and_exactly_what(database, verdict, actor):
    run = add_run(database, verdict)
    acceptance = comment(database, actor=actor)
    [row] = audited(database)
    assert (acceptance.run_id, acceptance.audit_hash) == (run.id, row["hash"])
    assert (row["principal"]["id"], row["details"]["reason"]) == (actor.principal.id, "it is our own host")
    assert row["details"]["bound_to"].items() > {"head": run.head_sha, "base": "b" * 40, "policy": POLICY}.items()


@pytest.mark.parametrize(
    "actor",
    [
        *IMPOSTORS,
        OPERATOR,
        *(replace(WRITER, role=role) for role in ("", "read", "triage")),
        Person(AUTHOR, "maintain"),
        Person(Principal.github("renamed", AUTHOR.id), "write"),
    ],
)
def test_only_another_person_with_write_access_accepts(database, actor):
    add_run(database)
    with pytest.raises(RefusedError, match=r"write access"):
        comment(database, actor=actor)


@pytest.mark.parametrize(
    ("run", "said", "message"),
    [
        ({}, {"arguments": " \u200b "}, "Say why"),
        ({}, {"arguments": "a1a1a1a <reason>"}, "Say why"),
        ({}, {"arguments": "c2c2c2c looks fine"}, "neither the latest run"),
        ({}, {"arguments": "`C2C2C2C`: looks fine"}, "neither the latest run"),
        ({}, {"pull": replace(PULL, contributor_ids=None)}, "only an admin"),
        ({}, {"pull": PUSHED}, "has changed"),
        ({}, {"pull": replace(PULL, base_branch="release")}, "has changed"),
        ({"pull_number": 8}, {}, "has not scanned"),
        ({"repository": "octo/other"}, {}, "has not scanned"),
        ({"verdict": None}, {}, "no verdict"),
        ({"verdict": None, "state": "superseded", "finished_at": now()}, {}, "no verdict"),
        ({"verdict": "warn"}, {}, "holds nothing up"),
        ({"mode": "advisory"}, {}, "holds nothing up"),
    ],
)
def test_there_must_be_a_reason_and_a_current_run_that_closes_the_gate(database, run, said, message):
    add_run(database, **run)
    with pytest.raises(RefusedError, match=message):
        comment(database, **said)


def test_a_scan_that_could_not_be_made_can_be_accepted(database):
    run = add_run(database, None, state="failed", error="The policy has a mistake.", finished_at=now())
    comment(database)
    assert audited(database)[0]["details"]["bound_to"] == {"head": run.head_sha, "error": run.error}


def test_a_push_that_races_with_the_comment_is_not_covered(database):
    read = add_run(database)
    written_before_the_push = now()
    pushed = add_run(database, head=PUSHED.head_sha)
    with pytest.raises(RefusedError, match="finished after that comment"):
        comment(database, pull=PUSHED, at=written_before_the_push)
    with pytest.raises(RefusedError, match=f"/cujo accept {pushed.id} REASON"):
        comment(database, pull=PUSHED)
    with pytest.raises(RefusedError, match="neither the latest run"):
        comment(database, f"{read.id} fine", pull=PUSHED)
    assert comment(database, f"{pushed.id} fine", pull=PUSHED).run_id == pushed.id


def test_a_run_that_has_stood_for_a_while_needs_no_naming(database):
    add_run(database)
    pushed = add_run(database, head=PUSHED.head_sha)
    assert comment(database, pull=PUSHED, at=now() + TYPING_TIME + timedelta(seconds=1)).run_id == pushed.id


def test_a_comment_counts_once_and_for_one_run(each_database):
    add_run(each_database)
    written = now()
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: comment(each_database, at=written).audit_hash, range(4)))) == 1
    with pytest.raises(RefusedError, match="already been accepted"):
        comment(each_database, cause="comment 2")
    rescan = add_run(each_database)
    with pytest.raises(RefusedError, match="finished after that comment"):
        comment(each_database, at=written)
    assert comment(each_database, cause="comment 3").run_id == rescan.id
