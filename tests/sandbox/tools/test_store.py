"""The store, filled from a small channel on the disk."""

import hashlib
import io
import json
import tarfile
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event

import pytest

from cujo_sandbox.disk import used_bytes
from cujo_sandbox.options import Options
from cujo_sandbox.tools import host_runs, mysql_data, store
from cujo_sandbox.tools.tool import Tool, ToolError, printed_version
from cujo_sandbox.tools.toolbox import Toolbox
from tests.sandbox.helpers import eventually
from tests.sandbox.test_sandbox import is_running


def package(version, marker):
    files = {"bin/jq": f"#!/bin/sh\necho {version}\n#{'x' * 400_000}", "bin/.jq-post-link.sh": f"touch {marker}"}
    index = {"name": "jq", "version": version, "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
    paths = [{"_path": name, "path_type": "hardlink"} for name in files]
    files |= {"info/index.json": json.dumps(index), "info/paths.json": json.dumps({"paths": paths, "paths_version": 1})}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o700
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue(), index | {"sha256": hashlib.sha256(archive.getvalue()).hexdigest()}


@pytest.fixture
def channel(tmp_path):
    folder = tmp_path / "channel/noarch"
    folder.mkdir(parents=True)
    listed = {}
    for version in ("1.9", "1.10", "1.11", "2.0rc1"):
        name = f"jq-{version}-0.tar.bz2"
        content, listed[name] = package(version, tmp_path / "script-ran")
        (folder / name).write_bytes(content)
    (folder / "repodata.json").write_text(json.dumps({"packages": listed}))
    return folder


@pytest.fixture
def toolbox(tmp_path, channel, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    options = Options(conda_channel=channel.parent.as_uri(), tool_store_mb=1)
    return Toolbox(options, tmp_path / "store", lambda name: [])


def held(toolbox):
    return [tool.version for tool in toolbox.at_hand("jq")]


def test_two_scans_share_one_download_and_later_ones_need_no_channel(toolbox, channel, tmp_path):
    assert toolbox.obtainable("jq") == ["1.11", "1.10", "1.9"]
    said = []
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: toolbox.get("jq", "1.10", said.append), range(2))
    assert said.count("Downloading jq 1.10 (0 MB)") == 1
    assert not (tmp_path / "script-ran").exists()
    assert (tmp_path / "store/jq-1.10/programs/jq").stat().st_mode & 0o005 == 0o005
    channel.rename(tmp_path / "gone")
    assert [first] == [second] == [toolbox.get("jq", "1.10")] == toolbox.at_hand("jq")
    with pytest.raises(ToolError, match=r"cannot list the versions of zsh .*CUJO_BOX_CONDA_CHANNEL"):
        toolbox.obtainable("zsh")


def test_downloads_lie_in_the_store_and_under_its_cap(toolbox, tmp_path):
    toolbox.get("jq", "1.9")
    assert list((tmp_path / "store/downloads").rglob("jq"))
    for version in ("1.10", "1.11"):
        toolbox.get("jq", version)
    assert used_bytes(tmp_path / "store") <= 2**20
    assert not (tmp_path / "user").exists()


def go(folder, script):
    (folder / "go").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "go").chmod(0o755)
    return Tool("go", "1.24.1", (str(folder),))


def test_gos_library_is_compiled_once_and_then_mounted(toolbox, tmp_path):
    tool = go(tmp_path, 'echo "$GOPROXY" >> "$GOCACHE/built"')
    with toolbox.mounted([tool]) as mounts:
        assert mounts == {}
    toolbox.prepare(tool)
    toolbox.prepare(tool)
    with toolbox.mounted([tool]) as mounts:
        assert [(each / "built").read_text() for each in mounts.values()] == ["off\n"]


def test_a_cancelled_scan_stops_that_and_leaves_no_entry(toolbox, tmp_path):
    def cancel(_doing):
        raise CancelledError

    with pytest.raises(CancelledError):
        toolbox.prepare(go(tmp_path, "exec sleep 3600"), cancel)
    assert [each.name for each in (tmp_path / "store").iterdir()] == ["locks"]


