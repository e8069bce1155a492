import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.python.manifests.embedded import (
    conda_packages,
    embedded_group,
    folders_with_new_embedded,
)
from tests.scan.shapes import as_on_windows, few, quickly, soup

SCRIPT = '#!/usr/bin/env python\n# /// script\n#\n# dependencies = [\n#   "pad>=1",\n# ]\n# ///\nimport pad\n'
CONDA = """\
channels: [forge]
dependencies:
  - Python=3.12  # ours
  - forge::numpy>=2
  - zlib
  - pip:
      - "pad>=1"
"""


@pytest.fixture
def asked(tree_with):
    def read(path, text):
        group = embedded_group(tree_with({path: text}), path)
        return [(each.problem or each.text, each.line) for each in (group.requirements if group else ())]

    return read


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("tools/release.py", SCRIPT, 5),
        ("bin/release", as_on_windows(SCRIPT), 5),
        ("a.py", SCRIPT.replace("#\n", '# note = """\n# ///\n# """\n'), 7),
        ("ci/py312.yaml", CONDA, 7),
        ("ci/py312.yaml", as_on_windows(CONDA), 7),
        ("environment.yml", f"{CONDA}owner: us\n", 7),
        ("tests/plugins/requirements.txt", "pad>=1\n", 1),
    ],
    ids=range(7),
)
def test_requirements_are_found_with_their_lines(asked, path, text, line):
    assert asked(path, text) == [("pad>=1", line)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("README.md", SCRIPT),
        ("tests/fixtures/a.py", SCRIPT),
        ("a.py", SCRIPT.replace("/// script", "/// other")),
        ("a.py", SCRIPT.replace("# ///\n", "")),
        ("roles/web/meta/main.yml", "galaxy_info: {}\ndependencies:\n  - python\n  - pip: [pad]\n"),
        ("environment.yml", "dependencies: ["),
    ],
    ids=range(6),
)
def test_look_alikes_ask_for_nothing(asked, path, text):
    assert asked(path, text) == []


def test_a_broken_block_is_named(asked):
    [(problem, _)] = asked("a.py", SCRIPT.replace("# ]\n", ""))
    assert problem.startswith("a.py cannot be read")


def test_a_scripts_own_source_is_followed(asked):
    text = SCRIPT.replace("# ]\n", '# ]\n# tool.uv.sources.pad = {git = "https://code.invalid/pad", rev = "v1"}\n')
    assert asked("a.py", text) == [("pad @ git+https://code.invalid/pad@v1", 5)]


def test_conda_packages_have_versions_and_lines(tree_with):
    found = conda_packages(tree_with({"a.yml": CONDA}), "a.yml")
    assert [(each.name, each.version, each.line) for each in found] == [
        ("python", "3.12", 3),
        ("numpy", ">=2", 4),
        ("zlib", None, 5),
    ]


def test_a_long_name_costs_no_time(tree_with):
    with quickly():
        conda_packages(tree_with({"environment.yml": f'dependencies: ["{"a" * 100_000}=\\n"]'}), "environment.yml")


@pytest.mark.parametrize(("old", "new", "folders"), [("pad>=1", "pad>=2", {"api"}), ("import pad", "import os", set())])
def test_only_a_new_requirement_has_its_project_examined(change_of, old, new, folders):
    before = {"api/pyproject.toml": "[project]\n", "api/tools/a.py": SCRIPT}
    base, head, _ = change_of(before, {"api/tools/a.py": SCRIPT.replace(old, new)})
    assert folders_with_new_embedded(base, head, ["api/tools/a.py"]) == folders


@few
@given(soup("dependencies", " = ", ": ", "[", "]", '"a"', "{pip: ", "}", "tool.uv.sources.a", "1"))
def test_any_text_can_be_read(tree_with, text):
    tree = tree_with({"a.py": f"# /// script\n# {text}\n# ///\n", "environment.yml": text})
    for path in tree.paths:
        embedded_group(tree, path)
        conda_packages(tree, path)
