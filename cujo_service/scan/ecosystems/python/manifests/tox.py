"""tox's environments, from tox.ini, setup.cfg, tox.toml or pyproject.toml."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from cujo_service.scan.ecosystems.python.manifests.declared import (
    Environment,
    Group,
    Lines,
    PastLimitError,
    array,
    broken,
    in_box,
    strings,
    table,
)
from cujo_service.scan.ecosystems.python.manifests.ini import IniFile
from cujo_service.scan.ecosystems.python.manifests.requirements import RequirementsReader

MAX_REFERENCES = 200  # followed for one key
_CONDITION = re.compile(r"([\w!{},.-]{1,200}) ?:(?: |$)(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_DEFAULTED = re.compile(r"\{(?:env:\w+|posargs):([^{}]*)\}|\{posargs\}|\[\]")
_PYTHON = re.compile(r"py|(py)?\d[\d.]*")
_TESTS = re.compile(r"^(py|unit)?tests?$|^unit$")
_UNUSUAL = re.compile(r"pypy|main|master|dev|latest|tip|head|nightly|^no|min|lowest|old|^(mypy|lint|typing|docs?)$")
_OWN_DEFAULT = re.compile(r"(\w{1,200}) ?= ?\{env:\1:.*\}")
_ROOT = re.compile(r"\{(toxinidir|tox_root)\}")


def read_tox_ini(file: IniFile, folder: str, reader: RequirementsReader) -> Iterator[Environment]:
    """The environment named "testenv" is the one that runs the tests. One stands for a whole matrix."""
    chosen = _test_factors(file.values("tox", "envlist", "env_list") or file.values("tox:tox", "envlist", "env_list"))
    for section in file.parser.sections():
        if section.partition(":")[0] != "testenv":
            continue
        factors = chosen | set(section.partition(":")[2].split("-"))
        deps, extras, groups, commands, variables = (
            list(_values(file, section, keys, factors))
            for keys in (["deps"], ["extras"], ["dependency_groups"], ["commands"], ["setenv", "set_env"])
        )
        pairs = (text.partition("=") for _, text in variables)
        yield Environment(
            _requirements(section, deps, file.lines, reader),
            [name.strip() for _, text in extras for name in text.split(",")],
            [name.strip() for _, text in groups for name in text.split(",")],
            [_substitute(text, ".") for _, text in commands],
            _variables({name.strip(): value.strip() for name, equals, value in pairs if equals}, folder),
            [match[1] for _, text in variables if (match := _OWN_DEFAULT.fullmatch(text))],
        )
        if section == "testenv":
            yield from _other_factors(file, factors, reader)


def read_tox_toml(
    settings: dict[str, Any], lines: Lines, folder: str, reader: RequirementsReader
) -> Iterator[Environment]:
    named = {f"testenv:{name}": table(each) for name, each in table(settings, "env").items()}
    for name, each in {"testenv": table(settings, "env_run_base"), **named}.items():
        yield Environment(
            _requirements(name, [(text, text) for text in strings(each.get("deps"))], lines, reader),
            strings(each.get("extras")),
            strings(each.get("dependency_groups")),
            [_substitute(shlex.join(strings(command)), ".") for command in array(each.get("commands"))],
            _variables({key: value for key, value in table(each, "set_env").items() if isinstance(value, str)}, folder),
        )


def _other_factors(file: IniFile, factors: set[str], reader: RequirementsReader) -> Iterator[Environment]:
    """Lines for the rest of the matrix. They contradict each other, so each is an environment of its own."""
    for written in file.values("testenv", "deps"):
        if (match := _CONDITION.fullmatch(written)) and not _holds(match[1], factors):
            yield Environment(_requirements(written, [(written, match[2])], file.lines, reader))


def _test_factors(envlist: list[str]) -> set[str]:
    """The factors of one CPython environment: one named for tests, else the most usual, the simplest, the last."""

    def choose(match: re.Match[str]) -> str:
        choices = [each.strip() for each in match[1].split(",")]
        usual = [each for each in choices if each[:1].isdigit()] or [
            each for each in choices if not _UNUSUAL.search(each)
        ]
        tests = [each for each in choices if _TESTS.search(each)]
        return "" if "" in choices and not tests else (tests or usual or choices)[-1]

    names = [name.strip().split("-") for name in re.sub(r"\{([^{}]*)\}", choose, ",".join(envlist)).split(",")]
    tested = [name for name in reversed(names) if _PYTHON.fullmatch(name[0])]
    best = min(
        tested,
        key=lambda name: (not any(map(_TESTS.search, name)), any(map(_UNUSUAL.search, name)), len(name)),
        default=[],
    )
    return {"py", "py3", "linux", *best[1:]}


def _holds(condition: str, factors: set[str]) -> bool:
    def holds(factor: str) -> bool:
        prefix, _, choices = factor.lstrip("!").rstrip("}").partition("{")
        return any(prefix + choice in factors for choice in choices.split("|")) != factor.startswith("!")

    condition = re.sub(r"\{[^{}]*\}", lambda match: match[0].replace(",", "|"), condition)
    return any(all(map(holds, choice.split("-"))) for choice in condition.split(","))


def _values(file: IniFile, section: str, keys: list[str], factors: set[str]) -> Iterator[tuple[str, str]]:
    """Each line that applies, as written and without its condition."""
    pending, followed = file.values(section, *keys)[::-1], 0
    while pending:
        text = written = pending.pop()
        if condition := _CONDITION.fullmatch(written):
            text = condition[2].strip() if _holds(condition[1], factors) else ""
        if (reference := _REFERENCE.fullmatch(text)) and followed < MAX_REFERENCES:
            followed += 1
            pending += file.values(reference[1], reference[2])[::-1]
        elif text:
            yield written, text


def _substitute(text: str, root: str) -> str:
    return _ROOT.sub(lambda _: root, _DEFAULTED.sub(lambda match: match[1] or "", text)).replace("{/}", "/")


def _requirements(name: str, deps: list[tuple[str, str]], lines: Lines, reader: RequirementsReader) -> Group:
    start = lines.find(f"[{name}]")
    texts = [(lines.find(written, start), " ".join(_substitute(text, ".").split())) for written, text in deps]
    group = Group("environment", name)
    # What is left in braces is known only to a running tox.
    group.include(reader.lines(lines.path, [(line, text) for line, text in texts if text and "{" not in text]))
    too_many = PastLimitError(f"it follows more than {MAX_REFERENCES} references")
    unfollowed = [broken(text, lines.path, line, too_many) for line, text in texts if _REFERENCE.fullmatch(text)]
    group.requirements += unfollowed[:1]
    return group


def _variables(written: dict[str, str], folder: str) -> dict[str, str]:
    values = {name: _substitute(value, in_box(folder)) for name, value in written.items() if name.isidentifier()}
    return {name: value for name, value in values.items() if "{" not in value and value.isprintable()}
