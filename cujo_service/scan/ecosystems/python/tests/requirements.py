"""Chooses what a project's tests need, out of everything that its manifests declare."""

import re
from dataclasses import dataclass

from cujo_service.scan.ecosystems.commands import commands
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.manifests.declared import Environment, Group, PastLimitError, broken
from cujo_service.scan.ecosystems.python.manifests.install_commands import environment_of
from cujo_service.scan.ecosystems.python.manifests.nox import read_nox
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import requirement
from cujo_service.scan.ecosystems.python.manifests.workspace import members

_TEST_WORDS = frozenset({"test", "tests", "testing", "pytest", "unit", "unittest", "unittests"})
_DEV_WORDS = frozenset({"dev", "devel", "develop", "development", "ci", "local"})
_PLAIN_WORDS = frozenset(
    {"requirements", "requirement", "reqs", "txt", "in", "pip", "base", "common", "main", "core", "lock"}
)
_TEST_ENVIRONMENT = re.compile(r"testenv(:(py|tests?))?|hatch-test|tests?")


@dataclass(frozen=True)
class Selection:
    group: Group  # with the runtime's requirements
    extras: list[str]
    environment: Environment


def select(manifests: Manifests) -> Selection:
    """What tox, Hatch or nox installs for the tests; else what is named for tests, or for development."""
    named = manifests.named
    environment = _test_environment(manifests)
    groups = [named[key] for name in environment.dependency_groups if (key := ("group", name)) in named]
    groups.append(environment.group)
    extras = environment.extras
    if not _is_complete(manifests, environment):
        groups += _named(manifests, _TEST_WORDS) or _named(manifests, _DEV_WORDS)
        extras = [*extras, *(group.name for group in groups if group.kind == "extra")]
        if manifests.is_dynamic and not extras:
            extras = ["test", "tests", "testing"]  # uv passes over those that the build does not have
    if not (manifests.is_package and _is_complete(manifests, environment)):
        groups += _files(manifests, frozenset())
    groups += _from_workspace(manifests)
    group, extras = manifests.combine([named["runtime", ""], *groups], extras)
    return Selection(group, extras, environment)


def _from_workspace(manifests: Manifests) -> list[Group]:
    """A uv workspace has one environment: members use the root's test tools, and a root's tests use its members."""
    tree, root = manifests.tree, manifests.workspace
    if root.folder != manifests.folder:
        above = Manifests(tree, root.folder)
        test, dev = (
            [each for each in _named(above, words) if each.kind == "group"] for words in (_TEST_WORDS, _DEV_WORDS)
        )
        return [above.combine(test or dev)[0]]
    if manifests.is_package:
        return []
    asked = {each.local for each in manifests.named["runtime", ""].requirements}
    built = [each for each in members(tree, root.folder) if each not in asked and Manifests(tree, each).is_package]
    return [Group("runtime", "", [requirement(f"./{each}", "", root.path, None, editable=True) for each in built])]


def _test_environment(manifests: Manifests) -> Environment:
    environments = manifests.environments
    names = sorted(filter(_TEST_ENVIRONMENT.fullmatch, environments), key=lambda name: not name.startswith("testenv"))
    found = [environments[name] for name in (*names, "default") if name in environments]
    noxfile = manifests.path("noxfile.py")
    try:
        if nox := read_nox(manifests.tree, noxfile, manifests.folder):
            found.append(environment_of(manifests, nox, noxfile))
    except PastLimitError as error:
        found.append(Environment(Group("environment", "", [broken("", noxfile, None, error)])))
    complete = (each for each in found if _is_complete(manifests, each))
    return next(complete, found[0] if found else Environment(Group("environment", "")))


def _is_complete(manifests: Manifests, environment: Environment) -> bool:
    """Some only install a tool, such as Poetry, that installs the rest."""
    if environment.extras or environment.dependency_groups:
        # A session may name only the extras for one of its steps.
        return environment.group.name in manifests.environments or _brings_pytest(manifests, environment)
    has_pytest = any("pytest" in each.text or each.extras & _TEST_WORDS for each in environment.group.requirements)
    return (
        has_pytest
        or (bool(environment.group.requirements) and bool(own_runners(environment)))
        or any(re.search(r"^(python|coverage|\{envpython\}) .*unittest", each) for each in environment.commands)
    )


def _brings_pytest(manifests: Manifests, environment: Environment) -> bool:
    groups = [manifests.named["group", name] for name in environment.dependency_groups]
    group, _ = manifests.combine([environment.group, *groups], environment.extras)
    return any(each.name == "pytest" for each in group.requirements)


def own_runners(environment: Environment) -> list[tuple[str, ...]]:
    """Its commands that run tests by unittest, or by a script of the project's."""
    found = (tasks.own_runner(each) for text in environment.commands for each in commands(text))
    return [words for words in found if words and not any("{" in word or "$" in word for word in words)]


def _named(manifests: Manifests, words: frozenset[str]) -> list[Group]:
    """Only those named by these words alone: "test-docs" and "tests-min" are for something else."""
    groups = [group for group in manifests.named.values() if group.kind in ("extra", "group") and group.requirements]
    return [group for group in groups if _words(group.name) <= words] + _files(manifests, words)


def _files(manifests: Manifests, words: frozenset[str]) -> list[Group]:
    """With no words, the plain requirements files."""
    chosen = []
    for path in filter(manifests.is_installable, manifests.requirement_files):
        name = path.removeprefix(manifests.folder)
        own = _words(name) - _PLAIN_WORDS
        if own <= words and bool(own) == bool(words):
            chosen.append(manifests.reader.file(path))
    return chosen


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))
