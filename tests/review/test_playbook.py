from datetime import timedelta

import pytest
from sqlalchemy import update

from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.review.playbook import Playbook
from cujo_service.store.database import now
from cujo_service.store.playbook import PlaybookEdit
from tests.audit_log import audited
from tests.review.cases import REPOSITORY


def opened(database, repository=REPOSITORY):
    return Playbook(database, repository, Principal.operator(), "test")


def propose(playbook, text, replaces="", run="run", apply=False):
    return playbook.propose(run, "review_notes", text, replaces, apply=apply).id


def test_an_edit_waits_is_applied_once_and_can_be_rolled_back(each_database):
    playbook = opened(each_database)
    first, second = propose(playbook, "Prices are\x1b[8m in cents.\U000e0041"), propose(playbook, "Run tests in order.")
    assert playbook.version().review_notes == ""
    assert [playbook.approve(second), playbook.approve(first)] == [1, 2]
    with pytest.raises(CujoError, match="already approved"):
        playbook.approve(first)
    propose(playbook, "pence", replaces="cents", apply=True)
    assert playbook.version().review_notes == "Run tests in order.\nPrices are in pence."
    assert playbook.rollback(1) == 4
    assert playbook.version().review_notes == "Run tests in order."
    assert playbook.version(2).review_notes.endswith("in cents.")
    verbs = [row["details"]["playbook"] for row in audited(each_database, "playbook")]
    assert verbs == ["propose", "propose", "approve", "approve", "propose", "rollback"]
    assert len(audited(each_database, "refusal")) == 1


def test_an_edit_belongs_to_one_repository(database):
    edit, other = propose(opened(database), "A note.", apply=False), opened(database, "octo/other")
    with pytest.raises(CujoError, match="has no edit"):
        other.approve(edit)
    opened(database).approve(edit)
    assert other.version().review_notes == ""
    with pytest.raises(CujoError, match="no version 1"):
        other.rollback(1)


def test_a_section_stays_under_its_cap_even_by_edits_that_each_fitted(database):
    playbook = opened(database)
    first, second = propose(playbook, "a" * 5000), propose(playbook, "b" * 3000)
    playbook.approve(first)
    with pytest.raises(CujoError, match="8,000 characters"):
        playbook.approve(second)
    assert [edit.id for edit in playbook.pending()] == [second]
    playbook.reject(second)
    assert playbook.pending() == []
    with pytest.raises(CujoError, match="exactly once"):
        propose(playbook, "b", replaces="aa")


def test_edits_are_capped_by_review_and_by_hour(database):
    playbook = opened(database)
    for number in range(40):
        propose(playbook, "A note.", run=str(number // 8))
    with pytest.raises(CujoError, match="8 edits in one review"):
        propose(playbook, "A note.", run="0")
    with pytest.raises(CujoError, match="40 edits in an hour"):
        propose(playbook, "A note.", run="new")
    with database.begin() as session:
        session.execute(update(PlaybookEdit).values(created_at=now() - timedelta(minutes=61)))
    assert propose(playbook, "A note.", run="new") == 41
