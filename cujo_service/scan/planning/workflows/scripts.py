"""Looks into the shell scripts and Make targets that a workflow calls."""

import re
from dataclasses import replace

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import MAX_SCRIPT, Command, commands, within
from cujo_service.scan.repository.tree import Tree

MAX_OPENED = 20  # scripts and targets, from one command
MAX_READ = 2 * MAX_SCRIPT  # characters in them
_SHELL = re.compile(r"#! ?\S*(/|env )(ba|da|z)?sh\b")
_STARTERS = ("bash", "sh", "source", ".", "run")
_RULE = re.compile(r"([\w. /-]+):(?![:=])([^#;]*)")
_DEFAULT_GOAL = ".DEFAULT_GOAL"
_SETTING = re.compile(r"(\.?\w+)\s*[:?]?=\s*([^#]*)")


def called_script(tree: Tree, command: Command) -> Command | None:
    """The text of what a command runs, as a command whose one word is that text."""
    if any(command.program in ecosystem.jobs.launchers for ecosystem in ECOSYSTEMS):
        return None
    words = command.words[:8]
    if "make" in words and (words[0] == "make" or "run" in words):
        folder = within(command.folder, "".join(command.values("-C")[:1]))
        targets = [word for word in command.words[words.index("make") + 1 :] if not word.startswith("-")]
        recipe = _recipe(tree.text(within(folder, "Makefile")) or "", targets)
        return replace(command, words=(recipe,), folder=folder) if recipe else None
    for at, word in enumerate(words):
        entry = tree.entries.get(path := within(command.folder, word))
        is_started = at == 0 or any(each in _STARTERS for each in words[:at])
        if entry and is_started and entry.size <= MAX_SCRIPT and not re.search(r"\.(py|[cm]?[jt]s)$", path):
            script = tree.text(path) or ""
            if path.endswith(".sh") or _SHELL.match(script):
                return replace(command, words=(script,))
    return None


def programs_run(tree: Tree, direct: list[Command]) -> list[tuple[Command, bool]]:
    """Return the commands, each with whether it calls a script, whose commands then follow it."""
    found, pending, opened, room = [], direct[::-1], 0, MAX_READ
    while pending:
        command = pending.pop()
        script = called_script(tree, command) if opened < MAX_OPENED and room >= 0 else None
        found.append((command, script is not None))
        if script or command.program == "make":
            opened += 1
        if script:
            room -= len(script.words[0])
            inner = commands(script.words[0], script.folder)
            pending += [replace(each, variables={**script.variables, **each.variables}) for each in reversed(inner)]
    return found


def _recipe(makefile: str, targets: list[str]) -> str:
    rules: dict[str, tuple[list[str], list[str]]] = {}
    settings = {"MAKE": "make"}
    lines: list[str] = []
    for line in makefile[:MAX_SCRIPT].replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
        if line.startswith("\t"):
            lines.append(line.strip().lstrip("@-+"))
        elif setting := _SETTING.match(line):
            settings.setdefault(setting[1], setting[2].strip()[:200])
        elif rule := _RULE.match(line):
            lines = []
            rules |= dict.fromkeys(rule[1].split(), (rule[2].split(), lines))
    found = []
    first = [name for name in rules if not name.startswith(".")][:1]
    goals = [name for name in targets if "=" not in name] or settings.get(_DEFAULT_GOAL, "").split() or first
    for target in filter(rules.__contains__, goals[:MAX_OPENED]):
        before, own = rules[target]
        found += [f"make {each}" for each in before if each in rules] + own
    script = "\n".join(found)[:MAX_SCRIPT]
    return re.sub(r"\$[({](\w+)[)}]", lambda match: settings.get(match[1], ""), script).replace("$$", "$")
