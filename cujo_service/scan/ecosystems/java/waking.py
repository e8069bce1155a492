"""Wakes code for the JVM: the repository's own, and that of changed jars."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cujo_service.scan.ecosystems.boxed.wake_worlds import MACOS, NO_CI, PRODUCTION, WINDOWS
from cujo_service.scan.ecosystems.compiled import BoxedProgram
from cujo_service.scan.ecosystems.compiled_waking import NOT_BUILT, CompiledLanguage
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.java.install import RECORDER, VARIABLES
from cujo_service.scan.ecosystems.waking import WakeTarget
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase

LANGUAGE = CompiledLanguage(
    RECORDER,
    worlds=(NO_CI, PRODUCTION, MACOS, WINDOWS),
    variables=VARIABLES,
    inherited=(),
    build=BoxedProgram(__package__, "build"),
)
_OUTLINES = BoxedProgram(__package__, "outlines")
_REQUEST = f"{RECORDER.root}/outlines.json"


@dataclass(frozen=True)
class StartedJar:
    """A changed artifact whose classes were initialised in a box."""

    files: Sequence[str]
    class_path: Sequence[str]


def wake_targets(
    runner: Runner, started: Mapping[Package, StartedJar], others: Mapping[Package, str | None]
) -> list[WakeTarget]:
    """Write an outline of each jar, and of the version to compare it with. Waking takes those for its source."""
    targets, requests = [], []
    for package, other in others.items():
        if not (jar := started.get(package)):
            targets.append(WakeTarget(NOT_BUILT, package.name, version=package.version))
            continue
        folder = RECORDER.probe_folder(package.name, package.version, other)
        group, _, artifact = package.name.partition(":")
        old = f"{group.replace('.', '/')}/{artifact}/{other}/{artifact}-{other}.jar" if other else ""
        requests.append({"folder": folder, "jars": jar.files, "class_path": jar.class_path, "old": old})
        target = WakeTarget(f"{folder}/new", package.name, (".class",), f"{folder}/old", is_source=False)
        targets.append(replace(target, sites=(folder,), version=package.version))
    if requests:
        files = _OUTLINES.files | {_REQUEST: json.dumps(requests)}
        runner.run(Phase.INSTALL, "read the jars", _OUTLINES.command(_REQUEST), files=files)
    return targets
