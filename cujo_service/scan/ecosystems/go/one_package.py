"""A Go module that requires one other."""

import shlex

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.go.install import SET_UP, VARIABLES
from cujo_service.scan.ecosystems.go.manifests import MANIFEST
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject
from cujo_service.scan.model.result import Phase
from cujo_service.text import last_lines, one_line

_WRITTEN = (MANIFEST, "go.sum")


def _locking(runner: Runner, name: str, version: str | None) -> Files:
    """A go.mod lists indirect requirements too, and only `go get` knows them. It runs none of their code."""
    query = f"v{version}" if version and version.partition(".")[0].isdecimal() and "." in version else version
    # Every package of the module if they can all be had, and else the one that was named.
    tries = (shlex.join(["go", "get", f"{name}{below}@{query or 'latest'}"]) for below in ("/...", ""))
    command = f"{SET_UP}; {' || '.join(tries)}"
    report = runner.run(Phase.INSTALL, "go get", command, env=VARIABLES, collect=_WRITTEN)
    files = {path: report.collected.get(f"{CHECKOUT}/{path}", "") for path in _WRITTEN}
    if not report.ok or not all(files.values()):
        raise CujoError(f"Go could not get {name}: {one_line(last_lines(report.output, 2), 500)}")
    return files


ONE_PACKAGE = OnePackageProject(
    example="github.com/google/uuid@v1.6.0",
    name_pattern=r"[a-z0-9][a-z0-9.-]*(/\w[\w.~-]*)*",
    empty={MANIFEST: "module cujo.invalid/try\n\ngo 1.21\n"},
    locking=_locking,
)
