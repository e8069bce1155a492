"""A whole ecosystem in one file. `toy.list` names shell scripts as `NAME VERSION`, and each `*.test.toy` is a test."""

import posixpath
import re
import shlex

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects
from cujo_service.scan.ecosystems.interface import Resolution, Shell
from cujo_service.scan.model import testing
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.traits import Traits

MANIFEST = "toy.list"
INSTALLED = f"{SCRATCH}/toy"


def declared(tree, folder):
    path = posixpath.join(folder, MANIFEST)
    rows = enumerate((line.split() for line in (tree.text(path) or "").split("\n")), start=1)
    return [Package(*words, path=path, line=number) for number, words in rows if len(words) == 2]


def fetch(package):
    target = shlex.quote(f"{INSTALLED}/{package.name}/main.toy")
    archive = shlex.quote(f"{package.name}-{package.version}.toy")
    return f'curl -fsS --create-dirs -o {target} "$TOY_REGISTRY"{archive}'


class ToyProject:
    def __init__(self, tree, folder):
        self.folder = folder
        self._packages = declared(tree, folder)
        self._tests = [path for path in tree.below(folder) if path.endswith(".test.toy")]

    def describe(self):
        return "toy install", "toy test" if self._tests else None

    def prepare(self, _runner):
        return testing.Readiness(True)

    def install(self, runner):
        report = runner.run(Phase.INSTALL, "toy install", " && ".join(["true", *map(fetch, self._packages)]))
        return testing.Readiness(report.ok, report.output)

    def shell(self, only=()):
        return Shell()

    def test(self, runner, only=()):
        if not self._tests:
            return None
        command = f'for t in {shlex.join(self._tests)}; do sh "$t" && echo "passed $t" || echo "failed $t"; done'
        report = runner.run(Phase.TEST, "toy test", command, cwd=self.folder)
        rows = re.findall(r"(?m)^(passed|failed) (.+)", report.output)
        cases = tuple(testing.TestCase(path, status) for status, path in rows)
        is_clean = report.ok and all(case.status == "passed" for case in cases)
        return testing.TestRun(exit_ok=is_clean, complete=len(cases) == len(self._tests), cases=cases)


class ToyResolution(Resolution):
    def __init__(self, runner, tree, folder):
        self._runner = runner
        self.packages = declared(tree, folder)

    def examine(self, packages):
        return [Examined(package, "" if self._load(package) else "it could not be fetched") for package in packages]

    def _load(self, package):
        command = f"{fetch(package)} && echo fetched && sh {shlex.quote(f'{INSTALLED}/{package.name}/main.toy')}"
        report = self._runner.run(Phase.IMPORT, f"load {package.name}", command, packages=[package.name])
        return "fetched" in report.output


def package_at(path):
    return path.removeprefix(f"{INSTALLED}/").partition("/")[0] if path.startswith(f"{INSTALLED}/") else None


def find_project(tree, folder, *_):
    return ToyProject(tree, folder) if posixpath.join(folder, MANIFEST) in tree else None


def changed_folders(_base, head, changed):
    return [posixpath.dirname(path) for path in changed if posixpath.basename(path) == MANIFEST and path in head]


TOY = Ecosystem(
    name="toy",
    title="Toy",
    sources=(".toy",),
    manifests=r"(^|/)toy\.list$",
    loader_variables=("TOY_",),
    traits=Traits(package_at=package_at, installers=("toy",)),
    projects=Projects(find_project),
    dependencies=Dependencies(changed_folders, ToyResolution),
)
