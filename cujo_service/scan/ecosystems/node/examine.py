"""Installs packages, runs their install scripts and imports them, one package to a step."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, FiniteFloat, ValidationError

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.batches import Import, left_to_examine
from cujo_service.scan.ecosystems.examining import (
    PATIENCE_SECONDS,
    SkipReason,
    dependencies_first,
    import_failure,
    run_import,
    step_failure,
)
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.node.dependencies.resolver import scoped_registries
from cujo_service.scan.ecosystems.node.failures import explain
from cujo_service.scan.ecosystems.node.locks.graph import Pin
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.ecosystems.node.manifests.patches import Patches
from cujo_service.scan.ecosystems.node.scripts import ANY_SOURCE, FETCHER, FROM_SOURCE, HELPERS, helpers
from cujo_service.scan.ecosystems.node.waking import PACKAGE_ENDINGS
from cujo_service.scan.ecosystems.refusals import missed_download, refusals
from cujo_service.scan.ecosystems.waking import WakeTarget
from cujo_service.scan.model.result import Phase
from cujo_service.text import one_line

_PLAN, _FETCHED, _TRIED = f"{HELPERS}/plan.json", f"{HELPERS}/fetched.json", f"{HELPERS}/tried"
_FETCH = f'node {FETCHER} "$(command -v npm)" {_PLAN} {_FETCHED}'
_APART = "node_modules/.other"
_VERSION = re.compile(r"[\w.+-]{1,100}")
_ALTERED = 97
# The flags outrank any .npmrc. `--ignore-scripts` leaves out only the script's own pre and post companions.
_NPM_FLAGS = '--ignore-scripts --script-shell=/bin/sh --node-options="$NODE_OPTIONS" --no-workspaces --force --quiet'


class _Unpacked(BaseModel):
    error: str = ""
    other_platform: bool = False
    folder: str = ""
    scripts: list[Literal["node-gyp", "preinstall", "install", "postinstall", "prepare"]] = []
    conditional: bool = False  # `import` may load another file than `require`
    commands: list[str] = []
    at: FiniteFloat = 0


class _Fetched(BaseModel):
    finished: FiniteFloat
    packages: dict[str, _Unpacked]


class Examiner:
    def __init__(self, runner: Runner, workspace: Workspace, pins: Sequence[Pin]) -> None:
        self._runner = runner
        self._patches = Patches(workspace)
        self._workspace = workspace
        self._cwd = workspace.folder or "."
        self._keys = {pin: f"v{number}" for number, pin in enumerate(pins)}
        self._unpacked: dict[str, _Unpacked] = {}

    def examine(self, pins: Sequence[Pin]) -> dict[Pin, SkipReason]:
        self._fetch(pins)
        wanted = set(pins)
        order = [pin for pin in dependencies_first(pins, lambda pin: pin.edges.values()) if pin in wanted]
        verdicts = {pin: verdict for pin in order if (verdict := _not_unpacked(self._unpacked[self._keys[pin]]))}
        unpacked = [pin for pin in order if pin not in verdicts]
        for pin in left_to_examine(self._runner, unpacked, self._import_alone, self._cwd):
            verdicts[pin] = self._examine(pin)
        return dict.fromkeys(order, SkipReason()) | verdicts

    def sleepers(self, others: Mapping[Pin, str | None]) -> list[WakeTarget]:
        """Other versions and other platforms' packages are unpacked apart, where they can find the rest."""
        here = {pin: self._unpacked.get(self._keys[pin], _Unpacked()) for pin in others}
        nodes = {pin: node for pin in others if (node := self._other(pin, here[pin], others[pin]))}
        keyed = {self._keys[pin]: node for pin, node in nodes.items()}
        apart = f"mkdir -p {_APART} && cd {_APART} && {_FETCH}; true"
        there = self._download("download other versions", apart, keyed, list(keyed))[1] if keyed else {}
        modules = posixpath.normpath(posixpath.join(CHECKOUT, self._cwd, "node_modules"))
        subjects = []
        for pin, unpacked in here.items():
            other = there.get(self._keys[pin], _Unpacked())
            own, old, world = (other, "", _world_of(pin)) if unpacked.other_platform else (unpacked, other.folder, "")
            scripts = tuple(each for each in own.scripts if each not in ("node-gyp", "prepare"))
            if own.folder:
                subjects.append(
                    WakeTarget(
                        own.folder,
                        pin.name,
                        PACKAGE_ENDINGS,
                        old,
                        None,
                        (f"{modules}/.bin",),
                        tuple(own.commands),
                        scripts,
                        world,
                        pin.version or None,
                    )
                )
        return subjects

    def _other(self, pin: Pin, unpacked: _Unpacked, version: str | None) -> dict[str, object] | None:
        alone = self._describe(pin) | {"edges": {}, "inside": None, "anywhere": True}
        if unpacked.other_platform:
            return alone if _world_of(pin) and not pin.inside else None
        from_registry = unpacked.folder and not pin.inside and (not pin.url or pin.registry_file)
        if from_registry and version and version != pin.version and _VERSION.fullmatch(version):
            return alone | {"version": version, "url": "", "integrity": ""}
        return None

    def _fetch(self, pins: Sequence[Pin]) -> None:
        wanted = [self._keys[pin] for pin in pins]
        nodes = {key: self._describe(pin) for pin, key in self._keys.items()}
        name = f"download {pins[0].name}" if len(pins) == 1 else "download packages"
        report, unpacked = self._download(name, _FETCH, nodes, wanted, [pin.name for pin in pins])
        self._unpacked |= dict.fromkeys(wanted, _Unpacked(error=_failure("the download", report))) | unpacked

    def _download(
        self, name: str, command: str, nodes: Mapping[str, object], wanted: Sequence[str], packages: Sequence[str] = ()
    ) -> tuple[StepReport, dict[str, _Unpacked]]:
        plan = {"checkout": CHECKOUT, "nodes": nodes, "wanted": wanted, "scopes": scoped_registries(self._workspace)}
        report = self._runner.run(
            Phase.INSTALL,
            name,
            command,
            cwd=self._cwd,
            env=ANY_SOURCE,
            files=helpers("fetch.cjs") | {_PLAN: json.dumps(plan)},
            collect=[_FETCHED],
            packages=packages,
        )
        try:
            fetched = _Fetched.model_validate_json(report.collected.get(_FETCHED, ""))
        except ValidationError:
            return report, {}
        return report, {key: row.model_copy(update={"at": fetched.finished}) for key, row in fetched.packages.items()}

    def _describe(self, pin: Pin) -> dict[str, object]:
        fields = ("name", "version", "url", "integrity", "registry_file", "platform", "problem")
        edges = {alias: self._keys[child] for alias, child in pin.edges.items()}
        inside = self._keys[pin.inside] if pin.inside else None
        return {name: getattr(pin, name) for name in fields} | {"edges": edges, "inside": inside}

    def _examine(self, pin: Pin) -> SkipReason:
        return self._try(pin) or self._try_afresh(pin) or SkipReason("its files were altered before it could run")

    def _try_afresh(self, pin: Pin) -> SkipReason | None:
        self._fetch([pin])
        return self._try(pin)

    def _try(self, pin: Pin) -> SkipReason | None:
        """None if the package is no longer as it was unpacked."""
        unpacked = self._unpacked[self._keys[pin]]
        if verdict := _not_unpacked(unpacked):
            return verdict
        reason, guard = "", _unless_altered(unpacked)
        for patch in self._patches.on(pin):
            command = guard + patch.command(unpacked.folder)
            report = self._runner.run(Phase.INSTALL, f"apply {patch.path}", command, cwd=self._cwd, packages=[pin.name])
            if guard and report.exit_code == _ALTERED:
                return None
            guard = ""
            if not report.ok:
                reason = reason or _failure(f"applying {patch.path}", report)
        for script in unpacked.scripts:
            report = self._script(pin, script, guard + _script_command(script, unpacked))
            if guard and report.exit_code == _ALTERED:
                return None
            guard = ""
            # A script has had its chance if the box refused it a download, or if its package is optional.
            if report.exit_code and (refused := refusals(report, self._runner.registries)):
                self._runner.skip(missed_download(pin.name, refused))
            elif not report.ok and not (pin.optional and report.exit_code):
                reason = reason or _failure(f"its {script} script", report)
        report = self._import(pin, unpacked, guard)
        if report.exit_code == _ALTERED:
            return None
        return SkipReason(reason or import_failure(report, _TRIED))

    def _script(self, pin: Pin, script: str, command: str) -> StepReport:
        name, files = f"{pin.name} {script}", helpers("from-source.cjs")
        return self._runner.run(
            Phase.INSTALL, name, command, cwd=self._cwd, env=FROM_SOURCE, files=files, packages=[pin.name]
        )

    def _import(self, pin: Pin, unpacked: _Unpacked, guard: str) -> StepReport:
        drivers, files = _import_drivers(unpacked, _TRIED), helpers("import.cjs")
        return run_import(self._runner, pin.name, drivers, _TRIED, before=guard, cwd=self._cwd, files=files)

    def _import_alone(self, pin: Pin) -> Import | None:
        """None if the package has more to run."""
        unpacked, tried = self._unpacked[self._keys[pin]], f"{_TRIED}-{self._keys[pin]}"
        if unpacked.scripts or self._patches.on(pin):
            return None
        drivers = _import_drivers(unpacked, tried)
        return Import(pin.name, unpacked.folder, drivers, tried, _unless_altered(unpacked), helpers("import.cjs"))


