import json

import pytest
from typer.testing import CliRunner

from cujo_service.authority import audit, record
from cujo_service.authority.principal import CUJO
from cujo_service.cli.main import app
from cujo_service.errors import CujoError
from cujo_service.store.grants import Acceptance
from tests.audit_log import audited
from tests.authority.runs import POLICY, add_run
from tests.authority.test_audit import relink


@pytest.fixture
def cujo(database, tmp_path):
    def run(*arguments, **options):
        environment = {"CUJO_HOME": str(tmp_path / "home")}
        return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False, **options)

    return run


def test_the_log_is_exported_and_verified(cujo, database, tmp_path):
    last = [audit.append(database, "scan", CUJO, cause=f"push {n}") for n in range(3)][-1]
    log, file = cujo("audit", "export").stdout, tmp_path / "audit.jsonl"
    for text in (log, "\ufeff" + log.replace("\n", "\r\n\r\n"), log.rstrip()):
        file.write_bytes(text.encode())
        assert f"3 rows, ending in {last}" in cujo("audit", "verify", file, "--expect", last.upper()).stdout
    assert cujo("audit", "verify").exit_code == 0

    edited = cujo("audit", "verify", "-", input=log.replace("push 1", "push 9"))
    assert (edited.exit_code, "row 2" in edited.stdout) == (1, True)
    cut = cujo("audit", "verify", "-", "--expect", last, input=log.splitlines()[0])
    assert (cut.exit_code, "cut after row 1" in cut.stdout) == (1, True)
    assert cujo("audit", "verify", "-", input="").exit_code == 1
    assert cujo("audit", "verify", "--expect", "0" * 64).exit_code == 1
    assert cujo("audit", "verify", "--expect", last[:8]).exit_code == 2
    assert cujo("audit", "verify", tmp_path / "missing").exit_code == 2


def test_an_export_from_before_the_key_verifies_and_one_rewritten_since_does_not(cujo, database, monkeypatch):
    home, database.key_home = database.key_home, None
    audit.append(database, "scan", CUJO, cause="before the key")
    older = cujo("audit", "export").stdout
    database.key_home = home
    audit.append(database, "scan", CUJO, cause="since")
    newer = cujo("audit", "export").stdout
    assert "sound and sealed: 3 rows" in cujo("audit", "verify").stdout
    assert "sound and sealed: 3 rows" in cujo("audit", "verify", "-", input=newer).stdout
    unsealed = cujo("audit", "verify", "-", input=older)
    assert (unsealed.exit_code, "sound: 1 row" in unsealed.stdout, "sealed none" in unsealed.stdout) == (0, True, True)
    forged = "\n".join(relink(newer.replace("since", "never").splitlines()))
    assert "row 3 is not sealed" in cujo("audit", "verify", "-", input=forged).stdout
    monkeypatch.setenv("CUJO_AUDIT_KEY", "a-key-that-the-operator-has-chosen")
    assert cujo("audit", "verify", "-", input=older).exit_code == 1


def test_the_operator_grants_lists_and_revokes(cujo, database):
    run = add_run(database)
    assert cujo("grants").stdout == "There are no leases.\n"
    cujo("allow", run.id[:8], "CDN.parcel.invalid", "--for", "left-trim", "--days", 7)
    [lease] = json.loads(cujo("grants", "Octo/Parcel", "--json").stdout)
    assert (lease["host"], lease["package"], lease["policy_digest"]) == ("cdn.parcel.invalid", "left-trim", POLICY)
    assert cujo("grants").stdout.startswith(f"{lease['id']}: cdn.parcel.invalid for left-trim in octo/parcel")
    assert cujo("grants", "octo/other", "--json").stdout == "[]\n"
    cujo("revoke", lease["id"])
    assert cujo("grants", "--json").stdout == "[]\n"

    with pytest.raises(CujoError, match="no lease with that id"):
        cujo("revoke", "00000000")
    with pytest.raises(CujoError, match="finished run of the App"):
        cujo("allow", add_run(database, repository_id=None).id, "cdn.parcel.invalid")
    rows = audited(database)
    assert [row["action"] for row in rows] == ["grant", "revoke", "refusal", "refusal"]
    assert {row["principal"]["kind"] for row in rows} == {"operator"}


def test_a_run_shows_its_acceptance_and_lists_carry_a_version(cujo, database):
    run = add_run(database)
    with database.begin() as session:
        session.add(Acceptance(run_id=run.id, accepter="writer", reason="Our mirror", cause="comment 1", audit_hash=""))
    assert "Accepted by writer: Our mirror" in cujo("show", run.id).stdout
    assert json.loads(cujo("show", run.id, "--json").stdout)["accepted"] == {"by": "writer", "reason": "Our mirror"}
    cujo("allow", run.id, "cdn.parcel.invalid")
    for command in ("runs", "grants"):
        assert [item["schema_version"] for item in json.loads(cujo(command, "--json").stdout)] == [1]


def test_a_bundle_names_the_release_that_judged_its_run(cujo, database, monkeypatch):
    run = add_run(database)
    monkeypatch.setattr(record, "version", lambda _: "0.0.1")
    with database.begin() as session:
        record.record_verdict(session, session.merge(run), run.result, observations=run.result)
    assert json.loads(cujo("export", run.id, "-o", "-").stdout)["cujo_version"] == "0.0.1"


def test_a_run_with_no_result_has_no_bundle(cujo, database):
    with pytest.raises(CujoError, match="is queued"):
        cujo("export", add_run(database, verdict=None).id)
