"""The recipes in the manual, run as they are written."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, commit, git, make_repo
from tests.sandbox.helpers import CUJO, ROOT
from tests.web import results

HOOK, GITLAB, DEPENDABOT = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
JOBS = yaml.safe_load(DEPENDABOT)["jobs"]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{CUJO.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("CUJO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CUJO_SANDBOX", "bubblewrap")
    make_repo(tmp_path / "origin", UNITTEST_PROJECT, BROKEN_ROUNDING)
    git(tmp_path, "clone", "origin", "clone")
    return tmp_path / "clone"


@pytest.mark.sandbox
def test_the_hook_stops_a_push_that_blocks_and_no_other(clone):
    hook = clone / ".git/hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(HOOK)
    hook.chmod(0o755)
    good = commit(clone, {"README.md": "Weights.\n"})
    commit(clone, BROKEN_ROUNDING)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git(clone, "push", "origin", "HEAD:refs/heads/bad")
    assert "test-regression" in refusal.value.stdout
    git(clone, "tag", "v1")
    assert git(clone, "push", "origin", f"{good}:refs/heads/good", "v1", ":pr").count("PASS") == 1
    assert git(clone, "ls-remote", "--refs", "origin").split()[1::2] == [
        "refs/heads/good",
        "refs/heads/main",
        "refs/tags/v1",
    ]


@pytest.mark.sandbox
def test_the_gitlab_job_fails_on_a_block_and_leaves_its_page(clone):
    # A runner checks out the commit alone, with no branch.
    git(clone, "switch", "--detach", "origin/pr")
    git(clone, "branch", "-D", "main")
    git(clone, "branch", "-rD", "origin/main", "origin/HEAD")
    job = yaml.safe_load(GITLAB)["cujo"]
    given = {"CI_COMMIT_SHA": git(clone, "rev-parse", "HEAD"), "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    done = subprocess.run(["bash", "-ec", "\n".join(job["script"])], cwd=clone, env=os.environ | given)
    assert done.returncode == 1
    [page] = job["artifacts"]["paths"]
    assert "test-regression" in (clone / page).read_text()


@pytest.mark.parametrize(
    ("verdict", "examined", "merges"),
    [("pass", [True], "true"), ("warn", [True], "false"), ("pass", [], "false"), ("pass", [False], "false")],
)
def test_only_a_pass_that_examined_a_package_is_merged(tmp_path, verdict, examined, merges):
    packages = [{"ecosystem": "npm", "name": "pad", "version": "2", "examined": was} for was in examined]
    (tmp_path / "result").write_text(results.result(verdict, dependencies=packages).model_dump_json())
    given = {"RESULT": "result", "GITHUB_OUTPUT": "output"}
    subprocess.run([sys.executable, "-c", JOBS["scan"]["steps"][1]["run"]], cwd=tmp_path, env=given, check=True)
    assert (tmp_path / "output").read_text() == f"merge={merges}\n"


@pytest.mark.parametrize(("checks_exit_with", "merges"), [(0, ["pr merge U --squash --match-head-commit S"]), (1, [])])
def test_the_merge_waits_for_the_checks_and_names_the_scanned_commit(checks_exit_with, merges):
    github = f'gh() {{ if [ "$2" = checks ]; then return {checks_exit_with}; fi; echo "$*"; }}\n'
    script = github + JOBS["merge"]["steps"][0]["run"]
    done = subprocess.run(["bash", "-ec", script], env={"PULL": "U", "SCANNED": "S"}, capture_output=True, text=True)
    assert done.stdout.splitlines() == merges
