import pytest

from cujo_service.scan.repository.commits import Repository
from tests.repos import commit, git, make_repo
from tests.sensors.steps import CREDENTIALS, PACKAGE_FOLDERS, SENSITIVE, Box


@pytest.fixture(scope="session")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    repo = make_repo(folder / "repo", {"README.md": "One.\n", ".github/workflows/ci.yml": "on: push\n"})
    git(repo, "tag", "--annotate", "v1.0", "--message", "First")
    head = commit(repo, {"README.md": "Two.\n"})
    return Repository(repo).pack(head, folder / "pack")


@pytest.fixture
def box(sandbox, code):
    with sandbox.turn(
        code, run_id="sensors", sensitive=SENSITIVE, credentials=CREDENTIALS, package_folders=PACKAGE_FOLDERS
    ) as turn:
        yield Box(turn)
