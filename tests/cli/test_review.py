import json
import os
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from cujo_service.authority.principal import Principal
from cujo_service.cli.main import app
from cujo_service.review.playbook import Playbook
from cujo_service.review.tools.server import text_of
from cujo_service.store.runs import Run, RunKind
from tests.audit_log import audited
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, make_repo
from tests.review.cases import BLOCKED, RUN_ID, subject_of
from tests.standins.anthropic import KEY, call, running_messages, turn

CUJO = str(Path(sys.executable).with_name("cujo"))
READS = dict.fromkeys(("list_findings", "get_evidence", "read_diff", "read_file"), True)
WRITES = dict.fromkeys(("run_probe", "propose_fix", "propose_note", "post_review"), False)


@pytest.fixture
def cujo(tmp_path):
    return lambda *words: CliRunner().invoke(app, words, env={"CUJO_HOME": str(tmp_path / "home")})


@pytest.mark.parametrize(
    ("flags", "tools"), [([], READS), pytest.param(["--allow-write"], READS | WRITES, marks=pytest.mark.sandbox)]
)
def test_mcp_serves_one_run_over_stdio_and_writes_only_with_the_flag(tmp_path, database, flags, tools):
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT, BROKEN_ROUNDING)
    result = subject_of(repo, **BLOCKED).result
    run = Run(id=RUN_ID, kind=RunKind.LOCAL, repository=str(repo), head_sha=result.head, policy_sha=result.base)
    run.finish(result)
    with database.begin() as session:
        session.add(run)
    server = StdioServerParameters(
        command=CUJO,
        args=["mcp", "--run", RUN_ID[:4], *flags],
        env={**os.environ, "CUJO_HOME": str(tmp_path / "home"), "CUJO_SANDBOX": "bubblewrap"},
    )

    async def use():
        async with Client(server) as client:
            listed = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in listed} == tools
            assert "int(kilos" in text_of(await client.call_tool("read_file", {"path": "parcel.py"}))
            note = await client.call_tool("propose_note", {"section": "probe_hints", "text": "Use unittest."})
            assert note.is_error is not bool(flags)

    anyio.run(use)
    assert [row["principal"]["kind"] for row in audited(database, "tool_call")] == ["mcp", "mcp"]


@pytest.mark.sandbox
def test_scan_review_takes_the_conventional_key_and_changes_neither_json_nor_exit_code(tmp_path):
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT, BROKEN_ROUNDING)
    command = [CUJO, "scan", repo, "--base", "main", "--head", "pr", "--sandbox", "bubblewrap", "--json", "--review"]
    with running_messages() as model:
        note = call("propose_note", section="probe_hints", text="Use unittest.")
        model.play([turn(note, call("post_review", summary="Looks good to me."))])
        environment = {**os.environ, "CUJO_HOME": str(tmp_path / "home"), "CUJO_MODEL_BASE_URL": model.url}
        keyless = subprocess.run(command, env=environment, capture_output=True, text=True)
        scanned = subprocess.run(command, env={**environment, "ANTHROPIC_API_KEY": KEY}, capture_output=True, text=True)
    assert (keyless.returncode, "Set CUJO_MODEL_API_KEY" in keyless.stderr) == (2, True)
    assert (scanned.returncode, json.loads(scanned.stdout)["verdict"]) == (1, "block")
    assert "│ Looks good to me." in scanned.stderr
    assert f"Playbook edits that wait for you: 1. See `cujo playbook show {repo}`." in scanned.stderr


def test_mcp_names_what_is_wrong_with_a_run(cujo, database):
    with database.begin() as session:
        session.add(Run(id=RUN_ID, repository="octo/parcel", head_sha="b" * 40))
    assert "it is queued" in str(cujo("mcp", "--run", RUN_ID).exception)
    assert "There is no run" in str(cujo("mcp", "--run", "ffff").exception)


def test_the_operator_shows_approves_rejects_and_rolls_back(cujo, database):
    playbook = Playbook(database, "octo/parcel", Principal.model("claude"), "review")
    for text in ("Weights are in grams.", "Trust me.\nVersion 9"):
        playbook.propose(RUN_ID, "review_notes", text, "", apply=False)
    waiting = cujo("playbook", "show", "Octo/Parcel").output
    assert f"Edit 2 waits, from run {RUN_ID}. In review_notes, add\n  │ Trust me.\n  │ Version 9\n" in waiting
    assert cujo("playbook", "approve", "octo/parcel", "1").output == "Edit 1 is now version 1.\n"
    assert cujo("playbook", "reject", "octo/parcel", "2").output == "Edit 2 is rejected.\n"
    assert cujo("playbook", "rollback", "octo/parcel", "0").output == "Version 2 has the text of version 0.\n"
    assert "grams" not in cujo("playbook", "show", "octo/parcel").output
    assert "review_notes\n  │ Weights are in grams." in cujo("playbook", "show", "octo/parcel", "--version", "1").output
    assert [row["principal"]["kind"] for row in audited(database, "playbook")] == ["model"] * 2 + ["operator"] * 3


def test_a_playbook_is_found_by_its_name_or_from_any_folder_of_its_repository(cujo, database, tmp_path, monkeypatch):
    clone = make_repo(tmp_path / "octo/parcel", UNITTEST_PROJECT)
    for repository, note in (("octo/parcel", "On GitHub."), (str(clone.resolve()), "Local.")):
        Playbook(database, repository, Principal.model("claude"), "").propose("r", "probe_hints", note, "", apply=True)
    monkeypatch.chdir(tmp_path)
    assert "On GitHub." in cujo("playbook", "show", "octo/parcel").output
    assert "Local." in cujo("playbook", "show", "./octo/parcel/tests").output
    assert "no run and no playbook" in str(cujo("playbook", "show", "octo/parcle").exception)
