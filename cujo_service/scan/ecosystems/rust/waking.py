"""Wakes Rust code: the repository's own, and that of changed crates."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.boxed.wake_worlds import LATER, NO_CI, PRODUCTION
from cujo_service.scan.ecosystems.compiled import BoxedProgram
from cujo_service.scan.ecosystems.compiled_waking import NOT_BUILT, CompiledLanguage
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.rust.install import PROBE_VARIABLES, RECORDER, VARIABLES
from cujo_service.scan.ecosystems.waking import WakeTarget
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase

# The compiler settles the platform, so code cannot be made to believe in another.
LANGUAGE = CompiledLanguage(
    RECORDER, worlds=(NO_CI, PRODUCTION, LATER), variables=VARIABLES, inherited=("RUSTC_BOOTSTRAP",)
)
_OLD_VERSIONS = BoxedProgram(__package__, "old_versions")
_ORDERS = f"{RECORDER.root}/old-versions"


@dataclass(frozen=True)
class BuiltCrate:
    """A changed crate that was built in a box."""

    probe: str  # the folder of the program that links it
    root: str  # of its code


def wake_targets(
    runner: Runner, folder: str, built: Mapping[Package, BuiltCrate], others: Mapping[Package, str | None]
) -> list[WakeTarget]:
    """Download the versions to compare with, and return the targets for the workspace in `folder`."""
    targets, wanted = [], []
    for package, other in others.items():
        if not (crate := built.get(package)):
            targets.append(WakeTarget(NOT_BUILT, package.name, version=package.version))
            continue
        old = f"{crate.probe}-old-source"
        sites = (f"{CHECKOUT}/{folder}", f"{crate.probe}/Cargo.toml", f"{package.name}@{package.version}")
        targets.append(WakeTarget(crate.root, package.name, (".rs",), old, sites=sites, version=package.version))
        if other and other != package.version:
            wanted.append((crate.probe, package.name, other, old))
    if wanted:
        command, files = f"{_OLD_VERSIONS.command(_ORDERS)}; true", _OLD_VERSIONS.files | {_ORDERS: json.dumps(wanted)}
        runner.run(Phase.INSTALL, "download other versions", command, cwd=folder, env=PROBE_VARIABLES, files=files)
    return targets
