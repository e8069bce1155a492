"""Reads the reports that Surefire, Failsafe and Gradle write for any test framework, and the compilers' errors."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.java.builds import Build
from cujo_service.scan.ecosystems.junit import MESSAGE_LINES, parse_junit, status_of
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.text import excerpt, last_lines

# Only what the step itself wrote is collected, so no earlier or committed report can stand in for a run.
REPORTS = tuple(f"{CHECKOUT}/**/{folder}/TEST-*.xml" for folder in ("*-reports", "test-results/*"))
_REPORT = re.compile(r"(?P<module>.*?/)(target/|build/)?(\w+-reports|test-results/[^/]+)/TEST-[^/]+\.xml")
# As Maven's compiler plug-in, javac and kotlinc print them.
_COMPILER_ERROR = re.compile(
    rf"(?m)^(?:\[ERROR\] |e: |\s*(?=\S+ error: ))(?:file://)?{CHECKOUT}/(?P<path>[^\s:]+\.(?:java|kt)):"
    r" ?[\[(]?(?P<line>\d{1,7})[\d,:\])]*(?: \d+\):)? (?:error: )?(?P<message>.*(?:\n(?:\[ERROR\])? +\S.*){0,4})"
)
_FAILURE = re.compile(r"(?m)^(\[ERROR\] (Failed to execute|Some problems|The build could)|\* What went wrong:)")
_CRASH = "The forked VM terminated"  # an older Surefire that is told to ignore failures ignores this too


class _SourceFiles:
    """Finds the file of a test's class."""

    def __init__(self, build: Build) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in build.sources:
            self._by_name[posixpath.splitext(posixpath.basename(path))[0]].append(path)

    def file_of(self, module: str, class_name: str) -> str | None:
        """Return its path in the build's folder. `module` is empty, or ends in a slash."""
        outer = class_name.partition("$")[0].replace(".", "/")
        namesakes = [path for path in self._by_name.get(posixpath.basename(outer), ()) if path.startswith(module)]
        return min(namesakes, key=lambda path: (f"/{outer}." not in f"/{path}", len(path)), default=None)


def read_results(report: StepReport, build: Build) -> TestRun | None:
    """Return None if the step neither ran a test of this build nor failed to compile one of its files."""
    top, sources = posixpath.join(CHECKOUT, build.folder, ""), _SourceFiles(build)
    cases: list[TestCase] = []
    for path, text in sorted(report.collected.items()):
        place = _REPORT.fullmatch(path) if path.startswith(top) else None
        if place and (suite := parse_junit(text)) is not None:
            cases += _cases(suite, place["module"].removeprefix(top), sources, build)
    errors = () if report.ok else tuple(_compiler_errors(report.output, build))
    if not cases and not errors:
        return None
    has_failed = _CRASH in report.output or any(case.status == "failed" for case in cases)
    return TestRun(
        exit_ok=report.ok and not has_failed,
        complete=report.exit_code is not None,
        cases=tuple(cases),
        collection_errors=errors,
        output=build_error(report.output),
        stops_early=not report.ok,  # the modules that need a broken one are not built
    )


def build_error(output: str) -> str:
    """Return the lines that say why a build failed. Both tools print much advice after them."""
    found = _COMPILER_ERROR.search(output) or _FAILURE.search(output)
    if not found:
        return last_lines(output)
    told = re.split(r"\* Try:|\[ERROR\] (?:-> \[Help|To see the full)", output[found.start() :])[0]
    return last_lines("\n".join(told.strip().split("\n")[:12]))


def _cases(suite: Element, module: str, sources: _SourceFiles, build: Build) -> Iterator[TestCase]:
    """Tests with parameters may share a display name, so those that do are numbered."""
    seen: Counter[str] = Counter()
    for case in suite.iter("testcase"):
        class_name = case.get("classname") or suite.get("name", "")
        file = sources.file_of(module, class_name) or sources.file_of(module, suite.get("name", ""))
        name = case.get("name", "").removesuffix("()") or "set-up"
        inner = [part for part in class_name.rpartition(".")[2].split("$") if f"/{part}." not in f"/{file}"]
        identity = "::".join([file, *inner, name] if file else [module + class_name, name])
        seen[identity] += 1
        identity += f"[{seen[identity]}]" if seen[identity] > 1 else ""
        problem = next((child for child in case if child.tag in ("failure", "error")), Element("failure"))
        trace = problem.text or ""
        frame = re.search(rf"\({re.escape(posixpath.basename(file))}:(\d{{1,7}})\)", trace) if file else None
        yield TestCase(
            identity,
            status_of(case),
            excerpt(problem.get("message") or trace, MESSAGE_LINES),
            build.path(file) if file else None,
            int(frame[1]) if frame else None,
            retried=any(child.tag.startswith("flaky") for child in case),
        )


def _compiler_errors(output: str, build: Build) -> Iterator[TestCase]:
    """Yield the first error of each file."""
    first = {error["path"]: error for error in reversed(list(_COMPILER_ERROR.finditer(output)))}
    for path, error in sorted(first.items()):
        if path.startswith(build.path("")):
            message = excerpt(error["message"].replace("[ERROR]", ""))
            yield TestCase(path.removeprefix(build.path("")), "failed", message, path, int(error["line"]))
