"""Says who is behind an act: the program, the package or repository file, and the story of how it came to run."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from cujo_sandbox.reports import Frame, Process, ancestry
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_sensors.made_up import CALL_FILE
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.analysis.programs import Programs, is_box_tool
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.model.traits import Traits
from cujo_service.text import one_line


@dataclass(frozen=True)
class Origin:
    """Where code came from: a package, or a file of the repository."""

    package_id: PackageId | None = None
    path: str | None = None
    line: int | None = None

    @property
    def package(self) -> str | None:
        return self.package_id.name if self.package_id else None


@dataclass(frozen=True)
class Actor:
    program: str = ""  # empty if no sensor could name it
    behind: Origin = Origin()
    library: PackageId | None = None  # the package whose own line did it, by the word of a hook
    libraries: tuple[PackageId, ...] = ()  # every package whose code it passed through, outermost first
    place: Origin = Origin()  # the best line of the repository to point at
    story: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()  # its program and its ancestors', without the step's own shell
    argv: tuple[str, ...] = ()
    by_installer: bool = False  # a package manager that the step started, or the git that it uses
    untouched: bool = False  # the program, and all code seen in it, is the box's own
    replaceable: bool = False  # see `Programs.is_replaceable`
    by_job: bool = False  # a line of a workflow's step did it, by the shell or by one of the box's own programs
    woken_by: str = ""  # the made-up call that was under way, by the word of a hook

    def is_really(self, programs: Sequence[str]) -> bool:
        """Whether it is one of these programs, and not a file that took the name of one."""
        return self.untouched and self.program in programs and not self.replaceable

    @property
    def name(self) -> str:
        return ": ".join(filter(None, (self.program, self.behind.package or self.behind.path))) or "unknown"


def short(text: str) -> str:
    """Paths as a person would write them."""
    return text.replace(f"{CHECKOUT}/", "").replace(f"{HOME}/", "~/")


def command_line(process: Process) -> str:
    program, *arguments = process.argv or (process.program,)
    return one_line(short(" ".join((posixpath.basename(program), *arguments))), 200)


class Origins:
    """Maps a path in a box to the package or repository file that it came from."""

    def __init__(
        self, traits: Mapping[str, Traits], package_of_module: Mapping[PackageId, PackageId], changed: frozenset[str]
    ) -> None:
        self._traits, self.programs = traits, Programs(traits.values())
        self.decoys = DecoyOwners(traits)
        self._package_of_module, self.changed = package_of_module, changed
        self._known: dict[str, Origin | None] = {}

    def of(self, path: str, line: int | None = None) -> Origin | None:
        if path not in self._known:
            self._known[path] = self._find(path)
        origin = self._known[path]
        return Origin(path=origin.path, line=line or None) if origin and origin.path else origin

    def is_installer(self, origin: Origin) -> bool:
        """Whether the code is a package manager of its own ecosystem's."""
        package = origin.package_id
        return bool(package and package.name in self._traits.get(package.ecosystem, Traits()).installers)

    def _find(self, path: str) -> Origin | None:
        for ecosystem, traits in self._traits.items():
            if name := traits.package_at(path):
                module = PackageId(ecosystem, name)
                return Origin(self._package_of_module.get(module, module))
        return Origin(path=path.removeprefix(f"{CHECKOUT}/")) if path.startswith(f"{CHECKOUT}/") else None


