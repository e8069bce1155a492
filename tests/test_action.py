"""The GitHub Action's own steps, run as the runner would run them, against a repository on disk."""

import json
import os
import subprocess

import pytest
import yaml

from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.policy import read_policy
from cujo_service.settings.scan import ScanSettings
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, commit, git, make_repo
from tests.sandbox.helpers import ROOT

ACTION = ROOT / ".github/actions/scan"
TOKEN = "ghs_inert"


def run_action(folder, repo, **inputs):
    """Every step but the install, until one fails."""
    runner = os.environ | {
        "CUJO_HOME": str(folder / "home"),
        "RUNNER_TEMP": str(folder),
        "GITHUB_ACTION_PATH": str(ACTION),
        "GITHUB_SERVER_URL": repo.parent.as_uri(),
        "GITHUB_REPOSITORY": repo.name,
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_OUTPUT": str(folder / "output"),
    }
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in {"token": TOKEN, **inputs}.items()}
    for step in yaml.safe_load((ACTION / "action.yml").read_text())["runs"]["steps"][1:]:
        env = runner | {name: values[value] for name, value in step.get("env", {}).items()}
        result = subprocess.run(["bash", "-e", "-c", step["run"]], env=env, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            break
    return result, env


@pytest.mark.sandbox
def test_a_regression_fails_the_job_and_is_in_its_summary(tmp_path):
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT, BROKEN_ROUNDING)
    commit(repo, {".cujo.yml": "timeout: 77\n"})  # after the pull request branched off
    result, env = run_action(tmp_path, repo, base="refs/heads/main", head=git(repo, "rev-parse", "pr"))
    scanned = json.loads((tmp_path / "cujo.json").read_text())
    assert scanned["base"] == git(repo, "rev-parse", "main^")
    assert scanned["policy_digest"] == read_policy(Repository(repo).tree("main"), ScanSettings()).digest
    assert result.returncode == 1, result.stdout + result.stderr
    assert "test-regression" in (tmp_path / "summary").read_text()
    assert (tmp_path / "output").read_text().startswith("verdict=block\n")
    assert TOKEN not in [*env.values(), *(tmp_path / "cujo.git/config").read_text().split()]


def test_an_event_without_a_pull_request_is_explained(tmp_path):
    result, _ = run_action(tmp_path, tmp_path / "repo", base="", head="")
    assert result.returncode == 2
    assert "pull_request" in result.stdout
