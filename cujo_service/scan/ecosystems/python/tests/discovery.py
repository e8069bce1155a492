"""Finds a project's tests, and the runner that they are written for."""

import posixpath
import re
import shlex
from dataclasses import dataclass

from cujo_service.scan.ecosystems.python.manifests.declared import MAX_REQUIREMENT, inside
from cujo_service.scan.ecosystems.python.manifests.folders import DOC_FOLDERS, is_test_file, project_files
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.tests.requirements import Selection, own_runners
from cujo_service.scan.repository.folder_kinds import TEST_FOLDERS
from cujo_service.scan.repository.folders import ancestors

MAX_SAMPLED = 20  # test files that are read to tell the runner, where nothing else does
_PYTEST_STYLE = re.compile(r"^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*:)", re.MULTILINE)
_PYTEST_COMMAND = re.compile(r"(?:^|[ /])py\.?test(?: |$)")
_CHOOSING = ("--ignore", "--ignore-glob", "--deselect", "-m")
# pytest stops at an option that it does not know, and projects often install these by hand.
_PLUGINS = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--numprocesses": "pytest-xdist",
    "--timeout": "pytest-timeout",
}


@dataclass(frozen=True)
class TestCommands:
    runner: str  # "pytest", "unittest", or the name of a script built on unittest
    commands: tuple[tuple[str, ...], ...]
    tools: tuple[str, ...] = ()  # packages that the commands need


def find_test_commands(manifests: Manifests, selection: Selection) -> TestCommands | None:
    own = [path.removeprefix(manifests.path("")) for path in manifests.own_files]
    tests = [path for path in own if is_test_file(path) and not path.startswith(".")]
    settings = _pytest_settings(manifests)
    commands = selection.environment.commands
    stated = next((command for command in commands if _PYTEST_COMMAND.search(command)), "")
    own_commands = [
        each
        for each in own_runners(selection.environment)
        if each[1] == "-m" or manifests.has(each[1].removeprefix("./"))
    ]
    if own_commands and not stated:
        name = own_commands[0][2] if own_commands[0][1] == "-m" else posixpath.basename(own_commands[0][1])
        return TestCommands(name, tuple(own_commands))
    if not tests and not re.search("python_files|doctest", f"{settings} {stated}"):
        return None
    if stated or not _is_unittest(manifests, selection, tests, settings):
        plugins = (name for option, name in _PLUGINS.items() if re.search(rf"(?<![\w-]){option}", settings))
        arguments = _pytest_arguments(manifests, tests, settings, stated)
        return TestCommands("pytest", (("python", "-m", "pytest", *arguments),), ("pytest", *dict.fromkeys(plugins)))
    if manifests.has("manage.py"):
        return TestCommands("manage.py test", (("python", "manage.py", "test", "--noinput"),))
    return TestCommands(
        "unittest", tuple(("python", "-m", "unittest", "discover", *each) for each in _starts(manifests, tests))
    )


def _pytest_settings(manifests: Manifests) -> str:
    """As text to search; empty if pytest is not configured."""
    for name in ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"):
        if manifests.has(name):
            return re.sub(r"#.*", "", f"{name} {manifests.tree.text(manifests.path(name))}")
    if settings := manifests.pyproject.table("tool", "pytest"):
        return str(settings)
    for file, section in ((manifests.ini("tox.ini"), "pytest"), (manifests.setup_cfg, "tool:pytest")):
        if file.parser.has_section(section):
            return str(dict(file.parser[section]))
    return ""


def _is_unittest(manifests: Manifests, selection: Selection, tests: list[str], settings: str) -> bool:
    told = any("unittest" in command for command in selection.environment.commands)
    wants_pytest = any((each.name or "").startswith("pytest") for each in selection.group.requirements)
    has_conftest = any(posixpath.basename(path) == "conftest.py" for path in manifests.own_files)
    if not tests or (not told and (settings or wants_pytest or has_conftest)):
        return False
    if not all(posixpath.basename(path).startswith("test") for path in tests):
        return False
    return not any(
        _PYTEST_STYLE.search(manifests.tree.text(manifests.path(path)) or "") for path in tests[:MAX_SAMPLED]
    )


def _pytest_arguments(manifests: Manifests, tests: list[str], settings: str, stated: str) -> list[str]:
    folders = {folder for path in tests for folder in ancestors(path)}
    arguments, words = _stated_arguments(stated)
    paths = [f"./{path}" for word in words if (path := inside("", word)) and (path in folders or path in tests)]
    if paths or "testpaths" in settings:
        return arguments + paths
    # Left alone, pytest would also load examples and other projects, whose requirements are not installed.
    others = [
        folder.removeprefix(manifests.path(""))
        for folder in project_files(manifests.tree)
        if folder != manifests.folder and folder.startswith(manifests.path(""))
    ]
    if not TEST_FOLDERS.isdisjoint(part for folder in folders for part in folder.split("/")):
        others += sorted(DOC_FOLDERS & folders)
    arguments += [f"--ignore={folder}" for folder in others]
    if "python_files" not in settings and all(posixpath.basename(path) in ("test.py", "tests.py") for path in tests):
        arguments += [f"./{path}" for path in tests]
    return arguments


def _stated_arguments(command: str) -> tuple[list[str], list[str]]:
    """The options of tox's pytest command that choose tests, and the words that may be paths."""
    options, words = [], []
    try:
        rest = iter(shlex.split(_PYTEST_COMMAND.split(command[:MAX_REQUIREMENT])[-1]))
    except ValueError:
        return [], []
    for word in rest:
        if word in _CHOOSING or word in ("--cov", "--rootdir"):
            value = next(rest, "")
            word = f"{word}={value}" if word.startswith("--") else word + value
        if word == "--doctest-modules" or (word.startswith(_CHOOSING) and "{" not in word and word not in _CHOOSING):
            options.append(word)
        words.append(word)
    return options, words


def _starts(manifests: Manifests, tests: list[str]) -> list[tuple[str, ...]]:
    """Discovery enters only packages, so each outermost package or plain folder of tests gets a run of its own."""
    starts: dict[tuple[str, ...], None] = {}
    for path in [path for path in tests if path.partition("/")[0] not in DOC_FOLDERS] or tests:
        start = top = posixpath.dirname(path)
        while top and manifests.has(f"{top}/__init__.py"):
            start, top = top, posixpath.dirname(top)
        starts["-s", f"./{start}", "-t", f"./{top}"] = None
    # A run from a plain folder also covers the packages in it.
    return [each for each in starts if each[1] == each[3] or ("-s", each[3], "-t", each[3]) not in starts]
