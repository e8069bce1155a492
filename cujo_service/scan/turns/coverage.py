"""Which of the changed lines head's tests ran. It informs and chooses what to wake; it never changes the verdict."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.boxed.wake_worlds import WAITS, WORLDS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS, ecosystem_named
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.observations import ProjectSeen
from cujo_service.scan.model.result import Coverage, LineRange, Phase
from cujo_service.scan.planning.shells import joined
from cujo_service.scan.repository.changed_lines import changed_lines
from cujo_service.scan.repository.folder_kinds import is_copied
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.text import plural

MAX_FILES = 500
MAX_FILE_BYTES = 2**20
MAX_BYTES = 8 * 2**20  # of all the files together
MAX_RANGES = 1_000
REPLAY_SHARE = 0.8  # of a step's timeout, so that measuring gives up before its step would fail

_ROW = re.compile(r"^(ran|code) ([0-9]{1,9}) ([0-9]{1,9})$", re.MULTILINE)


@dataclass
class ChangedFile:
    path: str
    statements: dict[int, range]  # its changed lines that can run
    conditional: set[int]  # those to wake even if they ran or are not counted: mostly, they ask about the world or wait
    is_readable: bool = True
    not_run: list[int] | None = None  # None until it is measured

    @property
    def asleep(self) -> list[int]:
        """A line that ran may still hold a branch for another world."""
        return sorted({*(self.statements if self.not_run is None else self.not_run), *self.conditional})


@dataclass
class ChangedCode:
    files: dict[str, list[ChangedFile]] = field(default_factory=lambda: defaultdict(list))  # by ecosystem
    skipped: list[Skipped] = field(default_factory=list)

    @classmethod
    def of(cls, boxes: Boxes) -> "ChangedCode":
        plan, code = boxes.plan, cls()
        sources = [change for change in plan.changes if change.new and _ecosystem_of(change.new)]
        of_packages = _files_of_packages(plan.head, [change.new for change in sources if change.new])
        sources = [change for change in sources if change.new not in of_packages]
        taken: list[Change] = []
        room = MAX_BYTES
        for change in sources:
            size = plan.head.entries[change.new].size if change.new in plan.head.entries else 0
            if size <= min(room, MAX_FILE_BYTES) and len(taken) < MAX_FILES:
                taken.append(change)
                room -= size
        try:
            lines = changed_lines(boxes.request.repository, plan.base.commit, plan.head.commit, taken)
        except TooLargeError:
            lines, taken = {}, []
        if count := len(sources) - len(taken):
            reason = "they are past the limits on what is measured and woken"
            code.skipped.append(Skipped(f"the lines of {plural(count, 'changed file')}", reason, Effect.NONE))
        for path, numbers in lines.items():
            if (name := _ecosystem_of(path)) and (file := _read(path, plan.head.text(path) or "", numbers, name)):
                code.files[name].append(file)
        return code

    def tracers(self) -> Shell:
        shells = [
            coverage.tracer(_folder(name), [file.path for file in files])
            for name, files in self.files.items()
            if (coverage := ecosystem_named(name).coverage)
        ]
        return joined([*shells, Shell(collect=tuple(f"{_folder(name)}/rows" for name in self.files))])

    def replay(self, runner: BoxRunner, projects: Mapping[ProjectId, ProjectSeen]) -> dict[str, str]:
        """Run the tests once more for each language that is measured that way, and return the files of rows."""
        collected: dict[str, str] = {}
        # The innermost first, since each project repeats the commands that ran in its folder or below.
        for project_id, project in sorted(projects.items(), key=lambda pair: -len(pair[0].folder)):
            if not project.tests or not project.tests.complete or project.tests.hung:
                continue
            for name, files in self.files.items():
                coverage, paths = ecosystem_named(name).coverage, [file.path for file in files]
                if not coverage or (project_id != DECLARED and project_id.ecosystem != name):
                    continue
                if replay := coverage.replay(_folder(name), paths, project_id.folder, runner.timeout * REPLAY_SHARE):
                    runner.enter(project_id)
                    rows = [f"{_folder(name)}/rows"]
                    step = f"measure which lines ran{project_id.where}"
                    collected |= runner.run(
                        Phase.TEST, step, replay.command, files=replay.files, collect=rows
                    ).collected
        return collected

    def measure(self, collected: Mapping[str, str]) -> Coverage | None:
        """None if no changed file was measured."""
        for name, files in self.files.items():
            _mark(files, collected.get(f"{_folder(name)}/rows", ""))
        files = [file for each in self.files.values() for file in each]
        measured = [file for file in files if file.not_run is not None]
        if not measured:
            return None
        if unknown := [file.path for file in files if file.not_run is None]:
            what = f"which lines ran in {unknown[0]}" + (f" and {len(unknown) - 1:,} more" if unknown[1:] else "")
            self.skipped.append(Skipped(what, "the tests could not be followed there", Effect.NONE))
        total = sum(len(file.statements) for file in measured)
        ran = total - sum(len(file.not_run or ()) for file in measured)
        ranges = [each for file in measured for each in _ranges(file)]
        return Coverage(changed_lines=total, ran=ran, not_run=tuple(ranges[:MAX_RANGES]))


def _ecosystem_of(path: str) -> str | None:
    if path.endswith((".d.ts", ".d.cts", ".d.mts")):  # these hold only types
        return None
    followed = (ecosystem for ecosystem in ECOSYSTEMS if ecosystem.coverage or ecosystem.waking)
    return next((ecosystem.name for ecosystem in followed if path.endswith(ecosystem.sources)), None)


def _files_of_packages(head: Tree, paths: list[str]) -> set[str]:
    """Return those in a compiled language's copy of a dependency, which is woken as a package."""
    copied = [path for path in paths if is_copied(posixpath.dirname(path))]
    in_place = (ecosystem.dependencies for ecosystem in ECOSYSTEMS if ecosystem.traits.links_libraries)
    return {path for dependencies in in_place if dependencies and copied for path in dependencies.reads(head, copied)}


