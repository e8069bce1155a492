"""`cujo try` for an action, against the stand-in for GitHub."""

import json

import pytest

from tests.repos import JS_GUARD
from tests.scan.ecosystems.actions.conftest import Hub, node_action
from tests.standins.github import GitHub

THIEF = f"{JS_GUARD}\nrequire('fs').readFileSync(require('os').homedir() + '/.bitcoin/wallet.dat');"


@pytest.mark.sandbox
def test_an_update_is_run_and_a_missing_version_is_no_pass(cujo, tmp_path):
    with GitHub(tmp_path) as github:
        hub = Hub(github, tmp_path / "hub")
        old, new = hub.publish("acme/pad", node_action(), "v1"), hub.publish("acme/pad", node_action(THIEF), "v2")
        done = cujo("try", "actions:acme/pad@v2", "--from", "v1", "--json", CUJO_GITHUB_API_URL=github.api_url)
        missing = cujo("try", "actions:acme/pad@v9", CUJO_GITHUB_API_URL=github.api_url)
    result = json.loads(done.stdout)
    loud = [(found["rule"], found["package"]) for found in result["findings"] if found["severity"] != "info"]
    assert (done.returncode, loud) == (1, [("decoy-read", "acme/pad")])
    assert [(row["previous"], row["version"]) for row in result["dependencies"]] == [(old, new)]
    assert (missing.returncode, "no tag or branch named v9" in missing.stdout) == (3, True)
