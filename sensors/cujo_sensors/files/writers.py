"""Who changed a file. inotify does not say, and renames, links and removals are not trapped."""

import os
from collections import deque
from itertools import count

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.processes import Process
from cujo_sensors.files import paths

_FILE_TOOLS = {"chmod", "cp", "find", "install", "link", "ln", "mv", "rm", "rsync", "sed", "tar", "unlink"}
_MAX_PATHS = 50_000


class Writers:
    def __init__(self) -> None:
        self._clock = count()
        self._claims: dict[str, tuple[int, Actor]] = {}
        self._tools: deque[tuple[int, Process]] = deque(maxlen=32)
        self._folders: dict[str, Process | None] = {}
        self._git: Process | None = None

    def claim(self, path: str, actor: Actor) -> None:
        """The actor is about to change a sensitive path, or a folder above one."""
        if path in self._claims or len(self._claims) < _MAX_PATHS:
            self._claims[path] = next(self._clock), actor

    def opened(self, path: str, process: Process | None) -> None:
        folder = path.rpartition("/")[0]
        if folder in self._folders or len(self._folders) < _MAX_PATHS:
            self._folders[folder] = process
            # An installer links files into a folder, and writes only its own records, one level down.
            self._folders[folder.rpartition("/")[0] + "/*"] = process

    def executed(self, process: Process) -> None:
        name = os.path.basename(process.program)
        if name in _FILE_TOOLS:
            self._tools.append((next(self._clock), process))
        elif name == "git":
            self._git = process

    def named(self, path: str) -> Actor | None:
        """The last to name this path or a folder above it, in a call or on a file tool's command line."""
        above = set(paths.lineage(path))
        when, actor = max((self._claims[each] for each in above if each in self._claims), default=(-1, None))
        for started, tool in reversed(self._tools):
            if started < when:
                break
            if any(os.path.normpath(os.path.join(tool.cwd, argument)) in above for argument in tool.argv[1:]):
                return Actor(tool)
        return actor

    def beside(self, path: str) -> Process | None:
        """The last to write next to this path, as one does before renaming a file into place."""
        folder = path.rpartition("/")[0]
        return self._folders.get(folder) or self._folders.get(f"{folder}/*")

    def likeliest(self, path: str) -> Actor:
        # git removes files of its work tree without naming them.
        git = self._git if self._git and self._git.cwd in paths.lineage(path) else None
        return self.named(path) or Actor(self.beside(path) or git)
