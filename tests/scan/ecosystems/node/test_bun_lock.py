import json
from contextlib import suppress

import pytest
from hypothesis import given

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.node.locks.bun import read_bun_lock
from cujo_service.scan.ecosystems.node.manifests.package_json import NpmRequirement
from tests.scan.shapes import quickly, shapes, soup

LOCK = """\
{
  "workspaces": {
    "": {"name": "@acme/odd", "dependencies": {"@acme/odd": "^3", "number": "^7", "pad": "./pad.tgz",},},
    "kit": {"name": "kit", "dependencies": {"number": "^5"}},
  },
  "packages": {
    "@acme/odd": ["@acme/odd@3.0.1", "", {"dependencies": {"number": "^6"}, "optionalDependencies": {"mac": "1"}}, "a"],
    "@acme/odd/number": ["number@6.0.0", "", {}, "b"],
    "kit": ["kit@workspace:kit"],
    "kit/number": ["number@5.0.0", "", {}, "c"],
    "mac": ["mac@1.0.0", "", {"os": "darwin"}, "d"],
    "number": ["number@7.0.0", "", {}, "e"],
    "pad": ["pad@./pad.tgz", {}],
    "tool": ["tool@git+https://code.invalid/tool#0123abc", {}, "0123abc"],
  }
}
"""


def read(content, *declared):
    return read_bun_lock(content, "web/bun.lock", declared)


@pytest.mark.parametrize(
    "content", [LOCK, LOCK.replace("\n", "\r\n"), LOCK.replace(",\n", ', // }} "why\n'), "/* } */" + LOCK], ids=range(4)
)
def test_entries_have_their_versions_places_and_lines(content):
    assert [(pin.name, pin.version or pin.url, pin.line) for pin in read(content).pins] == [
        ("@acme/odd", "3.0.1", 7),
        ("number", "6.0.0", 8),
        ("number", "5.0.0", 10),
        ("mac", "1.0.0", 11),
        ("number", "7.0.0", 12),
        ("pad", "file:web/pad.tgz", 13),
        ("tool", "git+https://code.invalid/tool#0123abc", 14),
    ]


def test_a_package_gets_the_nearest_copy():
    edges = read(LOCK).pins[0].edges
    assert (edges["number"].version, edges["number"].optional) == ("6.0.0", False)
    assert (edges["mac"].platform, edges["mac"].optional) == ({"os": ["darwin"]}, True)


@pytest.mark.parametrize(
    ("folder", "spec", "versions"), [("web", "^7", ["7.0.0"]), ("web/kit", "^5", ["5.0.0"]), ("web", "^8", [])]
)
def test_a_declaration_is_answered_if_the_lock_has_its_range(folder, spec, versions):
    roots = read(LOCK, NpmRequirement("number", spec, f"{folder}/package.json", None)).roots
    assert [pin.version for pin in roots.values()] == versions


def test_a_cut_file_is_named():
    with pytest.raises(CujoError, match=r"web/bun\.lock is not valid JSON"):
        read(LOCK[:200])


def test_quotes_in_a_comment_cost_no_time():
    with quickly():
        assert read("{} // " + '\\"' * 40_000).pins == []


@given(
    soup("{", "}", '"packages":', "'}'", "//", "/*", "*/", "[", "]", ",")
    | shapes("a@1", "dependencies", "os").map(lambda entry: json.dumps({"packages": {"a": entry}}))
)
def test_any_content_is_read_or_refused(content):
    with suppress(CujoError):
        read(content, NpmRequirement("a", "1", "web/package.json", None))
