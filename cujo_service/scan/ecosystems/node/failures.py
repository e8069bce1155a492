"""Says why a step failed, and whether the box is to blame."""

import re
import shlex

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.node.install import LOCK_FILES
from cujo_service.scan.ecosystems.node.manifests.package_json import MANIFEST, Workspace
from cujo_service.scan.ecosystems.node.scripts import HELPERS, helpers
from cujo_service.scan.model.causes import Cause, box_lacks, past_limit
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.repository.fields import strings
from cujo_service.scan.repository.tree import MAX_FILE_BYTES
from cujo_service.text import last_lines, one_line, visible

_FIX = "Name the version that works under `tools` in `.cujo.yml`."
NO_NODE = box_lacks("The box has no Node.", _FIX)
NO_BROWSER = box_lacks(
    "The tests say that they need a browser, which a box does not download.",
    "Declare a `test` in `.cujo.yml` that runs those which need none.",
)
_OUT_OF_RANGE = 3  # from boxed/runtime.cjs
_SHOWN = 15  # lines of a failure
_NOISE = re.compile(
    r"npm (warn|WARN|notice)|npm (error|ERR!)( code \w+)? *$|Progress: |\s*at |\s*$"
    r"|.*(complete log of this run|In most cases,? you|a package version that|server you do not have access)"
    r"|([^|]*\|){4}|={20}|(Statements|Branches|Functions|Lines) +: "  # a coverage report
)
_NPM_PREFIX = re.compile(r"^npm (error|ERR!) (notarget |40\d )?")
# How npm, pnpm and yarn say that a package wants another Node.
_ENGINE = re.compile(r"(?:required: \{ node: '|Required: \{\"node\":\"|Expected version:? \"?)([^'\"\n]{1,100})")
# An install that fails like this fails on any Node.
_BAD_MANIFEST = re.compile(
    r"ETARGET|E40[134]|ERESOLVE|EINTEGRITY|EJSONPARSE|NO_MATCHING_VERSION|FETCH_40[134]|YN0082"
    r"|code (128|ENOTFOUND|EAI_AGAIN|ECONN\w+)\b"
)
# How code that was written for a newer Node fails on an older one.
_TOO_NEW = re.compile(
    r"is not (a function|a constructor|defined)|SyntaxError|bad option|Could not find '|Segmentation fault|: not found"
    r"|ERR_UNKNOWN_|ERR_REQUIRE_ESM|No such built-in|Node(\.js)? (version|v?\d+ or)"
)
_NO_BROWSER = re.compile(r"launch: Executable doesn't exist|No binary for \w+ browser|Could not find Chrom(e|ium) \(")
_OTHER_RUNTIME = re.compile(r"\b(bun|deno): (?:command )?not found")


def explain(report: StepReport) -> str:
    lines = [_NPM_PREFIX.sub("", line) for line in visible(report.output).splitlines() if not _NOISE.match(line)]
    # TAP ends with its totals, far below the tests that failed.
    failed = [line for line in lines[:-_SHOWN] if line.lstrip().startswith("not ok ")][: _SHOWN // 3]
    return last_lines("\n".join([*failed, *lines[len(failed) - _SHOWN :]]), _SHOWN)


class Runtime:
    """The box's Node against what a project asks for. Many work on one that they do not claim, so all are tried."""

    def __init__(self) -> None:
        self._unread: Cause | None = None
        self._unmet: Cause | None = None
        self._unmet_for_dependency: Cause | None = None

    def check(self, runner: Runner, workspace: Workspace) -> None:
        self._unread = _too_large(workspace)
        wanted = strings(workspace.root.fields.get("engines")).get("node", "")
        if major := re.match(r"\s*v?(\d+)", workspace.text(".nvmrc") or workspace.text(".node-version")):
            wanted = wanted or f">={major[1]}"
        if not (wanted := one_line(wanted, 100)):
            return
        command = f'node {HELPERS}/runtime.cjs "$(command -v npm)" {shlex.quote(wanted)}'
        report = runner.run(Phase.INSTALL, "check Node's version", command, files=helpers("runtime.cjs"))
        if report.exit_code == _OUT_OF_RANGE:
            found = one_line(report.output, 20)
            self._unmet = box_lacks(f"The project needs Node {wanted}, and the box has {found}.", _FIX)

    def install_obstacle(self, report: StepReport) -> Cause | None:
        if engine := _ENGINE.search(report.output):
            text = f"A package needs Node {one_line(engine[1])}, which the box lacks."
            self._unmet_for_dependency = box_lacks(text, _FIX)
        if report.ok or _BAD_MANIFEST.search(report.output):
            return None
        return self._unread or _other_runtime(report.output) or self._unmet or self._unmet_for_dependency

    def test_obstacle(self, run: TestRun) -> Cause | None:
        """A failed assertion is the author's on any Node, and so is one failure beside a choosy dependency."""
        failures = "\n".join([run.output, *(case.message for case in (*run.cases, *run.collection_errors))])
        if run.exit_ok or not _TOO_NEW.search(failures):
            return None
        some_passed = any(case.status == "passed" for case in run.cases)
        return _other_runtime(run.output) or self._unmet or (None if some_passed else self._unmet_for_dependency)


def lacks_browser(run: TestRun, report: StepReport) -> bool:
    """A runner's settings can choose a browser, which its command does not show."""
    passed = any(case.status == "passed" for case in run.cases)
    return bool(report.exit_code) and not passed and bool(_NO_BROWSER.search(report.output))


def _too_large(workspace: Workspace) -> Cause | None:
    """A file that was not read, so that the wrong package manager may have been chosen."""
    for path in map(workspace.path, (MANIFEST, *LOCK_FILES)):
        if path in workspace.tree and workspace.tree.entries[path].size > MAX_FILE_BYTES:
            return past_limit(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB, which is Cujo's limit.")
    return None


def _other_runtime(output: str) -> Cause | None:
    other = _OTHER_RUNTIME.search(output)
    return box_lacks(f"The project runs {other[1]}, which the box lacks.", _FIX) if other else None
