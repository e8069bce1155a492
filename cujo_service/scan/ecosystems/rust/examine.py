"""Examines changed crates: each is built into a program of its own, which runs its build script, and is started."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.compiled import BoxedProgram
from cujo_service.scan.ecosystems.examining import (
    SkipReason,
    dependencies_first,
    import_failure,
    run_import,
    step_failure,
)
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.rust.install import PROBE_VARIABLES, RECORDER, TARGET, first_error
from cujo_service.scan.ecosystems.rust.locks import Lock
from cujo_service.scan.ecosystems.rust.manifests import LOCK, Workspace
from cujo_service.scan.ecosystems.rust.waking import LANGUAGE, BuiltCrate, wake_targets
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.fields import strings

_ROOT = f"{RECORDER.root}/probes"
_ORDERS, _ANSWERS, _TRIED = (f"{_ROOT}/{name}" for name in ("orders", "answers", "tried"))
_PROBES = BoxedProgram(__package__, "probes")
_PROGRAM = f"{TARGET}/debug/ci-probe"
# The option is unstable. A Cargo that lacks it fails, and the crate then has no precedent.
_LOCK_AS_OF = (
    '{ [ -z "$CI_PUBLISHED_BEFORE" ] || '
    'RUSTC_BOOTSTRAP=1 cargo generate-lockfile --quiet -Zunstable-options --publish-time "$CI_PUBLISHED_BEFORE"; }'
)
_PUBLISHED = re.compile(r"(registry|sparse)\+\S+ [0-9a-f]{64}")
_NOT_BUILT = {
    "elsewhere": SkipReason("no build for Linux takes it", other_platform=True),
    "unused": SkipReason("it is in the lock file, but no feature of the project turns it on", other_platform=True),
}
_UNANSWERED = SkipReason("Cargo did not say whether a build takes it")


class RustResolution(Resolution):
    def __init__(self, runner: Runner, workspace: Workspace) -> None:
        self._runner, self._workspace = runner, workspace
        self._problem = ""
        self._built: dict[Package, BuiltCrate] = {}
        self._lock = Lock(workspace, self._resolved() if workspace.root.path in workspace.tree else "")
        self.packages = self._lock.packages() if not self._problem else self._as_declared()

    def _resolved(self) -> str:
        """The lock file, brought up to date with the manifests and no further."""
        copy = f"{_ROOT}/{LOCK}"
        command = (
            f"mkdir -p {_ROOT} && {_LOCK_AS_OF} && cargo update --quiet --workspace && cat {LOCK} > {copy} || true"
        )
        report = self._runner.run(
            Phase.INSTALL, "cargo update", command, cwd=self._workspace.folder, env=PROBE_VARIABLES, collect=[copy]
        )
        if copy not in report.collected:
            self._problem = step_failure("resolving it", report, first_error(report.output))
        return report.collected.get(copy, "")

    def _as_declared(self) -> list[Package]:
        declared = (each for manifest in self._workspace.manifests.values() for each in manifest.declared)
        return list({each.name: Package(each.name, None, path=each.path, line=each.line) for each in declared}.values())

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        if self._problem:
            return [Examined(package, self._problem) for package in packages]
        wanted = {(package.name, package.version or ""): package for package in packages}
        probes = {key: RECORDER.probe_folder(self._workspace.folder, key) for key in wanted}
        orders = {"folders": {" ".join(key): probe for key, probe in probes.items()}, "patches": self._patches()}
        report = self._runner.run(
            Phase.INSTALL,
            "cargo metadata",
            _PROBES.command(_ORDERS, _ANSWERS),
            cwd=self._workspace.folder,
            env=PROBE_VARIABLES,
            files=_PROBES.files | {_ORDERS: json.dumps(orders)},
            collect=[_ANSWERS],
        )
        try:
            answers = TypeAdapter(dict[str, str]).validate_json(report.collected.get(_ANSWERS, ""))
        except ValidationError:
            return [
                Examined(each, step_failure("fetching it", report, first_error(report.output))) for each in packages
            ]
        skip_reasons = {}
        for key in filter(wanted.__contains__, dependencies_first(wanted, self._lock.needs)):
            if (answer := answers.get(" ".join(key), "")).startswith("/"):
                skip_reasons[key] = self._build_and_start(key[0], probes[key])
                if not skip_reasons[key].reason:
                    self._built[wanted[key]] = BuiltCrate(probes[key], answer)
            else:
                skip_reasons[key] = _NOT_BUILT.get(answer, _UNANSWERED)
        return [Examined(package, *skip_reasons[package.name, package.version or ""]) for package in packages]

    def is_published(self, package: Package) -> bool:
        return bool(_PUBLISHED.fullmatch(package.source)) and not self._workspace.vendor_folders

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        driver, targets = LANGUAGE.driver(), wake_targets(self._runner, self._workspace.folder, self._built, others)
        return replace(driver, env={**driver.env, **PROBE_VARIABLES}), targets

    def _build_and_start(self, name: str, probe: str) -> SkipReason:
        """From the project's folder, so that its Cargo settings hold."""
        folder, command = self._workspace.folder, f"cargo build --quiet --manifest-path {probe}/Cargo.toml"
        built = self._runner.run(
            Phase.INSTALL, f"build {name}", command, cwd=folder, env=PROBE_VARIABLES, packages=[name]
        )
        if not built.ok:
            return SkipReason(step_failure("its build", built, first_error(built.output)))
        before = f"[ -x {_PROGRAM} ] && date > {_TRIED}"
        return SkipReason(
            import_failure(run_import(self._runner, name, [_PROGRAM], _TRIED, before=before, cwd=folder), _TRIED)
        )

    def _patches(self) -> str:
        """The workspace's `[patch]` tables, for a manifest in another folder."""
        lines = []
        for source, key, written in self._workspace.patches():
            fields = strings(written)
            if "path" in fields:
                fields["path"] = posixpath.join(CHECKOUT, self._workspace.folder, fields["path"])
            lines.append(f"[patch.{json.dumps(source)}.{json.dumps(key)}]")
            lines += [f"{json.dumps(name)} = {json.dumps(value)}" for name, value in fields.items()]
        return "".join(f"{line}\n" for line in lines)
