from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.authority import leases
from cujo_service.authority.leases import Terms
from cujo_service.authority.rights import RefusedError
from cujo_service.scan.model.policy import HostException
from cujo_service.store.database import now
from tests.audit_log import audited
from tests.authority.runs import IMPOSTORS, MAINTAINER, OPERATOR, POLICY, REPOSITORY_ID, WRITER, add_run

HOST = "cdn.parcel.invalid"


def grant(db, actor=MAINTAINER, run=None):
    run = run or add_run(db)
    with db.begin() as session:
        return leases.grant(session, actor, run, Terms(HOST, "left-trim", 30), "comment 1")


def revoke(db, lease, actor=MAINTAINER, repository_id=REPOSITORY_ID):
    with db.begin() as session:
        leases.revoke(session, actor, lease.id, "comment 2", repository_id)


def applying(db, repository_id=REPOSITORY_ID, policy=POLICY, role="maintain"):
    return leases.exceptions(db, repository_id, policy, {MAINTAINER.principal: role}.__getitem__)


@pytest.mark.parametrize(
    ("arguments", "terms"),
    [
        (f"host {HOST}", Terms(HOST, None, 30)),
        (f"Host  {HOST.upper()}.\tFOR @parcel/trim 7D ", Terms(HOST, "@parcel/trim", 7)),
        (f"host {HOST} for 3d", Terms(HOST, "3d", 30)),
        (f"host {HOST} 365d", Terms(HOST, None, 365)),
    ],
)
def test_the_command_is_read(arguments, terms):
    assert Terms.parse(arguments) == terms


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        HOST,
        "decoy ~/.ssh/id_rsa",
        *(f"host {host}" for host in ("*.parcel.invalid", "10.0.0.1", "0x7f.1", "[::1]", "co.uk", "github.io")),
        *(f"host {host}" for host in (f"{HOST}:22", f"https://{HOST}", f"{HOST},b.invalid", "p\u0430rcel.invalid")),
        *(
            f"host {HOST} {rest}"
            for rest in ("0d", "366d", "-1d", "1y", "forever", "for", "for *", "for a==1", "for a b")
        ),
    ],
)
def test_anything_wider_than_one_host_and_package_is_refused(arguments):
    with pytest.raises(RefusedError):
        Terms.parse(arguments)


@given(st.lists(st.sampled_from([HOST, "for", "9d", "*"]) | st.text(), max_size=4).map(" ".join))
def test_arbitrary_text_is_refused_or_gives_exact_terms(text):
    try:
        terms = Terms.parse(f"host {text}")
    except RefusedError:
        return
    assert terms.host in text.lower()
    assert 1 <= terms.days <= leases.MAX_DAYS


def test_a_lease_is_bound_to_its_repository_policy_granter_and_time(each_database):
    lease = grant(each_database)
    assert applying(each_database) == (HostException(HOST, "left-trim", lease.id),)
    assert applying(each_database, repository_id=12) == ()
    assert applying(each_database, policy="policy-two") == ()
    assert applying(each_database, role="write") == ()
    with each_database.begin() as session:
        session.merge(lease).expires_at = now() - timedelta(seconds=1)
    assert applying(each_database) == ()


@pytest.mark.parametrize("actor", [WRITER, *IMPOSTORS])
def test_only_a_maintainer_or_the_operator_grants_and_revokes(database, actor):
    lease = grant(database, OPERATOR)
    with pytest.raises(RefusedError, match="maintain or admin"):
        grant(database, actor)
    with pytest.raises(RefusedError, match="maintain or admin"):
        revoke(database, lease, actor)
    assert [exception.grant for exception in applying(database)] == [lease.id]


def test_a_lease_is_revoked_only_from_its_own_repository(each_database):
    lease = grant(each_database)
    for elsewhere in (12, None):
        with pytest.raises(RefusedError, match="no lease"):
            revoke(each_database, lease, repository_id=elsewhere)
    revoke(each_database, lease)
    revoke(each_database, lease)
    assert applying(each_database) == ()
    rows = audited(each_database)
    assert [(row["action"], row["details"]["lease"]["id"]) for row in rows] == [
        ("grant", lease.id),
        ("revoke", lease.id),
    ]


def test_a_repository_holds_a_limited_number(database):
    run = add_run(database)
    for _ in range(leases.MAX_GRANTS):
        grant(database, run=run)
    with pytest.raises(RefusedError, match="already has 100"):
        grant(database, run=run)
