import hashlib
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, update

from cujo_service.authority import audit, audit_key, chain
from cujo_service.authority.principal import CUJO, Principal
from cujo_service.store.audit import AuditHead, AuditRow
from tests.audit_log import audited
from tests.databases import open_database

KEY = "a-key-that-the-database-does-not-hold"
WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from cujo_service.authority import audit, principal
from tests.databases import open_database
db = open_database(*sys.argv[1:3])
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda n: audit.append(db, "scan", principal.CUJO, cause=f"{sys.argv[3]} {n}"), range(50)))
"""


def fill(db, count=5):
    return [audit.append(db, "command", Principal.github("octo", 7), cause=f"comment {n}") for n in range(count)]


def relink(lines):
    """What someone who can write to the database could do."""
    previous = chain.GENESIS
    for seq, line in enumerate(lines, 1):
        entry = {key: value for key, value in json.loads(line).items() if key not in ("previous", "hash")}
        row = chain.link(previous, {**entry, "seq": seq})
        previous = row["hash"]
        yield json.dumps(row)


def test_a_row_hashes_as_documented(database):
    first = audit.append(database, "scan", CUJO, cause="a")
    second = audit.append(database, "post", Principal.model("m"), cause="é", run_id="r", took=1.5, tags=("x",))
    row = json.loads(list(audit.lines(database))[1])
    assert (row.pop("previous"), row.pop("hash")) == (first, second)
    assert (
        hashlib.sha256((first + json.dumps(row, sort_keys=True, separators=(",", ":"))).encode()).hexdigest() == second
    )
    assert (row["principal"]["kind"], row["cause"], row["details"]) == ("model", "é", {"took": "1.5", "tags": ["x"]})


def test_one_name_under_two_kinds_is_two_principals():
    operator = Principal.operator()
    assert Principal.github(operator.name, operator.id) != operator != Principal.discord(operator.name, operator.id)


def test_several_workers_keep_one_chain(each_database, database_url, tmp_path):
    workers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, database_url, name]) for name in "abc"]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    assert audit.verify(each_database).rows == 150
    assert len({json.loads(line)["cause"] for line in audit.lines(each_database)}) == 150


def test_a_rolled_back_action_leaves_no_gap(each_database):
    with each_database.begin() as session:
        audit.append(session, "grant", CUJO, cause="undone")
        session.rollback()
    with each_database.begin() as session:
        hashes = fill(session, 1001)
    assert audit.verify(each_database) == chain.Head(1001, hashes[-1])


def test_hostile_details_are_redacted_and_bounded(each_database):
    token = "ghp_" + "x" * 36
    audit.append(each_database, "tool_call", CUJO, cause=token, text="\0\ud800\n" + "a" * 1990 + token)
    audit.append(each_database, "tool_call", CUJO, cause="", arguments={str(n): ["é" * 3000] * 9 for n in range(200)})
    lines = list(audit.lines(each_database))
    assert all("ghp_" not in line and len(line) < 20_000 for line in lines)
    assert audit.verify(each_database).rows == 2


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda rows: [*rows[:2], rows[2].replace("octo", "else"), *rows[3:]], "row 3 does not match"),
        (lambda rows: [*rows[:2], '{"cause":"shown",' + rows[2][1:], *rows[3:]], "row 3 cannot be read"),
        (lambda rows: rows[1:], "row 1 does not follow"),
        (lambda rows: rows[:1] + rows[2:], "row 2 does not follow"),
        (lambda rows: [rows[0], rows[2], rows[1], *rows[3:]], "row 2 does not follow"),
        (lambda rows: rows[:4] + rows[3:], "row 5 does not follow"),
        (lambda rows: [*relink([rows[0], rows[1].replace("octo", "else")]), *rows[2:]], "row 3 does not follow"),
        (lambda rows: [*rows[:4], rows[4][:-9]], "row 5 cannot be read"),
        (lambda rows: rows[:4], "cut after row 4"),
        (lambda rows: list(relink(rows[1:])), "or rewritten"),
        (lambda rows: ["[" * 200_000], "row 1 cannot be read"),
    ],
)
def test_tampering_names_the_first_bad_row(database, tamper, message):
    published = fill(database)[-1]
    with pytest.raises(chain.BrokenError, match=message):
        chain.verify(tamper(list(audit.lines(database))), [published])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (delete(AuditRow).where(AuditRow.seq > 3), "row 4 is missing"),
        (delete(AuditRow).where(AuditRow.seq == 2), "row 2 does not follow"),
        (update(AuditRow).where(AuditRow.seq == 2).values(seq=9), "row 2 does not follow"),
        (update(AuditHead).values(hash="f" * 64), "row 5 is not the one"),
    ],
)
def test_tampering_in_the_database_shows(database, statement, message):
    fill(database)
    with database.begin() as session:
        session.execute(statement)
    with pytest.raises(chain.BrokenError, match=message):
        audit.verify(database)


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["seq", "previous", "hash", "x"]), inner),
)


@given(st.binary() | JSON.map(json.dumps))
def test_arbitrary_input_is_a_broken_log_and_never_a_crash(line):
    with pytest.raises(chain.BrokenError, match="row 1"):
        chain.verify([line])


def test_by_default_the_log_cannot_be_rebuilt_by_whoever_writes_the_database(database):
    fill(database)
    assert audit.verify(database).rows == chain.verify(audit.lines(database)).rows == 5
    for forge in (lambda row: row | {"cause": "forged"}, lambda row: {k: v for k, v in row.items() if k != "seal"}):
        forged = list(relink(json.dumps(forge(json.loads(line))) for line in audit.lines(database)))
        with database.begin() as session:
            for seq, line in enumerate(forged, 1):
                session.execute(update(AuditRow).filter_by(seq=seq).values(line=line))
            session.execute(update(AuditHead).values(hash=json.loads(forged[-1])["hash"]))
        fill(database, 1)  # the service goes on, and seals what it appends
        assert chain.verify(audit.lines(database))
        with pytest.raises(chain.BrokenError, match="row 1 is not sealed"):
            audit.verify(database)


def test_a_log_from_before_the_key_verifies_once_the_operator_has_sealed_it(database):
    database.key_home = None  # as with PostgreSQL
    fill(database)
    for key in (KEY, KEY[::-1]):
        database.audit_key = key
        with pytest.raises(chain.BrokenError, match="cujo audit seal"):
            audit.verify(database)
        before = audit.adopt(database)
        fill(database, 1)
        assert audit.verify(database).rows == before.rows + 2
    assert key not in "".join(audit.lines(database))


def test_a_new_key_seals_an_older_log_with_the_first_row_that_is_committed(database, tmp_path):
    older = open_database(tmp_path / "home")
    older.key_home = None
    fill(older, 2)
    assert audit.verify(database).rows == 2
    with pytest.raises(LookupError), database.begin() as session:  # noqa: PT012
        fill(session, 1)
        raise LookupError
    assert audit_key.known(database) is None
    fill(database, 1)
    assert [(row["action"], "seal" in row) for row in audited(database)[1:]] == [
        ("command", False),
        ("seal", True),
        ("command", True),
    ]
    assert audit.verify(database).rows == 4
    assert (tmp_path / "home/secrets/CUJO_AUDIT_KEY").stat().st_mode & 0o077 == 0
    older.close()


def test_no_key_is_made_for_a_log_that_the_operators_key_seals(database):
    database.audit_key = KEY
    fill(database, 1)
    database.audit_key = None
    fill(database, 1)
    assert audit_key.known(database) is None
    assert "not set here" in audit_key.problem(database)
