import pytest

from cujo_service.scan.ecosystems.commands import commands
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.python.manifests.install_commands import environment_of
from cujo_service.scan.ecosystems.python.manifests.nox import MAX_NOXFILE, read_nox
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.tests.requirements import select
from tests.scan.shapes import as_on_windows

PYPROJECT = """\
[project]
name = "shop"
version = "1"
optional-dependencies = {fast = ["a"], Web_UI = ["b"]}
[dependency-groups]
dev = ["c"]
docs = ["d"]
"""
NOXFILE = f"""\
@nox.session
def lint(session):
    session.install("ruff")

@nox.session(python=VERSIONS)
def tests(session):
    if OLD:
        session.install("django<5", *MORE, 0x{"f" * 5_000})
    session.install("-e", ".[fast]")
    session.run("python", "-m", "pytest")
"""


@pytest.fixture(scope="module")
def manifests(tree_with):
    return Manifests(tree_with({"pyproject.toml": PYPROJECT, "ci.txt": "django\n"}), "")


@pytest.mark.parametrize(
    ("script", "requirements", "extras", "groups"),
    [
        ("pip install -U pip tox -e '.[fast, web-ui,gone]' --group docs", [], ["fast", "web-ui"], ["docs"]),
        ("pip install -r ci.txt -r gone.txt; uv pip install 'Django<5'", ["Django<5"], [], []),
        ("pip install -Ur ci.txt", ["django"], [], []),
        ("uv pip install --index-strategy unsafe-best-match --cache-dir cache pad", ["pad"], [], []),
        ("pip install shop.whl dist/*.whl 'pad @ https://files.invalid/pad.zip' $MORE", [], [], []),
        ("uv sync --all-extras", [], ["fast", "web-ui"], ["dev"]),
        ("uv sync --all-groups --no-group dev", [], [], ["docs"]),
        ("uv run --no-dev --with pad pytest", ["pad"], [], []),
        ("poetry install --with docs,dev -E fast", [], ["fast"], ["docs", "dev"]),
    ],
)
def test_what_the_install_commands_ask_for(manifests, script, requirements, extras, groups):
    found = environment_of(manifests, commands(script), "noxfile.py")
    texts = [each.text for each in found.group.requirements]
    assert (texts, found.extras, found.dependency_groups) == (requirements, extras, groups)


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_a_noxfiles_test_session_gives_its_literal_installs_in_order(tree_with, save):
    found = read_nox(tree_with({"noxfile.py": save(NOXFILE)}), "noxfile.py", "")
    assert [" ".join(each.words) for each in found] == [
        "pip install django<5 $unknown $unknown",
        "pip install -e .[fast]",
        "python -m pytest",
    ]


@pytest.mark.parametrize("text", ["def (", "\0", "a" + ".b" * 50_000, NOXFILE.replace("pytest", "mypy")], ids=range(4))
def test_a_noxfile_with_no_tests_to_read_states_nothing(tree_with, text):
    assert read_nox(tree_with({"noxfile.py": text}), "noxfile.py", "") == []


@pytest.mark.parametrize(
    ("files", "tools"),
    [
        ({"pyproject.toml": PYPROJECT}, ["python"]),
        ({"pyproject.toml": f'{PYPROJECT}[build-system]\nrequires = ["maturin>=1"]\n'}, ["python", "rust"]),
        ({"pyproject.toml": f'{PYPROJECT}[build-system]\nrequires = ["hatchling"]\n', "go.mod": ""}, ["python", "go"]),
    ],
    ids=range(3),
)
def test_an_extension_needs_its_compiler(tree_with, files, tools):
    assert [each.tool for each in PYTHON.projects.needs(tree_with(files), "")] == tools


def test_a_noxfile_past_the_limit_is_named_as_unread(tree_with):
    tree = tree_with({"pyproject.toml": PYPROJECT, "noxfile.py": NOXFILE + "#" * MAX_NOXFILE})
    [unread] = [line for line in select(Manifests(tree, "")).group.requirements if line.problem]
    assert unread.is_past_limit
    assert unread.problem.startswith("noxfile.py cannot be read: it is longer than")