class StepActors:
    def __init__(self, step: StepSeen, origins: Origins, ecosystem: str) -> None:
        """`ecosystem` is that of the packages which the step is about."""
        self._step, self._origins, self._programs, self._ecosystem = step, origins, origins.programs, ecosystem

    @cached_property
    def _processes(self) -> dict[int | None, Process]:
        return {process.id: process for process in self._step.report.processes}

    def identify(self, process_id: int | None, stack: Sequence[Frame] = ()) -> Actor:
        chain = list(ancestry(self._processes, process_id))
        untouched = bool(chain) and self._programs.is_untouched(chain[0], stack)
        meant = self._meant(stack)
        signs = [meant, *(origin for process in chain for origin in self._started_by(process))]
        programs = tuple(
            self._programs.name_of(process) for process in chain if not self._programs.is_step_shell(process)
        )
        by_installer = untouched and self._programs.are_installers(programs)
        if len(self._step.packages) == 1 and not by_installer:
            signs.append(Origin(PackageId(self._ecosystem, self._step.packages[0])))
        signs += self._from_frames(stack)
        # An installer runs other people's code, so it answers only where nobody else does.
        behind = min(filter(None, signs), key=self._origins.is_installer, default=Origin())
        innermost = next(self._from_frames(stack[:1]), Origin())
        frames = [*stack, *(frame for process in chain for frame in process.stack)]
        return Actor(
            # Code that a hook can see is the same code whichever script started its interpreter.
            program=self._programs.name_of(chain[0])
            if chain and (untouched or behind != meant)
            else self._programs.interpreter_of([frame.file for frame in stack]),
            behind=behind,
            library=innermost.package_id,
            libraries=tuple(origin.package_id for origin in self._called(frames) if origin.package_id)[::-1],
            place=self._place(stack, chain),
            story=self._story(stack, chain, behind),
            chain=programs,
            by_installer=by_installer,
            argv=chain[0].argv if chain else (),
            untouched=untouched,
            by_job=self._programs.is_line_of_job(chain) and (untouched or not programs),
            woken_by=next((frame.function for frame in frames if frame.file == CALL_FILE), ""),
            replaceable=bool(chain) and self._programs.is_replaceable(chain[0]),
        )

    def identify_owner(self, process_id: int | None) -> Actor:
        """The same, but in a step about one package it is that one, which may start a program in any folder."""
        actor = self.identify(process_id)
        if len(self._step.packages) != 1:
            return actor
        return replace(actor, behind=Origin(PackageId(self._ecosystem, self._step.packages[0])))

    def _from_frames(self, stack: Sequence[Frame]) -> Iterator[Origin]:
        return filter(None, (self._origins.of(frame.file, frame.line) for frame in stack))

    def _called(self, stack: Sequence[Frame]) -> Iterator[Origin]:
        """What the repository's nearest line called. Beyond that line is only the test runner."""
        return takewhile(lambda origin: not origin.path, self._from_frames(stack))

    def _meant(self, stack: Sequence[Frame]) -> Origin | None:
        """The nearest code that meant it, passing over libraries that only did as they were asked."""
        for frame in stack:
            origin = self._origins.of(frame.file, frame.line)
            if origin and (origin.path or (frame.function == "<module>" and not frame.file.endswith("__main__.py"))):
                return origin
        return None

    def _started_by(self, process: Process) -> Iterator[Origin | None]:
        """From the surest sign to the weakest. An install script runs in its package's folder."""
        script = self._programs.script_of(process)
        yield None if is_box_tool(script) else self._origins.of(script)
        folder = self._origins.of(f"{process.cwd}/.")
        yield folder if folder and folder.package else None
        yield self._meant([frame for frame in process.stack if not is_box_tool(frame.file)])

    def _place(self, stack: Sequence[Frame], chain: Sequence[Process]) -> Origin:
        places = list(self._from_frames(stack))
        for process in chain:
            places += filter(
                None, (self._origins.of(self._programs.script_of(process)), *self._from_frames(process.stack))
            )
        places = [place for place in places if place.path]
        written = self._step.written
        default = Origin(path=written.path, line=written.line) if written else Origin()
        return min(places, key=lambda place: (place.path not in self._origins.changed, not place.line), default=default)

    def _command(self, process: Process) -> str:
        return one_line(short(" ".join(self._programs.words_of(process))), 60)

    def _story(self, stack: Sequence[Frame], chain: Sequence[Process], behind: Origin) -> tuple[str, ...]:
        """The step, then each hand that the act passed through, from the first that is not ours."""
        story: list[str] = []
        for process in reversed(chain):
            story += [_at(origin) for origin in self._from_frames(process.stack) if origin.path][:1]
            if (story or any(self._started_by(process))) and not self._programs.is_wrapper(process, chain):
                story.append(self._command(process))
        last = chain[0] if chain and not story else None
        if last and not self._programs.is_step_shell(last) and not self._programs.is_cujos_script(last):
            if self._programs.is_untouched(last, stack):
                story += [name for name in (self._programs.name_of(last),) if name not in self._step.name]
            elif not stack:
                story.append(self._command(last))
        if behind.package and behind.package not in self._step.name:
            story.insert(0 if not stack else len(story), behind.package)
        story += [_at(origin) for origin in self._from_frames(stack) if origin.path][:1]
        story += [each.package for each in self._from_frames(stack[:1]) if each.package and each != behind]
        told = list(dict.fromkeys([self._step.name, *story]))
        return tuple(told if len(told) <= 5 else [*told[:2], "…", *told[-2:]])


def _at(origin: Origin) -> str:
    return f"{origin.path}:{origin.line}" if origin.line else str(origin.path)
