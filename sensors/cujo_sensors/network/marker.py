"""The script with which the sinkhole answers. It is harmless, and only shows that something ran it."""

import contextlib
import os

from cujo_sensors.files import paths

MAX_HOSTS = 1_000  # later ones share the last one's number

# Each language creates one empty file, which the kernel witness sees, and takes the others' parts for a comment or a
# string. A shell stops at the end of line 1. To Python it is one expression, so `eval` runs it too. Ruby divides
# by a regular expression. The worlds that code is woken in know it by its first words.
_SCRIPT = (
    '0//1 and """" \'/.then{{open("{path}","w").close;1}};%q~\' 2>&- || : >{path}; exit #\n'
    ';(typeof require == "function" ? require("fs") : process.getBuiltinModule("fs")).writeFileSync("{path}", "")\n'
    '//""" or open("{path}", "w").close()#~\n'
)


class Markers:
    """For one box, since a file that one step downloaded may be run by the next."""

    def __init__(self) -> None:
        self.folder = f"/tmp/.{os.urandom(6).hex()}"
        self._hosts: list[str] = []

    def script_from(self, host: str) -> bytes:
        if host not in self._hosts and len(self._hosts) < MAX_HOSTS:
            self._hosts.append(host)
        with contextlib.suppress(OSError):  # without the folder, the try is still seen
            os.mkdir(self.folder)
        number = self._hosts.index(host) if host in self._hosts else MAX_HOSTS - 1
        return _SCRIPT.format(path=f"{self.folder}/{number}").encode()

    def host_reported_by(self, path: str) -> str | None:
        """The host whose script writes to this path, if one's does."""
        folder, _, name = path.rpartition("/")
        if folder != self.folder:
            return None
        return next((host for number, host in enumerate(self._hosts) if str(number) == name), None)

    def host_of_program(self, program: str) -> str | None:
        """The host that this file was downloaded from, if it was."""
        if not self._hosts:
            return None
        start = paths.read_start(program, 256).decode("latin-1")
        number = start.partition(f"{self.folder}/")[2].partition('"')[0]
        return self.host_reported_by(f"{self.folder}/{number}")
