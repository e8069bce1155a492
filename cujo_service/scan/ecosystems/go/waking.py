"""Wakes Go code: the repository's own, and that of changed modules."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.boxed.wake_worlds import LATER, MACOS, NO_CI, PRODUCTION, WINDOWS
from cujo_service.scan.ecosystems.compiled_waking import NOT_BUILT, CompiledLanguage
from cujo_service.scan.ecosystems.go.install import RECORDER, VARIABLES, probe_variables
from cujo_service.scan.ecosystems.go.manifests import Module
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.waking import WakeTarget, downloads
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase

LANGUAGE = CompiledLanguage(
    RECORDER,
    worlds=(NO_CI, PRODUCTION, LATER, MACOS, WINDOWS),
    variables=VARIABLES | {"GOPROXY": "off"},
    inherited=("GOWORK",),
)


@dataclass(frozen=True)
class BuiltModule:
    """A changed module that was built in a box."""

    required_by: Module
    probe: str  # a folder of its own in the box
    root: str  # of its code
    linked: list[str]  # the import paths of its packages that the project's builds take


def wake_targets(
    runner: Runner, built: Mapping[Package, BuiltModule], others: Mapping[Package, str | None]
) -> tuple[list[WakeTarget], dict[str, str]]:
    """Download the versions to compare with. Returns the targets, and the files that the driver needs for them."""
    targets, files, wanted = [], {}, []
    for package, other in others.items():
        if not (module := built.get(package)):
            targets.append(WakeTarget(NOT_BUILT, package.name, version=package.version))
            continue
        old, settings = f"{module.probe}/old", f"{module.probe}/settings"
        variables = {name: value for name, value in probe_variables(module.required_by).items() if name != "PATH"}
        files[settings] = json.dumps({"module": package.name, "variables": variables, "linked": module.linked})
        sites = (f"{CHECKOUT}/{module.required_by.folder}", settings)
        targets.append(WakeTarget(module.root, package.name, (".go",), old, sites=sites, version=package.version))
        if other and other != package.version and not module.required_by.replacement_of(package.name, package.version):
            wanted.append(_download(f"{package.name}@{other}", old))
    if wanted:
        command, listing = downloads(wanted)
        # Its text is only compared, so no sum is needed. Outside the checkout, no go.sum gains one.
        variables = VARIABLES | {"GOSUMDB": "off", "GOFLAGS": ""}
        runner.run(Phase.INSTALL, "download other versions", f"cd /tmp; {command}", env=variables, files=listing)
    return targets, files


def _download(release: str, link: str) -> str:
    folder = f"""go mod download -json -- {shlex.quote(release)} | sed -nE 's/^\\t"Dir": "(.*)",$/\\1/p'"""
    return f'ln -sT "$({folder})" {link}'
