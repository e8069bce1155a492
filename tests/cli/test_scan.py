"""The command as a person or a script runs it."""

import json
import os
import signal
import subprocess
from importlib.metadata import version

import pytest

from cujo_sandbox.scratch import sweep_scratch
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, git, make_repo
from tests.sandbox.helpers import CUJO


@pytest.mark.sandbox
def test_json_follows_the_contract_and_the_other_formats_are_written(cujo, tmp_path):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT, BROKEN_ROUNDING | {"-rf": "", os.fsdecode(b"caf\xe9.py"): ""})
    files = ("--sarif", "out.sarif", "--html", "out.html", "--markdown", "out.md")
    done = cujo("scan", "r", "--base", "main", "--head", "pr", "--json", *files)
    result = json.loads(done.stdout)
    assert (done.returncode, result["schema_version"], result["verdict"]) == (1, 1, "block")
    assert (result["base"], result["head"]) == (git(repo, "rev-parse", "main"), git(repo, "rev-parse", "pr"))
    assert result["tests"]["head"] == {"passed": 1, "failed": 1, "skipped": 0}
    assert {"rule", "severity", "title", "package", "path", "line", "evidence"} <= set(result["findings"][0])
    [sarif] = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert (sarif["ruleId"], sarif["level"]) == ("test-regression", "error")
    assert sarif["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "tests/test_parcel.py"
    assert all("test_rounds" in (tmp_path / name).read_text() for name in ("out.html", "out.md"))
    assert result["run_id"][:8] in cujo("runs").stdout


@pytest.mark.sandbox
def test_with_no_arguments_the_branch_is_scanned_and_box_text_stays_text(cujo, tmp_path):
    hostile = "def grams(kilos):\n    raise ValueError('\\x1b]0;title\\x07[bold red]x\\u202e')\n"
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT, {"parcel.py": hostile})
    git(repo, "switch", "pr")
    done = cujo("scan", cwd=repo / "tests")
    assert (done.returncode, done.stdout.split()[0]) == (1, "BLOCK")
    assert "[bold red]x" in done.stdout
    assert not set(done.stdout + done.stderr) & {"\x1b", "\x07", "\u202e"}


@pytest.mark.sandbox
def test_uncommitted_work_is_named_as_left_out_and_worktree_scans_it(cujo, tmp_path):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT)
    (repo / "parcel.py").write_text(BROKEN_ROUNDING["parcel.py"])
    committed = cujo("scan", "--json", cwd=repo)
    assert (committed.returncode, json.loads(committed.stdout)["tests"]["regressions"]) == (0, [])
    assert "Uncommitted changes were left out: parcel.py. Add --worktree" in committed.stderr
    dirty = cujo("scan", "--worktree", "--json", cwd=repo)
    assert (dirty.returncode, json.loads(dirty.stdout)["base"]) == (1, git(repo, "rev-parse", "HEAD"))
    assert "left out" not in dirty.stderr
    assert git(repo, "diff", "--name-only") == "parcel.py"


@pytest.mark.sandbox
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_scan_leaves_only_its_row(cujo, env, tmp_path, interruption):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT, {"parcel.py": "import time\ntime.sleep(590)\n"})
    # A shell has its background jobs ignore SIGINT, and these tests may be one.
    command = ["env", "--default-signal=INT", CUJO, "scan", repo, "--head", "pr"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as scan:
        assert any("head: unittest" in line for line in scan.stderr)
        while "running" not in cujo("runs").stdout:
            assert scan.poll() is None
        scan.send_signal(interruption)
        assert "Traceback" not in scan.stderr.read()
    assert scan.returncode == 130
    assert list((tmp_path / "tmp").iterdir()) == []
    [run] = json.loads(cujo("runs", "--json").stdout)
    assert (run["state"], run["branch"]) == ("interrupted", "pr")


@pytest.mark.sandbox
def test_the_code_that_a_killed_scan_left_goes_with_the_next_scan_and_a_live_ones_stays(cujo, env, tmp_path):
    repo = make_repo(tmp_path / "r", UNITTEST_PROJECT, {"parcel.py": "import time\ntime.sleep(590)\n"})
    with subprocess.Popen([CUJO, "scan", repo, "--head", "pr"], env=env, stderr=subprocess.PIPE, text=True) as scan:
        try:
            assert any("head: unittest" in line for line in scan.stderr)
            sweep_scratch(tmp_path / "tmp")
        finally:
            scan.kill()
    assert list(tmp_path.glob("tmp/*/*.pack"))
    assert cujo("scan", repo, "--base", "main", "--head", "main").returncode == 0
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["missing"], "missing is not a folder"),
        (["."], "is not a git repository"),
        (["r", "--head", "nope"], "no branch, tag or commit named 'nope'"),
        (["r", "--head", "pr"], ".cujo.yml:1: `timeout`"),
        (["r", "--worktree", "--head", "pr"], "takes neither --head nor a URL"),
        (["r", "--html", "no/folder.html"], "Cannot write no/folder.html"),
        (["https://elsewhere.invalid/a/b"], "fetches only from"),
    ],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(cujo, tmp_path, args, message):
    make_repo(tmp_path / "r", {".cujo.yml": "timeout: never\n"})
    done = cujo("scan", *args, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_init_prints_the_commands(cujo, tmp_path):
    make_repo(tmp_path / "r", UNITTEST_PROJECT)
    assert "\ntest: python -m unittest" in cujo("init", "r").stdout


def test_the_shell_can_complete_commands(cujo):
    assert cujo(_CUJO_COMPLETE="complete_bash", COMP_WORDS="cujo sc", COMP_CWORD="1").stdout.split() == ["scan"]


def test_the_version_is_printed(cujo):
    assert cujo("--version").stdout == f"cujo {version('cujo')}\n"


def test_help_loads_nothing_heavy(cujo):
    loaded = cujo("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in loaded
    assert [name for name in ("pydantic", "sqlalchemy", "rich", "docker") if f" {name}\n" in loaded] == []
