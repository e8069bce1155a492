"""Writes out what a scan would run, as a `.cujo.yml` to start from."""

import shlex

import yaml

from cujo_service.scan.planning.plan import MAX_PROJECTS, every_target
from cujo_service.scan.repository.tree import Tree
from cujo_service.settings.scan import ScanSettings

_HEADER = "# What Cujo would run here. It needs this file only if you want something else.\n"
_NOTHING_FOUND = "# No Python or Node project was found. Declare the commands:\n# install: make\n# test: make check\n"
_OTHER_KEYS = """\
# boot: python -m http.server 8000
# smoke:
#   - GET http://localhost:8000/
# allow_hosts: [api.example.com]
# mode: advisory
# timeout: {timeout}
"""


def starter_policy(tree: Tree, settings: ScanSettings) -> str:
    commands: dict[str, list[str]] = {"install": [], "test": []}
    for project in filter(None, (target.project(tree) for target in every_target(tree)[:MAX_PROJECTS])):
        for key, command in zip(commands, project.describe(), strict=True):
            if command:
                commands[key].append(f"(cd {shlex.quote(project.folder)} && {command})" if project.folder else command)
    declared = {key: lines[0] if len(lines) == 1 else lines for key, lines in commands.items() if lines}
    body = _HEADER + yaml.safe_dump(declared, width=1_000) if declared else _NOTHING_FOUND
    return body + _OTHER_KEYS.format(timeout=settings.timeout)