def _not_unpacked(unpacked: _Unpacked) -> SkipReason | None:
    if unpacked.other_platform:
        return SkipReason("it is for another platform", other_platform=True)
    return SkipReason(one_line(unpacked.error)) if unpacked.error else None


def _import_drivers(unpacked: _Unpacked, tried: str) -> list[str]:
    """A process for each way, since the first may exit."""
    ways = ("require", "import") if unpacked.conditional else ("require",)
    arguments = f"{shlex.quote(unpacked.folder)} {tried} {PATIENCE_SECONDS}"
    return [f"node {HELPERS}/import.cjs {way} {arguments}" for way in ways]


def _world_of(pin: Pin) -> str:
    """Empty for a package that is for neither, such as a binary for Linux on another processor."""
    systems = pin.platform.get("os", ["darwin"] if not pin.platform else [])
    return "macOS" if {"darwin", "!linux"} & set(systems) else "Windows" if "win32" in systems else ""


def _script_command(script: str, unpacked: _Unpacked) -> str:
    """Started from the project's folder, which scripts know as INIT_CWD."""
    folder = shlex.quote(unpacked.folder)
    if script == "node-gyp":
        return f"npm exec {_NPM_FLAGS} --call {shlex.quote(f'cd {folder} && node-gyp rebuild')}"
    return f"npm run {script} --prefix {folder} {_NPM_FLAGS}"


def _unless_altered(unpacked: _Unpacked) -> str:
    """A package that ran earlier may have emptied this one. No process can set a file's change time back."""
    folder = shlex.quote(unpacked.folder)
    newer = f"find {folder} -name node_modules -prune -o -newerct @{unpacked.at + 0.001:.3f} -print -quit"
    return f'[ -f {folder}/package.json ] && [ -z "$({newer})" ] || exit {_ALTERED}\n'


def _failure(what: str, report: StepReport) -> str:
    return step_failure(what, report, explain(report))
