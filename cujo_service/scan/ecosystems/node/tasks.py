"""Tells what a command of the Node world is for, looking through the scripts of package.json."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice

from cujo_service.scan.ecosystems.commands import Command, Role, commands, role_by_name, within
from cujo_service.scan.ecosystems.node.manifests.package_json import Manifest, Workspace
from cujo_service.scan.repository.tree import Tree

MAX_CALLS = 200  # scripts that are followed from one command
MAX_READ = 512 * 2**10  # characters of scripts, from all commands
MAX_SCRIPTS = 1_000  # that a pattern is tried on
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_MEMBER_OPTIONS = ("--filter", "-F", "--workspace", "-w")
_FOLDER_OPTIONS = ("--prefix", "--cwd", "--dir", "-C")
_RUNNERS = re.compile(r"jest|vitest|_?mocha|ava|tape?|uvu|jasmine|lab|borp|qunit|karma|tapable-test|node-tap|brittle")
_COVERAGE_OPTIONS = (
    "--reporter",
    "-r",
    "--include",
    "--exclude",
    "-x",
    "-n",
    "--lines",
    "--branches",
    "-o",
    "--require",
)
_INSTALLS = ("ci", "i", "install", "clean-install", "config", "set", "cache", "store", "ls", "list", "-v", "--version")
# What follows these are the names of packages, and not of a task.
_CHANGES = ("add", "global", "link", "rebuild", "remove", "rm", "uninstall", "up", "update", "upgrade")


@dataclass(frozen=True)
class Call:
    """Scripts of one package.json that a command runs in turn."""

    manifest: Manifest
    names: tuple[str, ...]
    arguments: tuple[str, ...] = ()

    def scripts(self) -> list[tuple[str, str]]:
        """By name, with those that run before and after each."""
        names = [each for name in self.names for each in (f"pre{name}", name, f"post{name}")]
        return [(name, self.manifest.scripts[name]) for name in names if name in self.manifest.scripts]


class Tasks:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._calls_left = MAX_CALLS
        self._room = MAX_READ
        self._workspaces: dict[str, Workspace] = {}

    def role(self, command: Command) -> Role | None:
        roles = self.roles(command)
        for role in (Role.TEST, Role.BROWSER_TEST, Role.BUILD):
            if role in roles:
                return role
        return roles[0] if len(set(roles)) == 1 else None

    def roles(self, command: Command) -> list[Role | None]:
        """One for each program that the command comes to run."""
        self._calls_left = MAX_CALLS
        return self._roles(command, ())

    def _roles(self, command: Command, entered: tuple[str, ...]) -> list[Role | None]:
        call = self.call(command)
        if not call:
            return [_program_role(command)]
        roles: list[Role | None] = []
        for name, script in call.scripts():
            key = f"{call.manifest.folder}:{name}"
            self._calls_left -= 1
            if key not in entered and self._calls_left > 0 and self._room > 0:
                self._room -= len(script)
                inner = commands(script, call.manifest.folder)
                roles += named(name, [role for each in inner for role in self._roles(each, (*entered, key))])
        return roles

    def call(self, command: Command) -> Call | None:
        if command.program in ("run-s", "run-p", "npm-run-all", "npm-run-all2"):
            own = self._workspace(command.folder).root
            return Call(own, tuple(name for word in command.words[1:] for name in _matching(own, word)))
        if command.program not in _MANAGERS and command.words[:2] != ("node", "--run"):
            return None
        options = (*_MEMBER_OPTIONS, *_FOLDER_OPTIONS)
        rest = command.after(1, options)
        if rest.program in ("run", "run-script"):
            rest = rest.after(1, options)
        elif _is_built_in(command.program, rest.program):
            return None
        manifest = self._manifest(command)
        if not rest.words or not manifest:
            return None
        names = _matching(manifest, "test" if rest.words[0] == "t" else rest.words[0])
        arguments = rest.words[rest.words.index("--") + 1 :] if "--" in rest.words else ()
        return Call(manifest, tuple(names), arguments) if names else None

    def _workspace(self, folder: str) -> Workspace:
        if folder not in self._workspaces:
            self._workspaces[folder] = Workspace(self._tree, folder)
        return self._workspaces[folder]

    def _manifest(self, command: Command) -> Manifest | None:
        """None where the command runs in several members of a workspace."""
        if {"-r", "--recursive", "--workspaces", "-ws"}.intersection(command.words):
            return None
        workspace = self._workspace(within(command.folder, "".join(command.values(*_FOLDER_OPTIONS)[:1])))
        if not (wanted := command.values(*_MEMBER_OPTIONS)):
            return workspace.root
        folder = within(command.folder, wanted[0])
        found = (each for each in workspace.manifests if wanted == [each.fields.get("name")] or folder == each.folder)
        return next(found, None) if len(wanted) == 1 else None


def _is_built_in(manager: str, word: str) -> bool:
    if manager == "bun" and word in ("test", "build"):
        return True
    return word in (*_INSTALLS, "audit") and (manager, word) != ("yarn", "ci")


def named(script: str, roles: list[Role | None]) -> list[Role | None]:
    """Where a script's programs are not known, its name has to tell."""
    if Role.TEST in roles or Role.BROWSER_TEST in roles or script.startswith(("pretest", "posttest")):
        return roles
    by_name = Role.BUILD if re.match(r"build|compile", script) else role_by_name(script)
    if by_name is Role.TEST and None in roles:
        last = len(roles) - 1 - roles[::-1].index(None)
        return [*roles[:last], Role.TEST, *roles[last + 1 :]]
    return [by_name for _ in roles] if by_name in (Role.BUILD, Role.CHECK) else roles


