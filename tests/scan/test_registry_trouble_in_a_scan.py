"""A whole scan with a real installer, while the index misbehaves for the package that head adds."""

import pytest

from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from tests.repos import UNITTEST_PROJECT, make_repo
from tests.sandbox.gateway.scripted import Reply, scripted_registry

pytestmark = pytest.mark.sandbox


@pytest.mark.parametrize(
    ("page", "verdict"),
    [
        (Reply(b"<html>Back soon</html>", headers={"Content-Type": "text/html"}), "inconclusive"),
        (Reply(status=404), "block"),
    ],
    ids=["a maintenance page", "no such package"],
)
def test_the_installer_says_the_same_and_the_gateway_tells_them_apart(tool_store, tmp_path, page, verdict):
    files = UNITTEST_PROJECT | {"requirements.txt": "", ".cujo.yml": "wake: false\n"}
    repository = Repository(make_repo(tmp_path / "repo", files, {"requirements.txt": "kit==1.0\n"}))
    base, head = repository.commit("main"), repository.commit("pr")
    with scripted_registry() as index:
        index.replies["/simple/kit/"] = page
        box = {"tool_store": tool_store, "python_indexes": [f"{index.url}/simple"]}
        with Scanner.open(Settings(home=tmp_path / "home", sandbox="bubblewrap", box=box)) as scanner:
            result = scanner.scan(ScanRequest(repository, "trouble", base, head, base)).result
    assert result.verdict == verdict
    assert ("127.0.0.1" in str(result.cause)) == (verdict == "inconclusive")
