import os
import subprocess

import pytest

from cujo_service.errors import CujoError
from cujo_service.scan.model.changes import Change
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings
from tests.repos import commit, git, make_repo

LONG = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "r", {"a": LONG, "gone": "1"}, {"a": None, "b": LONG, "gone": None, "--new": "2"})


def test_the_baseline_is_the_merge_base_or_the_first_parent(repo):
    fork = git(repo, "rev-parse", "main")
    commit(repo, {"later": ""})
    assert Repository(repo).baseline("main", "pr") == fork == Repository(repo).baseline("main", "main")


def test_changes_follow_renames(repo):
    assert set(Repository(repo).changes("main", "pr")) == {
        Change("a", "b"),
        Change("gone", None),
        Change(None, "--new"),
    }
    assert "+2" in Repository(repo).diff("main", "pr", "--new")


def test_a_ref_is_never_an_option(repo):
    with pytest.raises(CujoError, match="no branch, tag or commit named '--all'"):
        Repository(repo).commit("--all")


def test_unrelated_and_shallow_histories_say_what_to_do(repo, tmp_path):
    commit(repo, {"later": ""})
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", repo.as_uri(), "shallow")
    with pytest.raises(CujoError, match="git fetch --unshallow"):
        Repository(tmp_path / "shallow").baseline("origin/main", "origin/pr")
    with pytest.raises(CujoError, match="git fetch --deepen"):
        Repository(tmp_path / "shallow").baseline("main", "main")
    git(repo, "switch", "--orphan", "apart")
    commit(repo, {"x": ""})
    with pytest.raises(CujoError, match=r"no history in common\. Name another base"):
        Repository(repo).baseline("main", "apart")


def test_links_are_followed_inside_the_tree_only(repo, tmp_path):
    (tmp_path / "secret").write_text("secret")
    for name, target in {"in": "gone", "out": "../secret", "abs": tmp_path / "secret", "loop": "loop"}.items():
        (repo / name).symlink_to(target)
    tree = Repository(repo).tree(commit(repo, {os.fsdecode(b"caf\xe9"): "odd"}))
    assert [tree.text(name) for name in ("in", "out", "abs", "loop", "caf\ufffd")] == ["1", None, None, None, "odd"]


def test_nothing_that_the_repository_configures_is_run(repo, tmp_path):
    head = commit(repo, {".gitattributes": "* diff=own filter=own\n", "a": "changed"})
    for key in ("diff.own.textconv", "diff.own.command", "diff.external", "filter.own.smudge", "core.fsmonitor"):
        git(repo, "config", key, f"touch {tmp_path}/ran #")
    repository = Repository(repo)
    assert "+changed" in repository.diff("pr", head)
    assert repository.changes("pr", head)
    assert repository.pack(head, tmp_path / "pack").commit == head
    assert not (tmp_path / "ran").exists()


def test_a_pack_holds_the_tags_of_its_own_history_only(repo, tmp_path):
    git(repo, "tag", "-a", "v1", "-m", "One", "main")
    git(repo, "tag", "v2", "pr")
    assert list(Repository(repo).pack(git(repo, "rev-parse", "main"), tmp_path / "pack").tags) == ["v1"]


def test_a_partial_clone_is_named_and_nothing_is_fetched_for_it(repo, tmp_path):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--no-checkout", repo.as_uri(), "partial")
    with pytest.raises(CujoError, match="without `--filter`"):
        Repository(tmp_path / "partial").tree("main").read("a")


@pytest.mark.parametrize(("mode", "kind"), [("100644", "blob"), ("040000", "tree")], ids=["files", "empty folders"])
def test_a_git_bomb_is_refused_before_it_is_compared(repo, mode, kind):
    entry = f"{mode} {kind} {git(repo, 'hash-object', '-w', '-t', kind, os.devnull)}"
    for _ in range(9):
        listing = "".join(f"{entry}\td{number}\n" for number in range(10))
        made = subprocess.run(["git", "mktree"], cwd=repo, input=listing, capture_output=True, text=True, check=True)
        entry = f"040000 tree {made.stdout.strip()}"
    base, bomb = git(repo, "rev-parse", "main"), git(repo, "commit-tree", "-p", "main", "-m", "Bomb", entry.split()[2])
    with pytest.raises(CujoError, match="more than 500,000 files"):
        Plan.of(ScanRequest(Repository(repo), "run", base, bomb, base), ScanSettings())
