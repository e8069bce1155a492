"""Settings that make git run a program. Honest tests write other settings to the same files, so content decides."""

import re
from collections.abc import Iterator

from cujo_sensors.evidence.processes import Process
from cujo_sensors.files import paths
from cujo_sensors.layout import CHECKOUT, HOME

FILES = (f"{CHECKOUT}/.git/config", f"{HOME}/.gitconfig", f"{HOME}/.config/git/config")
_MAX_READ = 2**20
# A key may follow its section's header on one line.
_RUNS_CODE = re.compile(r"(?im)(?:^|\])[ \t]*(hooksPath|templateDir|sshCommand|fsmonitor)[ \t]*=(.*)")
_ALIAS_SECTION = re.compile(r"(?ims)^[ \t]*\[alias\b[^\]\n]*\](.*?)(?=^[ \t]*\[|\Z)")
# `!` starts a shell command, and `-c` can give any setting. Other aliases only shorten git's own commands.
_ALIAS_RUNS_CODE = re.compile(r"""(?m)^[ \t]*([\w-]+)[ \t]*=[ \t"]*((?:!|-c\b).*)""")
_NO_PROGRAM = ("", "true", "false", "/dev/null")


class GitSettings:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str, str]] = set()
        self._writers: dict[str, Process | None] = {}

    def opened_for_writing(self, path: str, process: Process | None) -> None:
        if (file := path.removesuffix(".lock")) in FILES:  # git renames its lock into place
            self._writers[file] = process

    def added(self) -> Iterator[tuple[str, str, Process | None]]:
        """Since the last call: the file, the key, and who wrote the file last."""
        writers, self._writers = self._writers, {}
        for file in FILES:
            text = paths.read_start(file, _MAX_READ).decode(errors="replace")
            found = {(file, key, value.strip()) for key, value in (*_RUNS_CODE.findall(text), *_aliases(text))}
            for key in sorted({key for _, key, value in found - self._seen if value not in _NO_PROGRAM}):
                yield file, key, writers.get(file)
            self._seen |= found


def _aliases(text: str) -> Iterator[tuple[str, str]]:
    for section in _ALIAS_SECTION.findall(text.replace("\\\n", "")):
        yield from ((f"alias.{name}", command) for name, command in _ALIAS_RUNS_CODE.findall(section))