def test_a_scan_that_waits_for_another_to_compile_says_so_and_can_be_cancelled(toolbox, tmp_path, monkeypatch):
    for module in (store, host_runs):
        monkeypatch.setattr(module, "TELL_SECONDS", 1)
    compiler = tmp_path / "compiler"
    tool, said, given_up = go(tmp_path, f"sleep 600 & echo $! > {compiler}; wait"), [], Event()

    def compile_until_given_up(_doing):
        if given_up.is_set():
            raise CancelledError

    def cancel(doing):
        said.append(doing)
        raise CancelledError

    with ThreadPoolExecutor() as pool:
        pool.submit(toolbox.prepare, tool, compile_until_given_up)
        try:
            eventually(compiler.exists)
            assert isinstance(pool.submit(toolbox.prepare, tool, cancel).exception(60), CancelledError)
        finally:
            given_up.set()
    assert said == ["Waiting for another scan that is preparing gostd-1.24.1 (1 s)"]
    eventually(lambda: not is_running(int(compiler.read_text())))


@pytest.mark.parametrize(("code", "kept"), [(0, ["mysql.ibd"]), (1, [])])
def test_boxes_get_mysqls_empty_data_only_if_it_is_whole_and_without_its_id(toolbox, tmp_path, code, kept):
    script = f'data=${{3#--datadir=}}; mkdir "$data"; touch "$data/mysql.ibd" "$data/auto.cnf"; exit {code}'
    (tmp_path / "mysqld").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "mysqld").chmod(0o755)
    tool = Tool("mysql", "8.4.2", (str(tmp_path),))
    toolbox.prepare(tool)
    with toolbox.mounted([tool]) as mounts:
        [(target, folder)] = mounts.items()
    assert mysql_data.in_box(tool) == f"{target}/data"
    assert [each.name for each in folder.glob("data/*")] == kept


def test_a_cut_off_download_leaves_no_entry(toolbox, channel, tmp_path):
    archive = channel / "jq-1.9-0.tar.bz2"
    content = archive.read_bytes()
    archive.write_bytes(content[:100])
    with pytest.raises(ToolError, match=r"cannot download jq 1\.9"):
        toolbox.get("jq", "1.9")
    archive.write_bytes(content)
    for left_by_a_killed_scan in ("jq-1.9/half", "jq-1.10/half"):
        (tmp_path / "store" / left_by_a_killed_scan).mkdir(parents=True)
    (tmp_path / "store/locks/jq-1.10.use").touch()
    assert held(toolbox) == []
    toolbox.get("jq", "1.9")
    assert held(toolbox) == ["1.9"]
    assert not list(tmp_path.glob("store/*/half"))


def test_eviction_passes_over_what_a_box_is_using(toolbox):
    with toolbox.mounted([toolbox.get("jq", "1.9")]):
        evicted = toolbox.get("jq", "1.10")
        toolbox.get("jq", "1.11")
        assert held(toolbox) == ["1.11", "1.9"]
    with toolbox.mounted([evicted]):
        assert held(toolbox) == ["1.11", "1.10"]


@pytest.mark.parametrize(("name", "version"), [("jq", "../x"), ("jq", "1.*"), ("jq", "1 --x"), ("left-pad", "1")])
def test_only_a_listed_tool_and_a_plain_version_can_be_asked_for(toolbox, tmp_path, name, version):
    with pytest.raises(ToolError, match="is not a"):
        toolbox.get(name, version)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("printed", "version"),
    [
        ("go version go1.26.8 linux/amd64", "1.26.8"),
        ("postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)", "15.18"),
        ("rustc 1.97.0-nightly (0123abc 2026-04-14)", None),
        ("Python 3.15.0rc2", None),
        ("", None),
    ],
)
def test_only_final_releases_count(printed, version):
    assert printed_version(printed) == version
