"""Installs a project with what its tests need: by uv and, where uv cannot read something, by pip."""

import re
import shlex
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.manifests.declared import Group, PipRequirement, declare, in_box
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import requirement
from cujo_service.scan.ecosystems.python.scripts import HOOKS
from cujo_service.scan.ecosystems.python.tests.requirements import Selection
from cujo_service.scan.model.causes import past_limit
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.text import last_lines

# pip would fail in the same way, more slowly.
_FINAL = re.compile(r"No solution found|Hash mismatch|Git operation failed|Failed to (fetch|download)|not found at")
_VERSION = re.compile(r"^Version: ([\w.+!]{1,100})", re.MULTILINE)
_BAD_METADATA = re.compile(r"invalid (package format|metadata)|inconsistent metadata|could not be parsed")


class Installer:
    def __init__(
        self, manifests: Manifests, selection: Selection, tools: tuple[str, ...], home: str, builds: bool = True
    ) -> None:
        """Without `builds`, a package is not installed itself, and is imported from the checkout."""
        self._manifests = manifests
        self._builds = builds and manifests.is_package
        self.own_build_failed = False
        self._stem = f"{home}/requirements"
        self._venv = f"{home}/venv"
        wanted = selection.group.requirements
        if self._builds:
            # Its build knows these better than a reading of its manifests does.
            groups = (group for group in manifests.named.values() if group.kind in ("runtime", "extra"))
            built = {each for group in groups for each in group.requirements if not each.problem}
            wanted = [each for each in wanted if each not in built]
        present = {manifests.name, *(each.name for each in wanted)}
        missing = [declare(name, "", None) for name in tools if name not in present]
        self._group = replace(selection.group, requirements=[*self._itself(selection.extras), *wanted, *missing])

    def _itself(self, extras: list[str]) -> list[PipRequirement]:
        if not self._builds:
            return []
        # An editable Meson build needs its build tools again at each import.
        editable = self._manifests.pyproject.table("build-system").get("build-backend") != "mesonpy"
        text = f".[{','.join(extras)}]" if extras else "."
        return [requirement(text, self._manifests.folder, self._manifests.pyproject.path, None, editable)]

    def describe(self) -> str:
        root = f"file://{in_box(self._manifests.folder)}"
        words = [word for option in self._group.options for word in option.split(" ", 1) if word]
        for each in self._group.requirements:
            if each.path not in self._manifests.requirement_files:
                words += ["-e", each.text] if each.editable else [each.text]
        used = dict.fromkeys(each.path for each in self._group.requirements)
        for path in filter(self._manifests.requirement_files.__contains__, used):
            words += ["-r", path.removeprefix(self._manifests.path(""))]
        words = [word.replace(root, ".") for word in words]
        return shlex.join(["uv", "pip", "install", *words]) if words else "true"

    def run(self, runner: Runner) -> Readiness:
        if unread := [line for line in (*self._group.requirements, *self._group.constraints) if line.problem]:
            return _unreadable(unread)
        files, arguments = uv.inputs(self._manifests, self._group, self._stem)
        commands = [uv.create_venv(self._manifests, self._venv), uv.extend_path(self._venv, *self._roots(), HOOKS)]
        source = f"{self._stem}.in"
        if self._group.requirements and (locked := uv.locked_versions(self._manifests)):
            files[source := f"{self._stem}.txt"] = locked
            emit = "--emit-index-url --emit-find-links --emit-build-options"
            commands.append(f"uv pip compile --quiet {emit} {self._stem}.in -o {source}{arguments}")
        if self._group.requirements:
            commands.append(f"uv pip install -r {source}{arguments}")
        if self._may_be_package():
            commands.append("{ uv pip install --quiet --no-deps -e . > /dev/null 2>&1 || true; }")
        report = self._step(runner, "uv pip install" if self._group.requirements else "uv venv", commands, files)
        own_build = rf"Failed to build `(\S+ @\s+)?file://{re.escape(in_box(self._manifests.folder))}/?`"
        self.own_build_failed = self._builds and not report.ok and bool(re.search(own_build, report.output))
        if not report.ok and self._pip_may_do_better(report):
            report = self._with_pip(runner)
        return outcome(report)

    def add(self, runner: Runner, group: Group) -> None:
        """If this fails, the tests show it."""
        files, arguments = uv.inputs(self._manifests, group, self._stem)
        self._step(runner, "uv pip install", [f"uv pip install -r {self._stem}.in{arguments}"], files)

    def _may_be_package(self) -> bool:
        """A `[project]` with no build system. pip would build it, and its tests may want its scripts or metadata."""
        manifests = self._manifests
        return bool(manifests.name) and not (manifests.is_package or manifests.is_application or manifests.locked)

    def _roots(self) -> list[str]:
        """A project that is not built is imported from where it lies."""
        if self._builds:
            return []
        source = self._manifests.path("src/")
        has_source = any(path.startswith(source) for path in self._manifests.own_files)
        root = in_box(self._manifests.folder)
        return [root, in_box(source)] if has_source else [root]

    def _pip_may_do_better(self, report: StepReport) -> bool:
        if report.exit_code is None or report.exhausted or uv.obstacle(report.output):
            return False
        return bool(_BAD_METADATA.search(report.output)) or not _FINAL.search(report.output)

    def _with_pip(self, runner: Runner) -> StepReport:
        """Not editable, which old build backends cannot do. pip wants a hash on every line or on none."""
        plain = [replace(each, editable=False, hashes=()) for each in self._group.requirements]
        constraints = [replace(each, hashes=()) for each in self._group.constraints]
        files = {
            f"{self._stem}.in": uv.as_file(plain, self._group.options),
            f"{self._stem}.pins": uv.as_file(constraints),
        }
        commands = [
            "uv pip install --quiet pip",
            f"{self._venv}/bin/pip install -r {self._stem}.in -c {self._stem}.pins",
        ]
        return self._step(runner, "pip install", commands, files)

    def _released_version(self) -> dict[str, str]:
        """A source release that was put into git has no tags, so setuptools-scm would call it 0.1. Test tools that
        need the project itself would then be resolved to ancient versions."""
        version = _VERSION.search(self._manifests.tree.text(self._manifests.path("PKG-INFO")) or "")
        name = re.sub(r"[^A-Z0-9]", "_", self._manifests.name.upper())
        return {f"SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{name}": version[1]} if version else {}

    def _step(self, runner: Runner, name: str, commands: list[str], files: dict[str, str]) -> StepReport:
        env = uv.UV_ENV | {"VIRTUAL_ENV": self._venv} | self._released_version()
        return runner.run(Phase.INSTALL, name, " && ".join(commands), cwd=self._manifests.folder, env=env, files=files)


def _unreadable(lines: list[PipRequirement]) -> Readiness:
    """The failure for lines that could not be read. It is the author's only if one of them is really wrong."""
    if mistakes := [line.problem for line in lines if not line.is_past_limit]:
        return Readiness(False, "\n".join(mistakes[:5]))
    return Readiness(False, lines[0].problem, past_limit(f"{lines[0].problem}."))


def outcome(report: StepReport) -> Readiness:
    return Readiness(True) if report.ok else Readiness(False, last_lines(report.output), uv.obstacle(report.output))
