"""`cujo mcp` with no run, through a real MCP client."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import anyio
import pytest
from mcp import Client, StdioServerParameters

from cujo_service.cli import agent_tools
from cujo_service.cli.agent_tools import AgentTools
from cujo_service.cli.allowed_folders import AllowedFolders
from cujo_service.errors import CujoError
from cujo_service.review.tools.server import text_of
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.settings import Settings
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, git, make_repo
from tests.sandbox.helpers import CUJO
from tests.standins.npm_registry import npm_registry

TOOLS = dict.fromkeys(("list_runs", "read_run", "get_evidence", "read_log"), True)
TOOLS |= dict.fromkeys(("scan_folder", "try_package"), False)


async def rows_of(client, tool, **arguments):
    text = text_of(await client.call_tool(tool, arguments))
    while waiting := re.match(r"Run (\w+) is still under way", text):
        text = text_of(await client.call_tool("read_run", {"run": waiting[1]}))
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.sandbox
def test_an_agent_scans_its_work_reads_why_it_failed_and_tries_a_package(env, tmp_path):
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT)
    (repo / "parcel.py").write_text(BROKEN_ROUNDING["parcel.py"])
    (repo / "composer.json").write_text("{}")

    async def use(server):
        async with Client(server) as client:
            assert {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools} == TOOLS
            heading, *rows = await rows_of(client, "scan_folder")
            run, finding = heading["run"], rows[0]["finding"]
            assert (heading["verdict"], finding["rule"], bool(finding["advice"])) == ("block", "test-regression", True)
            assert "composer.json" in [row["not_checked"]["what"] for row in rows if "not_checked" in row]
            evidence = await client.call_tool("get_evidence", {"run": run, "ids": finding["evidence"]})
            assert "1 != 2" in text_of(evidence)
            step = next(row["failed_step"] for row in rows if "failed_step" in row).split()[0]
            assert "Ran 2 tests" in text_of(await client.call_tool("read_log", {"run": run[:6], "step": step}))

            tried, *rows = await rows_of(client, "try_package", spec="npm:pad")
            assert tried["verdict"] == "pass"
            assert [row["dependency"]["version"] for row in rows if "dependency" in row] == ["1.0.0"]
            assert [row["run"] for row in await rows_of(client, "list_runs")] == [tried["run"], run]
            refused = await client.call_tool("scan_folder", {"base": "nope"})
            assert (refused.is_error, "named 'nope'" in text_of(refused)) == (True, True)

    with npm_registry(tmp_path / "registry", {"pad": {"1.0.0": (800, {})}}) as url:
        given = env | {"CUJO_BOX_NPM_REGISTRY": url}
        anyio.run(use, StdioServerParameters(command=str(CUJO), args=["mcp", "--folder", str(repo)], env=given))


@pytest.fixture
def tools_for(database, tmp_path):
    """Its one worker is busy, so a scan is only queued."""
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stop.wait)
        yield lambda *folders: AgentTools(Settings(home=tmp_path / "home"), database, folders, pool, stop)
        pool.shutdown(wait=False, cancel_futures=True)
        stop.set()


def test_only_repositories_wholly_within_the_named_folders_are_scanned(tools_for, tmp_path):
    allowed, private = (make_repo(tmp_path / name, UNITTEST_PROJECT) for name in ("work", "work-private"))
    (allowed / "link").symlink_to(private)
    for folder in (str(private), "../work-private", "link", "/no/such/folder"):
        with pytest.raises(CujoError, match="within the folders that the user allowed"):
            tools_for(allowed).scan_folder(folder)
    with pytest.raises(CujoError, match="is not a folder"):
        tools_for(allowed).scan_folder("https://elsewhere.invalid/a/b")
    with pytest.raises(CujoError, match="within the folders that the user allowed"):
        tools_for(private / "tests").scan_folder()
    with pytest.raises(CujoError, match="No folder may be scanned"):
        tools_for().scan_folder(str(allowed))


@pytest.mark.parametrize("way", ["link", "file", "alternates", "packs", "submodule"])
def test_a_git_folder_cannot_lead_to_another_repository(tmp_path, way):
    allowed, private = (make_repo(tmp_path / name, {"name": name}) for name in ("work", "private"))
    if way in ("link", "file"):
        shutil.rmtree(allowed / ".git")
    if way == "link":
        (allowed / ".git").symlink_to(private / ".git")
    elif way == "file":
        (allowed / ".git").write_text("gitdir: ../private/.git\n")
    elif way == "alternates":
        (allowed / ".git/objects/info/alternates").write_text("../../../private/.git/objects\n")
    elif way == "packs":
        (allowed / ".git/objects/pack").rmdir()
        (allowed / ".git/objects/pack").symlink_to(private / ".git/objects/pack")
    else:
        git(allowed, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
        (allowed / "inner").mkdir()
        (allowed / "inner/.git").write_text("gitdir: ../../private/.git\n")
    with pytest.raises(CujoError, match="within the folders that the user allowed"):
        AllowedFolders([allowed]).repository("")
    assert AllowedFolders([allowed, private]).repository(str(allowed)) == allowed


def test_a_linked_worktree_and_a_submodule_may_keep_their_history_elsewhere(tmp_path):
    main, library = (make_repo(tmp_path / name, {"name": name}) for name in ("main", "library"))
    git(main, "worktree", "add", str(tmp_path / "linked"), "pr")
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "inner")
    for folder in (tmp_path / "linked", main / "inner", main):
        assert AllowedFolders([folder]).repository("") == folder


def test_an_agent_is_told_of_uncommitted_files_that_were_not_taken(tmp_path):
    repo = make_repo(tmp_path / "repo", {".gitattributes": "*.key filter=crypt\n"})
    request = ScanRequest(Repository(repo), "run", "", "", "")
    assert agent_tools.untaken_notice(request) == ""
    (repo / "a.key").write_text("plaintext\n")
    assert agent_tools.untaken_notice(request).endswith(": a.key")


def test_a_call_returns_while_its_scan_waits_and_only_so_many_can(tools_for, monkeypatch):
    monkeypatch.setattr(agent_tools, "WAIT_SECONDS", 0)
    tools = tools_for()
    for _ in range(agent_tools.MAX_WAITING):
        assert "is still under way. Call read_run" in tools.try_package("npm:pad")
    with pytest.raises(CujoError, match="scans are under way"):
        tools.try_package("npm:pad")


@pytest.mark.parametrize("words", [["--allow-write"], ["--run", "ab", "--folder", "."], ["--folder", "missing"]])
def test_options_that_do_not_fit_are_refused(cujo, words):
    assert cujo("mcp", *words).returncode == 2