def _matching(manifest: Manifest, pattern: str) -> list[str]:
    """pnpm takes a regular expression. Only the usual kind, a fixed start, is read."""
    if start := re.fullmatch(r"/\^([\w:-]+)(\.[*+])?\$?/", pattern):
        pattern = f"{start[1]}*"
    if pattern in manifest.scripts:
        return [pattern]
    return (
        [name for name in islice(manifest.scripts, MAX_SCRIPTS) if fnmatchcase(name, pattern)] if "*" in pattern else []
    )


def _program_role(command: Command) -> Role | None:
    command = _unwrapped(command)
    words = command.words
    if command.program in ("playwright", "cypress") and {"test", "run"}.intersection(words):
        return Role.BROWSER_TEST
    if command.program == "karma" and "start" in words:
        return Role.BROWSER_TEST
    if _RUNNERS.fullmatch(command.program.removesuffix(".js")) or (
        command.program in ("node", "tsx") and "--test" in words
    ):
        return Role.TEST
    if command.is_check or command.program in ("nyc", "c8") or (command.program == "tsc" and "--noEmit" in words):
        return Role.CHECK
    if command.program == "corepack" or words == ("yarn",):
        return Role.INSTALL
    if command.program.partition("@")[0] in (*_MANAGERS, "deno", "turbo", "nx", "lerna", "react-scripts"):
        return _manager_role(command)
    return None


def _manager_role(command: Command) -> Role | None:
    plain = [word for word in command.words[1:] if not word.startswith("-")]
    if not plain or plain[0] in _INSTALLS:
        # Naming packages adds them to what the manifest installs, which is a set-up step.
        adds = plain[1:] and plain[0] in ("i", "install") and not any(map(_is_not_for_tests, plain[1:]))
        return None if adds and not command.values(*_MEMBER_OPTIONS, *_FOLDER_OPTIONS) else Role.INSTALL
    if plain[0] in ("audit", "pack", "dedupe"):
        return Role.CHECK
    if plain[0] in _CHANGES:
        return None
    return Role.BUILD if "build" in plain else role_by_name(" ".join(plain))


def _is_not_for_tests(package: str) -> bool:
    return package.partition("@")[0] in (*_MANAGERS, "corepack") or package.endswith(("@next", "@canary", "@nightly"))


def _unwrapped(command: Command) -> Command:
    for _ in range(4):
        second = command.words[1] if len(command.words) > 1 else ""
        if command.program in ("npx", "bunx", "pnpx"):
            command = command.after(1, ("-p", "--package"))
        elif command.program in _MANAGERS and second in ("exec", "dlx", "x"):
            command = command.after(2)
        elif command.program in ("pnpm", "yarn") and (_RUNNERS.fullmatch(second) or command.after(1).is_check):
            command = command.after(1)
        elif command.program in ("nyc", "c8") and second not in ("report", "check-coverage", "merge"):
            command = command.after(1, _COVERAGE_OPTIONS)
        elif command.program == "node" and "node_modules/" in "".join(command.after(1).words[:1]):
            command = command.after(1)
    return command
