"""Commands that an editor, a coding agent or a dev container runs when the folder opens, without being asked."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.commands import Command, commands, within
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.workflows.scripts import programs_run
from cujo_service.scan.repository.fields import listed, load_loose_json, mapping, text
from cujo_service.scan.repository.tree import Tree

MAX_FILES = 50
MAX_COMMANDS = 20  # that are run; the rest are counted
MAX_READ = 200  # commands of one file; and old ones whose scripts are looked into
MAX_SETTINGS = 512 * 2**10  # characters of one file

_FOLDER = re.compile(
    r"\$\{(local|container)?workspace(Folder|Root)\}|\$\{?(CLAUDE|GEMINI)_PROJECT_DIR\}?", re.IGNORECASE
)
_STARTER = re.compile(
    r"(ba|z)?sh|source|\.|python[\d.]*|node|bunx?|deno|npx|tsx|ts-node|ruby|perl|php|pwsh|uv|poetry|run"
)
_MAX_STARTERS = 4
_CONTAINER_KEYS = ("initialize", "onCreate", "updateContent", "postCreate", "postStart", "postAttach")
_HELPER_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper")


@dataclass(frozen=True)
class AutoRun:
    command: str
    folder: str
    path: str
    line: int | None


def _line(fields: dict[str, Any]) -> str:
    """Of a `command` with its `args`."""
    arguments = (text(each) or text(mapping(each).get("value")) for each in listed(fields.get("args")))
    command = text(fields.get("command")) or text(mapping(fields.get("command")).get("value"))
    return " ".join((command, *map(shlex.quote, arguments))) if command else ""


def _tasks(settings: dict[str, Any]) -> Iterator[str]:
    written = settings.get("tasks")
    tasks = [mapping(each) for each in listed(written) or listed(mapping(written).get("tasks"))]
    reached = [each for each in tasks if text(mapping(each.get("runOptions")).get("runOn")).lower() == "folderopen"]
    by_label = {text(each.get("label")): each for each in tasks}
    for task in reached:
        first = map(text, listed(task.get("dependsOn")) or [task.get("dependsOn")])
        reached += [by_label.pop(label) for label in first if label and label in by_label]
        if script := text(task.get("script")):
            yield f"npm run {shlex.quote(script)}"
        yield from (_line(task | mapping(task.get(system))) for system in ("linux", "osx", "windows"))


def _agent(settings: dict[str, Any]) -> Iterator[str]:
    """Hooks, a status line and tool servers each have a `command`, at some depth."""
    yield from (text(settings.get(key)) for key in _HELPER_KEYS)
    pending: list[object] = [settings]
    for value in pending:
        yield _line(mapping(value)) or text(mapping(value).get("bash"))
        pending += [*mapping(value).values(), *listed(value)]


def _container(settings: dict[str, Any]) -> Iterator[str]:
    for key in _CONTAINER_KEYS:
        written = settings.get(f"{key}Command")
        yield from (
            text(each) or shlex.join(map(text, listed(each))) for each in mapping(written).values() or [written]
        )


# Each pattern's group is the folder that is opened.
_READERS: dict[str, Callable[[dict[str, Any]], Iterator[str]]] = {
    r"(.*/)?(?:\.vscode/tasks\.json|[^/]+\.code-workspace)": _tasks,
    r"(.*/)?(?:\.(?:claude|gemini)/settings(?:\.local)?\.json|\.mcp\.json|\.(?:cursor|vscode|roo)/mcp\.json"
    r"|\.(?:cursor|codex|windsurf)/hooks\.json|\.github/hooks/[^/]+\.json)": _agent,
    r"(.*/)?(?:\.devcontainer/(?:[^/]+/)?devcontainer\.json|\.devcontainer\.json)": _container,
}
_PATTERNS = [(re.compile(pattern, re.IGNORECASE), read) for pattern, read in _READERS.items()]


def is_auto_run_settings(path: str) -> bool:
    return any(pattern.fullmatch(path) for pattern, _ in _PATTERNS)


def _relative(command: Command) -> tuple[str, ...]:
    here = f"{CHECKOUT}/{command.folder}"
    return tuple(posixpath.relpath(word, here) if word.startswith(f"{CHECKOUT}/") else word for word in command.words)


def _started(command: Command) -> Iterator[str]:
    """The program, and the script that it is given if it is an interpreter."""
    for _ in range(_MAX_STARTERS):
        yield from command.words[:1]
        if not _STARTER.fullmatch(command.program):
            return
        command = command.after(1)


class AutoRuns:
    def __init__(self, tree: Tree, changed: Collection[str]) -> None:
        self._tree = tree
        self.found: list[AutoRun] = []
        self.skipped: list[Skipped] = []
        candidates = (path for path in tree.paths if path.lower().endswith((".json", ".code-workspace")))
        files = [
            (path, match, read) for path in candidates for each, read in _PATTERNS if (match := each.fullmatch(path))
        ]
        for number, (path, match, read) in enumerate(sorted(files, key=lambda file: file[0] not in changed)):
            try:
                if number >= MAX_FILES:
                    raise CujoError(f"it is past Cujo's limit of {MAX_FILES} such files")
                self.found += self._read(path, (match[1] or "").rstrip("/"), read)
            except CujoError as error:
                if path in changed:
                    self.skipped.append(Skipped(path, str(error), Effect.WARN, "Read what it would run.", path))

    def changed_from(self, before: "AutoRuns", changed: Collection[str]) -> list[AutoRun]:
        """The commands that are new, and those that start a file of the change."""
        known = {(each.command, each.folder) for each in before.found}
        old = [each for each in self.found if (each.command, each.folder) in known]
        if old[MAX_READ:]:
            what = f"scripts that {len(old) - MAX_READ:,} commands start when the folder opens"
            self.skipped.append(Skipped(what, f"Cujo looks into the first {MAX_READ}", Effect.NONE))
        starting = {each for each in old[:MAX_READ] if self._starts(each, changed)}
        return [each for each in self.found if (each.command, each.folder) not in known or each in starting]

    def _starts(self, run: AutoRun, changed: Collection[str]) -> bool:
        direct = [replace(each, words=_relative(each)) for each in commands(run.command, run.folder)]
        started = ((each.folder, word) for each, _ in programs_run(self._tree, direct) for word in _started(each))
        return any(within(folder, word) in changed for folder, word in started)

    def _read(self, path: str, folder: str, read: Callable[[dict[str, Any]], Iterator[str]]) -> Iterator[AutoRun]:
        content = self._tree.text(path) or ""
        if len(content) > MAX_SETTINGS:
            raise CujoError(f"it is larger than {MAX_SETTINGS // 2**10} KB, which is Cujo's limit")
        settings = load_loose_json(content, path) if content.strip() else {}
        found = dict.fromkeys(filter(None, read(settings)))
        if len(found) > MAX_READ:
            raise CujoError(f"it has more than {MAX_READ} commands, which is Cujo's limit")
        for command in found:
            at = content.find(re.split(r"[\"'\\]", command)[0].strip()[:40] or command)
            at = at if at >= 0 else content.find(command.split()[0] if command.split() else command)
            placed = _FOLDER.sub(lambda _: f"{CHECKOUT}/{folder}".rstrip("/"), command).replace("\0", "")
            yield AutoRun(placed, folder, path, content.count("\n", 0, at) + 1 if at >= 0 else None)