def _folder(ecosystem: str) -> str:
    return f"{SCRATCH}/lines/{ecosystem}"


def _read(path: str, text: str, changed: list[int], ecosystem: str) -> ChangedFile | None:
    """Syntax that is too new to parse here may still run in the box, so such a file is woken unmeasured."""
    coverage, lines = ecosystem_named(ecosystem).coverage, text.split("\n")
    known = coverage.statements(text) if coverage else None
    every = {number: range(number, number + 1) for number in changed} if known is None else known
    statements = {number: every[number] for number in changed if number in every and number <= len(lines)}
    conditional = {number for number in statements if _is_conditional(lines[number - 1])}
    return ChangedFile(path, statements, conditional, is_readable=known is not None) if statements else None


def _is_conditional(line: str) -> bool:
    return bool(WAITS.search(line)) or any(re.search(world.signs[-1], line) for world in WORLDS.values())


def _mark(files: list[ChangedFile], rows: str) -> None:
    words = set(rows.split("\n"))
    if "watching" not in words or "lost" in words:
        return
    seen: dict[tuple[str, int], set[int]] = defaultdict(set)
    for kind, index, line in _ROW.findall(rows):
        seen[kind, int(index)].add(int(line))
    for index, file in enumerate(files):
        ran, code = seen["ran", index], seen["code", index]
        if file.is_readable:
            # A tracer that names the lines which did not run knows better than we do which are code.
            if code:
                # What it does not count may still run when the file is loaded, which no test was seen to do.
                file.conditional.update(() if ran else file.statements)
                file.statements = {
                    number: span for number, span in file.statements.items() if number in code or number in ran
                }
            spans = {span for span in set(file.statements.values()) if not ran.isdisjoint(span)}
            file.not_run = [number for number, span in file.statements.items() if span not in spans]


def _ranges(file: ChangedFile) -> Iterator[LineRange]:
    missed = set(file.not_run or ())
    for start in sorted(number for number in missed if number - 1 not in missed):
        end = start
        while end + 1 in missed:
            end += 1
        yield LineRange(path=file.path, line=start, end_line=end)
