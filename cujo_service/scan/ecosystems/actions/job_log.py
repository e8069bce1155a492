"""Works out what a runner would show of a job's output, which anyone who can read the repository can read."""

import re

MAX_MASKS = 100  # of one job; what further ones would hide counts as shown

# A runner obeys these lines, and shows none of them.
_COMMAND = re.compile(r"(?m)^[ \t]*::(add-mask|debug|save-state|set-output|stop-commands)(?: .{0,200}?)?::(.*)$")


class JobLog:
    def __init__(self) -> None:
        self._masks: list[str] = []
        self._obeys = True

    def shown(self, output: str) -> str:
        """Return the next step's output without the runner's commands, and without what they asked it to hide."""
        parts, start = [], 0
        for command in _COMMAND.finditer(output):
            if not self._obeys:
                break
            parts.append(self._masked(output[start : command.start()]))
            start = command.end()
            self._obeys = command[1] != "stop-commands"
            value = command[2].strip()
            if command[1] == "add-mask" and value and value not in self._masks and len(self._masks) < MAX_MASKS:
                self._masks.append(value)
        return "".join([*parts, self._masked(output[start:])])

    def _masked(self, text: str) -> str:
        for mask in self._masks:
            # A short mask hides too little of an encoded secret to keep it secret.
            text = text.replace(mask, "***") if len(mask) > 16 else text
        return text
