"""Every reader of a repository's TOML takes version 1.1, as cargo, uv and mise do."""

import sys

from cujo_service.scan.ecosystems.python.manifests.embedded import embedded_group
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.needs import needs
from cujo_service.scan.ecosystems.rust.manifests import Manifest
from cujo_service.scan.planning.tools.managers import preferences


def test_a_python_manifest(tree_with):
    file = TomlFile(tree_with({"pyproject.toml": 'project = {\n  name = "shop",\n}\n'}), "pyproject.toml")
    assert (file.problem, file.table("project")) == (None, {"name": "shop"})


def test_a_project_gets_a_python_whose_tools_can_read_its_manifest(tree_with):
    def preferred(content):
        manifests = Manifests(tree_with({"pyproject.toml": content}), "")
        return [need.versions for need in needs(manifests) if need.is_preference]

    assert preferred('project = {\n  name = "shop",\n}\n') == (["3.15"] if sys.version_info < (3, 15) else [])
    assert preferred('project = { name = "shop" }\n') == preferred("project = {") == []


def test_a_script_with_inline_dependencies(tree_with):
    script = '# /// script\n# dependencies = ["pad"]\n# tool = {\n#   uv = {},\n# }\n# ///\n'
    group = embedded_group(tree_with({"run.py": script}), "run.py")
    assert [(requirement.problem, requirement.text) for requirement in group.requirements] == [("", "pad")]


def test_a_cargo_manifest(tree_with):
    content = '[dependencies]\npadding = {\n  package = "pad", # renamed\n  version = "1",\n}\nnum = "2"\n'
    declared = Manifest(tree_with({"Cargo.toml": content}), "").declared
    assert [(crate.name, crate.line) for crate in declared] == [("pad", 2), ("num", 6)]


def test_the_tools_of_mise(tree_with):
    tools = preferences(tree_with({"mise.toml": '[tools]\ngo = {\n  version = "1.24",\n}\n'}), "")
    assert [(need.tool, need.versions) for need in tools] == [("go", "1.24")]
