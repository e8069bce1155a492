"""A new ecosystem costs one folder, one registry file, and a line in each of two lists."""

import sys

import pytest

from cujo_sandbox.registries.catalogue import KINDS
from cujo_service import api
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from tests.repos import SH_GUARD, make_repo
from tests.scan.ecosystems.toy.descriptor import TOY
from tests.scan.ecosystems.toy.registry import ToyRegistry
from tests.servers import free_port, serving

pytestmark = pytest.mark.sandbox


@pytest.fixture
def with_toy(tmp_path, monkeypatch):
    (tmp_path / "pad-1.toy").write_text("# It does nothing.\n")
    (tmp_path / "pad-2.toy").write_text(f"# It reads a decoy.\n{SH_GUARD}\ncat ~/.aws/credentials > /dev/null\n")
    port = free_port()
    with serving(port, sys.executable, "-m", "http.server", str(port), "-b", "127.0.0.1", "-d", tmp_path) as address:
        monkeypatch.setenv("TOY_REGISTRY", f"http://{address}/")
        ECOSYSTEMS.append(TOY)
        KINDS.append(ToyRegistry())
        yield
        ECOSYSTEMS.pop()
        KINDS.pop()


def test_a_toy_ecosystem_is_tested_examined_and_accounted_for(with_toy, tmp_path, tool_store):
    base = {"toy.list": "pad 1\n", "a.test.toy": "true\n", "b.test.toy": "sh price.toy\n", "price.toy": "true\n"}
    repository = make_repo(tmp_path / "shop", base, {"toy.list": "\npad 2\n", "price.toy": "false\n"})
    settings = api.Settings(home=tmp_path / "home", sandbox="bubblewrap", box={"tool_store": tool_store})
    result = api.scan(repository, base="main", head="pr", settings=settings)
    found = [(finding.rule, finding.package, finding.path, finding.line) for finding in result.notable]
    assert found == [("decoy-read", "pad", "toy.list", 2), ("test-regression", None, None, None)]
    assert result.tests.regressions == ("b.test.toy",)
    assert [(row.ecosystem, row.name, row.previous, row.examined) for row in result.dependencies] == [
        ("toy", "pad", "1", True)
    ]
    assert "price.toy" in [row.what for row in result.not_checked]
