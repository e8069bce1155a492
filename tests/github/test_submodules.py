"""Submodules and incomplete clones, from what a person types to the files in a box."""

import pytest

from cujo_sandbox.steps import Step
from cujo_service.cli.target import history_for, request_for
from cujo_service.errors import CujoError
from cujo_service.github.addresses import repository_at
from cujo_service.scan.repository import submodules
from cujo_service.settings.github import GitHubSettings
from tests.repos import commit, git, make_repo, pin_submodule

NO_APP = {"CUJO_GITHUB_APP_ID": ""}


@pytest.fixture
def packed(settings_with, tmp_path):
    def pack(target, **variables):
        with request_for(settings_with(**variables), str(target), None, None, True) as (request, _):
            return request.code(request.head, tmp_path / "pack")

    return pack


@pytest.fixture
def data(github, tmp_path):
    """A public repository, whose own submodule has a relative URL."""
    inner = github.add_repository("octo/inner", make_repo(tmp_path / "inner", {"deep.txt": "deep\n"}), private=False)
    path = make_repo(tmp_path / "data", {"rates.txt": "3\n"})
    pin_submodule(path, "inner", "../inner.git", inner.tip("main"))
    return github.add_repository("octo/data", path, private=False)


def in_a_box(bubblewrap, code, command):
    with bubblewrap.turn(code, run_id="submodules") as turn:
        return turn.run(Step("look", command, 30)).output


def test_nested_submodules_are_fetched_once_and_checked_out(github, repository, data, packed, bubblewrap):
    pin_submodule(repository.path, "tests/a b", f"{data.url}.git", data.tip("main"))
    code, skipped = packed(repository.path)
    command = "cat tests/a*/rates.txt tests/a*/inner/deep.txt; git status --short; git log --format=%s | wc -l"
    assert (in_a_box(bubblewrap, code, command), skipped) == ("3\ndeep\n2\n", ())
    github.down = True
    assert list(packed(repository.path)[0].submodules) == ["tests/a b", "tests/a b/inner"]


def test_a_checked_out_submodule_is_used_wherever_it_came_from(github, repository, packed, tmp_path):
    own = make_repo(tmp_path / "elsewhere", {"rates.txt": "3\n"})
    git(repository.path, "-c", "protocol.file.allow=always", "submodule", "add", str(own), "da:ta")
    commit(repository.path, {})
    assert list(packed(repository.path)[0].submodules) == ["da:ta"]
    git(repository.path, "submodule", "deinit", "--all")
    assert list(packed(repository.path)[0].submodules) == ["da:ta"]
    assert github.requests == []


@pytest.mark.parametrize(
    "url", ["{path}", "../other", "file://{path}", "ext::false", "https://elsewhere.invalid/o/r", "-u/o/r", ""]
)
def test_other_places_are_refused_and_named(github, repository, packed, tmp_path, url):
    other = make_repo(tmp_path / "other", {"secret.txt": "3\n"})
    url = url.format(path=other)
    pin_submodule(repository.path, "lib", url, git(other, "rev-parse", "main"), name="../../../other/.git")
    code, [skipped] = packed(repository.path)
    assert (code.submodules, skipped.what, github.requests) == ({}, "lib", [])
    assert (url or "gives no URL") in skipped.reason


def test_a_private_submodule_is_never_given_to_a_strangers_fork(repository, data, packed):
    data.private = True
    pin_submodule(repository.path, "data", data.url, data.tip("main"))
    repository.commit("own", {"a": ""})
    repository.commit("theirs", {"b": ""})
    assert "GITHUB_TOKEN" in packed(repository.path, **NO_APP)[1][0].remedy
    assert list(packed(repository.open_pull("own").url)[0].submodules) == ["data", "data/inner"]
    code, [skipped] = packed(repository.open_pull("theirs", by="stranger", fork=True).url)
    assert not code.submodules
    assert "stranger's fork" in skipped.reason


def test_a_commit_that_is_gone_and_too_many_submodules_are_named(repository, data, packed, monkeypatch):
    monkeypatch.setattr(submodules, "MAX_SUBMODULES", 1)
    pin_submodule(repository.path, "a", data.url, "1" * 40)
    pin_submodule(repository.path, "b", data.url, data.tip("main"))
    gone, surplus = packed(repository.path)[1]
    assert "Could not fetch" in gone.reason
    assert (surplus.what, "1 more" in surplus.reason) == ("b", True)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://GitHub.com/Octo/Data.git/", "octo/data"),
        ("git@github.com:octo/data.git", "octo/data"),
        ("ssh://git@github.com/octo/data", "octo/data"),
        ("../../other/data", "other/data"),
        ("../../../data", None),
        ("./data", None),
        ("git://github.com/octo/data", None),
        ("https://github.com.invalid/octo/data", None),
        ("https://github.com@elsewhere.invalid/octo/data", None),
        ("https://github.com/octo/data/../../a/b", None),
    ],
)
def test_addresses(url, name):
    assert repository_at(GitHubSettings(), url, "octo/parcel") == name


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_only_the_files_that_are_compared(repository, settings_with, tmp_path, bubblewrap, kind):
    for text in ("old", "base", "head"):
        commit(repository.path, {"docs/news": text})
    git(repository.path, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", f"--filter={kind}", repository.path.as_uri(), "partial")
    git(tmp_path / "partial", "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran #")
    if kind == "tree:0":
        git(tmp_path / "partial", "remote", "set-url", "origin", repository.url)
    with request_for(settings_with(), str(tmp_path / "partial"), None, None, True) as (request, _):
        code, _ = request.code(request.base, tmp_path / "pack")
        assert request.repository.missing(["HEAD~2"])
    assert in_a_box(bubblewrap, code, "cat docs/news; git rev-list --count HEAD") == "base3\n"
    assert not (tmp_path / "ran").exists()
    git(tmp_path / "partial", "remote", "set-url", "origin", "https://elsewhere.invalid/o/r")
    with pytest.raises(CujoError, match="partial clone"), history_for(settings_with(), str(tmp_path / "partial"), 3):
        pass


def test_history_follows_first_parents_as_far_as_the_clone_goes(repository, settings_with, tmp_path):
    root, second = repository.tip("main"), commit(repository.path, {"NEWS": ""})
    git(repository.path, "merge", "--no-ff", "pr")
    merge = repository.tip("main")
    git(tmp_path, "clone", "--depth=2", repository.path.as_uri(), "shallow")

    def pairs(target, last):
        with history_for(settings_with(), str(target), last) as (requests, _):
            return [(request.base, request.head, request.policy_commit) for request in requests]

    assert pairs(repository.path, 9) == pairs(repository.url, 2) == [(second, merge, merge), (root, second, merge)]
    assert pairs(repository.path, 1) == pairs(tmp_path / "shallow", 9) == [(second, merge, merge)]
