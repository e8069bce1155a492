"""Test commands that run several suites, of which a failing one stops the rest."""

import re

_SUITE = re.compile(r"test|jest|mocha|spec")


def stops_early(command: str) -> bool:
    *before_last, _ = re.split(r"&&|\n", command.strip())
    return "workspaces foreach" in command or any(map(_SUITE.search, before_last))
