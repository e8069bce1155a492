"""Code that all ecosystems share names none of them, so that a new one cannot be missing from a list."""

import ast
from pathlib import Path

import pytest

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS

SERVICE = Path(__file__).parents[2] / "cujo_service"
HOME = SERVICE / "scan/ecosystems"
FOLDERS = [descriptor.parent for descriptor in HOME.glob("*/descriptor.py")]
NAMES = {
    *(folder.name for folder in FOLDERS),
    *(word.lower() for ecosystem in ECOSYSTEMS for word in (ecosystem.name, ecosystem.title)),
    *(installer for ecosystem in ECOSYSTEMS for installer in ecosystem.traits.installers),
}
# It fetches from GitHub for the one ecosystem whose registry that is.
PARTS_OF_AN_ECOSYSTEM = (*FOLDERS, HOME / "catalogue.py", SERVICE / "github/code_host.py")
# The same words in another sense: an evidence bundle, and the buttons of a check.
HOMONYMS = {"cli/authority.py": {"bundle"}, "service/publishing/checks.py": {"actions"}}


def ecosystems_named(source):
    """Return the names that a text is equal to, and those of the ecosystems' folders that are imported."""
    named = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            named.add(node.value.lower())
        elif isinstance(node, ast.ImportFrom) and ".ecosystems" in (node.module or ""):
            below = node.module.partition(".ecosystems")[2].split(".")[1:2]
            named.update(below or (alias.name for alias in node.names))
    return named & NAMES


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if name in ('pypi', 'npm'): pass", {"pypi", "npm"}),
        ("from cujo_service.scan.ecosystems.rust.install import CARGO_HOME", {"rust"}),
        ("from cujo_service.scan.ecosystems import go", {"go"}),
        ("advice = 'It may go on'", set()),
    ],
)
def test_a_name_is_found_in_a_text_and_in_an_import(source, expected):
    assert ecosystems_named(source) == expected


def test_shared_code_names_no_ecosystem():
    shared = [path for path in SERVICE.rglob("*.py") if not any(map(path.is_relative_to, PARTS_OF_AN_ECOSYSTEM))]
    named = {str(path.relative_to(SERVICE)): ecosystems_named(path.read_text()) for path in shared}
    assert len(named) > 200
    assert {path: names for path, names in named.items() if names} == HOMONYMS
