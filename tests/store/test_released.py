"""What each released format stored opens whole. Each folder in released/ was written by that release."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from cujo_service import api
from tests.sandbox.helpers import CUJO

pytestmark = pytest.mark.slow

each_release = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda folder: folder.name
)


def holds(new, old):
    """Whether a document has all that an earlier one has. It may have more fields."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.fixture
def cujo(tmp_path):
    environment = os.environ | {"CUJO_HOME": str(tmp_path)}
    return lambda *arguments: subprocess.run([CUJO, *arguments], env=environment, capture_output=True, text=True)


@each_release
def test_a_released_database_gives_its_run_its_evidence_and_its_audit_log(release, tmp_path, cujo):
    with closing(sqlite3.connect(tmp_path / "cujo.sqlite")) as database:
        database.executescript((release / "database.sql").read_text())
    bundle = json.loads((release / "bundle.json").read_text())
    assert holds(json.loads(cujo("show", bundle["run_id"], "--json").stdout), bundle["result"])
    assert cujo("export", bundle["run_id"], "-o", tmp_path / "again.json").returncode == 0
    assert json.loads((tmp_path / "again.json").read_text()) == bundle
    assert cujo("audit", "verify").returncode == 0


@each_release
def test_a_bundle_of_other_rules_is_checked_and_said_not_to_be_recomputed(release, cujo):
    verified = cujo("verify", release / "bundle.json")
    assert (verified.returncode, "did not recompute" in verified.stdout) == (0, True)


@each_release
@pytest.mark.parametrize("part", ["result", "observations"])
def test_an_edit_to_a_bundle_of_other_rules_is_found(release, part):
    bundle = json.loads((release / "bundle.json").read_text())
    bundle[part]["seconds"] += 1
    with pytest.raises(api.BrokenError, match="does not match its digest"):
        api.verify_bundle(json.dumps(bundle).encode())
