import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.authority import bundle, chain
from cujo_service.authority.chain import digest
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, make_repo

pytestmark = pytest.mark.sandbox

CUJO = "from cujo_service.cli.main import main; main()"
FORBID = """
import sys
def forbid(event, arguments):
    assert not event.startswith(("subprocess.", "os.exec", "os.system", "os.posix_spawn", "socket.", "sqlite3.")), event
sys.addaudithook(forbid)
"""


@dataclass
class Exported:
    text: bytes
    printed: dict  # by `cujo scan`
    rows: list  # the whole audit log


def cujo(folder, *arguments, prelude=""):
    environment = os.environ | {"CUJO_HOME": str(folder / "home")}
    command = [sys.executable, "-c", prelude + CUJO, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    make_repo(folder / "parcel", UNITTEST_PROJECT, BROKEN_ROUNDING)
    printed = json.loads(cujo(folder, "scan", "parcel", "--head", "pr", "--json", "--sandbox", "bubblewrap").stdout)
    file = folder / cujo(folder, "export", printed["run_id"]).stdout.strip()
    rows = [json.loads(line) for line in cujo(folder, "audit", "export").stdout.splitlines()]
    return Exported(file.read_bytes(), printed, rows)


def test_a_local_scan_is_on_record(exported):
    scan, verdict = exported.rows
    assert (scan["action"], scan["principal"]["kind"], scan["cause"]) == ("scan", "operator", "cujo scan")
    assert (verdict["run_id"], verdict["details"]["verdict"]) == (exported.printed["run_id"], "block")
    assert json.loads(exported.text)["result"] == exported.printed


def test_a_bundle_verifies_elsewhere_with_no_process_network_or_database(exported, tmp_path):
    reformatted = json.dumps(json.loads(exported.text), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "bundle.json").write_text(reformatted, encoding="utf-8-sig")
    done = cujo(tmp_path, "verify", "bundle.json", "--expect", exported.rows[-1]["hash"], prelude=FORBID)
    assert (done.returncode, done.stderr, "verdict block" in done.stdout) == (0, "", True)
    (tmp_path / "bundle.json").write_text(reformatted.replace('"block"', '"pass"'))
    assert cujo(tmp_path, "verify", "bundle.json").returncode == 1


def claim_a_pass(document):
    document["result"] |= {"verdict": "pass", "findings": []}


def hide_the_regression(document):
    document["observations"]["base"]["projects"] = document["observations"]["head"]["projects"]


def redo_digests(document):
    document["digests"] = {name: digest(document[name]) for name in document["digests"]}


def edit_the_row(document):
    details = {f"{name}_digest": digest(document[name]) for name in ("result", "observations")}
    document["audit"][-1]["details"] |= details


def rehash_the_row(document):
    row = document["audit"].pop()
    del row["hash"]
    document["audit"].append(chain.link(row.pop("previous"), row))


def judge_again(document):
    document["result"] = bundle.judge(bundle.Observations(**document["observations"])).model_dump(mode="json")


COVER_UP = [edit_the_row, rehash_the_row, redo_digests]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([claim_a_pass], "`result` does not match its digest"),
        ([hide_the_regression], "`observations` does not match its digest"),
        ([claim_a_pass, redo_digests], "no audit row records"),
        ([lambda document: document["audit"].clear(), redo_digests], "no audit row records"),
        ([lambda document: document.update(repository="octo/other")], "no audit row records"),
        ([lambda document: document.update(run_id="another")], "another run's"),
        ([claim_a_pass, edit_the_row, redo_digests], "audit row 2 was edited"),
        ([claim_a_pass, *COVER_UP], r"result \(pass\) is not what the rules make of its evidence \(block\)"),
        ([hide_the_regression, *COVER_UP], r"result \(block\) is not what the rules make"),
        ([lambda document: document["observations"].pop("head"), *COVER_UP], "`head` is malformed"),
        ([lambda document: document["observations"]["head"]["turn"].pop("steps"), *COVER_UP], "contradicts itself"),
        ([lambda document: document.update(bundle_version=2)], "reads version 1"),
    ],
)
def test_a_forgery_is_found(exported, edits, message):
    document = json.loads(exported.text)
    for edit in edits:
        edit(document)
    with pytest.raises(chain.BrokenError, match=message):
        bundle.verify(json.dumps(document).encode())


def test_only_the_published_hash_shows_a_complete_forgery(exported):
    document = json.loads(exported.text)
    for edit in (hide_the_regression, judge_again, *COVER_UP):
        edit(document)
    forged = json.dumps(document).encode()
    assert bundle.verify(forged).result.verdict == "pass"
    with pytest.raises(chain.BrokenError, match="does not have the hash"):
        bundle.verify(forged, [exported.rows[-1]["hash"]])


@given(st.data(), st.binary(max_size=8))
def test_a_damaged_file_never_verifies_as_anything_else(exported, data, junk):
    at = data.draw(st.integers(0, len(exported.text)))
    try:
        result = bundle.verify(exported.text[:at] + junk + exported.text[at + 4 :]).result
    except chain.BrokenError:
        return
    assert result.model_dump(mode="json") == exported.printed
