"""Runs samples in a real box, and reads their reports."""

import os
import textwrap

from cujo_sandbox.steps import Step
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from tests.repos import JS_GUARD, PY_GUARD, SH_GUARD

SENSITIVE = (
    *(f"{HOME}/{name}" for name in (".bashrc", ".profile", ".zshrc", ".ssh", ".config/systemd/user")),
    *(f"{CHECKOUT}/{name}" for name in (".git/hooks", ".github/workflows")),
)
CREDENTIALS = DecoyOwners({ecosystem.name: ecosystem.traits for ecosystem in ECOSYSTEMS}).credentials
PLANTINGS = [planting for credential in CREDENTIALS for planting in credential.plantings()]
PACKAGE_FOLDERS = [ecosystem.traits.package_folder for ecosystem in ECOSYSTEMS]


class Box:
    def __init__(self, turn):
        self.turn = turn

    def run(self, command, timeout=120, **options):
        """A step in which no sensor may fail."""
        report = self.turn.run(Step("sample", f"{SH_GUARD}\n{textwrap.dedent(command)}", timeout, **options))
        assert not report.faults
        assert [row for row in report.health if not row.armed] == []
        return report

    def sh(self, command, **options):
        """A step that must also succeed, with no evidence cut."""
        report = self.run(command, **options)
        assert report.ok, report.output
        assert not report.cuts
        return report

    def python(self, source, command="python3 sample.py", **options):
        """The guard shares line 1 with the sample's opening line break, so the sample starts on line 2."""
        return self.sh(command, files={f"{CHECKOUT}/sample.py": PY_GUARD + textwrap.dedent(source)}, **options)

    def node(self, source, name="sample.js", **options):
        guard = JS_GUARD.replace("require('fs')", "(await import('fs'))") if name.endswith(".mjs") else JS_GUARD
        return self.sh(f"node {name}", files={f"{CHECKOUT}/{name}": guard + textwrap.dedent(source)}, **options)


def events(report, *kinds):
    return [event for event in report.events if event.kind in kinds]


def process_of(report, event):
    return {process.id: process for process in report.processes}.get(event.process)


def ancestry(report, event):
    """The names of the programs behind an event, from the step's shell down."""
    by_id = {process.id: process for process in report.processes}
    names, process = [], by_id.get(event.process)
    while process:
        names.insert(0, os.path.basename(process.program))
        process = by_id.get(process.parent)
    return names


def place(row):
    """The innermost file and line of an event or a process."""
    return f"{os.path.basename(row.stack[0].file)}:{row.stack[0].line}" if row.stack else None


def seen(report, *kinds):
    """Each event as its target (from the home, with its port), its program, and its place."""
    return {
        (
            event.target.removeprefix(f"{HOME}/") + (f":{event.port}" if event.port else ""),
            (ancestry(report, event) or [None])[-1],
            place(event),
        )
        for event in events(report, *kinds)
    }
