import pytest

from cujo_service.scan.repository.commits import Repository
from tests.repos import git, store_commit


@pytest.fixture(scope="session")
def commits(tmp_path_factory):
    path = tmp_path_factory.mktemp("commits")
    git(path, "init", "--bare")
    return Repository(path)


@pytest.fixture(scope="session")
def tree_with(commits):
    """The tree of a commit that has just the given files."""
    return lambda files: commits.tree(store_commit(commits.path, files))


@pytest.fixture(scope="session")
def change_of(commits, tree_with):
    """Base, head and their changes. Head has base's files with its own on top, and None removes one."""

    def make(before, after):
        kept = {path: content for path, content in (before | after).items() if content is not None}
        base, head = tree_with(before), tree_with(kept)
        return base, head, commits.changes(base.commit, head.commit)

    return make
