"""`cujo cache`, as a user runs it."""

import os
import re

import pytest

from cujo_sandbox.disk import trim
from cujo_sandbox.options import Options
from cujo_sandbox.tools.channel import Channel
from cujo_sandbox.tools.store import Store
from cujo_service.github.mirrors import Mirrors
from cujo_service.settings import Settings

MEGABYTE = bytes(2**20)
KEPT = ("cujo.sqlite", "secrets/CUJO_AUDIT_KEY", "config.toml", "tools/notes-2026/mine.txt")


def write(path, content=MEGABYTE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def home(tmp_path):
    for name in ("archives/contents/a", "archives/contents/b", "reports/a.json", "upload-times/a"):
        write(tmp_path / "home" / name)
    for name in KEPT:
        write(tmp_path / "home" / name, b"version = 1" if name.endswith(".toml") else b"k" * 32)
    return tmp_path / "home"


@pytest.fixture
def tools(home):
    store = Store(home / "tools", Channel(Options()), 2**30)
    for entry in ("jq-1.7", "zsh-5.9"):
        store.make(entry, lambda folder, _lock: write(folder / "program"), print)
    return store


def sizes(output):
    return dict(re.findall(r"(?m)^(\S.*?) {2,}([\d.]+) MB", output))


def test_it_shows_each_store_and_counts_a_file_with_two_names_once(cujo, home, tools):
    os.link(home / "tools/jq-1.7/program", home / "tools/jq-1.7/alias")
    shown = sizes(cujo("cache").stdout)
    assert shown == {
        "tools": "2.0",
        "archives": "2.0",
        "mirrors": "0.0",
        "reports": "1.0",
        "upload-times": "1.0",
        "In all": "6.0",
    }


def test_cleaning_spares_what_a_scan_uses_and_all_that_is_no_cache(cujo, home, tools):
    mirrors = Mirrors(Settings(home=home))
    with mirrors.open("octo/idle") as idle:
        write(idle.path / "pack")
    with tools.using_if_held("jq-1.7") as tool, mirrors.open("octo/busy") as busy:
        write(busy.path / "pack")
        cleaned = cujo("cache", "clean")
        assert ((tool / "program").exists(), (busy.path / "pack").exists(), idle.path.exists()) == (True, True, False)
    assert "tools: freed 1.0 MB; 1.0 MB is in use" in cleaned.stdout
    assert sizes(cujo("cache").stdout)["In all"] == "2.0"
    assert (tools.held("zsh"), [name for name in KEPT if not (home / name).exists()]) == ([], [])


def test_it_cleans_only_the_stores_that_are_named(cujo, home):
    refused = cujo("cache", "clean", "reports", "secrets")
    assert (refused.returncode, "The stores are tools, archives" in refused.stderr) == (2, True)
    assert cujo("cache", "clean", "archives").stdout == "archives: freed 2.0 MB\n"
    assert sizes(cujo("cache").stdout)["In all"] == "2.0"


def test_trimming_keeps_the_newest_files(tmp_path):
    for age, name in enumerate(("new", "middle", "old")):
        write(tmp_path / name)
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    trim(tmp_path, 2 * len(MEGABYTE))
    assert {path.name for path in tmp_path.iterdir()} == {"new", "middle"}
