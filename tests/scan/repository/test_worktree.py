import os

import pytest

from cujo_service.scan.repository import worktree
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.repository.worktree import Worktree
from tests.repos import commit, git, make_repo

FILES = {"edited.py": "1\n", "gone.py": "2\n", "same.py": "3\n", "was_file": "4\n", ".gitignore": "*.log\n"}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    return make_repo(tmp_path / "r", FILES)


def snapshot(repo):
    """The changed paths, those left out, and the files of the commit."""
    with Worktree.open(Repository(repo)) as work:
        paths, skipped, tree = work.changed_paths(), work.skipped_paths, Repository(repo).tree(work.commit())
    return paths, skipped, {path: tree.text(path) for path in tree.paths}


def git_files(repo):
    paths = (path for path in (repo / ".git").rglob("*") if path.is_file() and "objects" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@pytest.mark.parametrize("index_option", ["--no-split-index", "--split-index"])
def test_all_uncommitted_work_is_taken_and_git_is_left_as_it_was(repo, index_option):
    odd = os.fsdecode(b"-caf\xe9 *.py")
    (repo / "gone.py").unlink()
    (repo / "was_file").unlink()
    (repo / "was_file").mkdir()
    written = {"edited.py": "5\n", "staged.py": "6\n", "was_file/inner": "7\n", odd: "8\n"}
    for name, text in (written | {"ignored.log": ""}).items():
        (repo / name).write_text(text)
    git(repo, "add", "staged.py")
    git(repo, "update-index", index_option)
    before = git_files(repo)
    paths, _, files = snapshot(repo)
    assert set(paths) == {*written, "gone.py", "was_file"}
    assert sorted(files.values()) == ["*.log\n", "3\n", "5\n", "6\n", "7\n", "8\n"]
    assert git_files(repo) == before


def test_a_clean_checkout_is_head_and_the_same_work_is_the_same_commit(repo):
    def commit_id():
        with Worktree.open(Repository(repo)) as work:
            return work.commit()

    os.utime(repo / "same.py", (1, 1))
    assert (snapshot(repo)[0], commit_id()) == ([], git(repo, "rev-parse", "HEAD"))
    (repo / "edited.py").write_text("5\n")
    assert commit_id() == commit_id()
    assert git(repo, "rev-parse", f"{commit_id()}^") == git(repo, "rev-parse", "HEAD")


@pytest.mark.parametrize("ignoring", [".config/git/ignore", "mine", "r/.git/info/exclude"])
def test_what_the_user_ignores_stays_out(repo, tmp_path, ignoring):
    (tmp_path / ignoring).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / ignoring).write_text(".env\n")
    if ignoring == "mine":
        (tmp_path / ".gitconfig").write_text("[core]\nexcludesFile = ~/mine\n")
    (repo / ".env").write_text("PASSWORD=1\n")
    assert snapshot(repo) == ([], [], FILES)


def test_line_endings_are_converted_as_the_users_git_would(repo):
    git(repo, "config", "core.autocrlf", "true")
    (repo / "same.py").write_bytes(b"3\r\n")
    assert snapshot(repo)[2] == FILES


def test_nothing_that_the_repository_names_runs_and_filtered_files_stay_as_committed(repo, tmp_path):
    commit(repo, {".gitattributes": "*.key filter=crypt\n", "a.key": "encrypted\n"})
    make_repo(repo / "nested", {"x": ""})
    mark = tmp_path / "ran"
    hook = repo / ".git/hooks/post-index-change"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {mark}\ncat\n")
    hook.chmod(0o755)
    for key in ("filter.crypt.clean", "core.fsmonitor", "gpg.program"):
        git(repo, "config", key, str(hook))
    git(repo, "config", "commit.gpgsign", "true")
    (repo / "a.key").write_text("plaintext\n")
    (repo / "edited.py").write_text("5\n")
    paths, skipped, files = snapshot(repo)
    assert (paths, skipped, files["a.key"]) == (["edited.py"], ["a.key", "nested/"], "encrypted\n")
    assert not mark.exists()


def test_a_linked_worktree_has_its_own_work(repo, tmp_path):
    git(repo, "worktree", "add", str(tmp_path / "linked"), "pr")
    (tmp_path / "linked/new.py").write_text("")
    assert (snapshot(tmp_path / "linked")[0], snapshot(repo)[0]) == (["new.py"], [])


def test_too_much_is_refused_before_it_is_stored(repo, monkeypatch):
    monkeypatch.setattr(worktree, "MAX_BYTES", 10)
    (repo / "large").write_text("x" * 11)
    objects = git(repo, "count-objects")
    with pytest.raises(TooLargeError, match="gitignore"):
        snapshot(repo)
    assert git(repo, "count-objects") == objects


def test_work_inside_a_submodule_is_named_and_taken(repo, tmp_path):
    library = make_repo(tmp_path / "library", {"kit.py": "1\n", ".gitattributes": "*.key filter=crypt\n"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "inner")
    git(repo, "commit", "-m", "Add the library")
    with Worktree.open(Repository(repo)) as work:
        assert (work.changed_paths(), work.commit()) == ([], git(repo, "rev-parse", "HEAD"))
    (repo / "inner/kit.py").write_text("2\n")
    (repo / "inner/a.key").write_text("plaintext\n")
    before = git_files(repo)
    with Worktree.open(Repository(repo)) as work:
        assert (work.changed_paths(), work.skipped_paths) == (["inner/kit.py"], ["inner/a.key"])
        pinned = Repository(repo).tree(work.commit()).entries["inner"].id
    taken = Repository(repo / "inner").tree(pinned)
    assert (taken.text("kit.py"), taken.text("a.key")) == ("2\n", None)
    assert git_files(repo) == before
