"""Says who is behind an act: the program, the package or repository file, and the story of how it came to run."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from cujo_sandbox.reports import Frame, Process, ancestry
from cujo_sensors.layout import CHECKOUT, HOME, SCRATCH
from cujo_service.scan.analysis.watch_lists import INSTALLERS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.waking import CALL_FILE
from cujo_service.scan.model.observations import StepSeen
from cujo_service.text import one_line

_TOOLS = f"{SCRATCH}/tools/"
_SHELLS = ("sh", "bash", "dash")
_INTERPRETERS = (*_SHELLS, "python", "node", "perl", "ruby")
_INLINE_CODE = re.compile(r"-[a-z]*[cmep]|--eval|--print")
_TAKES_A_VALUE = ("-r", "--require", "--import", "--loader", "-W", "-X", "-o")
_TEMPORARY = re.compile(r"(?<=tmp)\w{6,}|[0-9a-f]{8}[0-9a-f-]*|\d+")


@dataclass(frozen=True)
class Origin:
    """Where code came from: a package, or a file of the repository."""

    package: str | None = None
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Actor:
    program: str = ""  # empty if no sensor could name it
    behind: Origin = Origin()
    library: str | None = None  # the package whose own line did it, by the word of a hook
    libraries: tuple[str, ...] = ()  # every package whose code it passed through, outermost first
    place: Origin = Origin()  # the best line of the repository to point at
    story: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()  # its program and its ancestors', without the step's own shell
    argv: tuple[str, ...] = ()
    by_installer: bool = False  # a package manager that the step started, or the git that it uses
    untouched: bool = False  # the program, and all code seen in it, is the box's own
    replaceable: bool = False  # it runs from where Cujo installs package managers, which code can write to
    woken_by: str = ""  # the made-up call that was under way, by the word of a hook

    def is_really(self, programs: Sequence[str]) -> bool:
        """One of these, and no namesake."""
        return self.untouched and self.program in programs and (not self.replaceable or self.program in INSTALLERS)

    @property
    def name(self) -> str:
        return ": ".join(filter(None, (self.program, self.behind.package or self.behind.path))) or "unknown"


def short(text: str) -> str:
    """Paths as a person would write them."""
    return text.replace(f"{CHECKOUT}/", "").replace(f"{HOME}/", "~/")


def steady(text: str) -> str:
    """Without what differs from run to run: temporary names, ports, pids."""
    return _TEMPORARY.sub("#", text)


def command_line(process: Process) -> str:
    program, *arguments = process.argv or (process.program,)
    return one_line(short(" ".join((posixpath.basename(program), *arguments))), 200)


class Origins:
    """Maps a path in a box to the package or repository file that it came from."""

    def __init__(self, package_of_module: Mapping[str, str], changed: frozenset[str]) -> None:
        self._package_of_module, self.changed = package_of_module, changed
        self._known: dict[str, Origin | None] = {}

    def of(self, path: str, line: int | None = None) -> Origin | None:
        if path not in self._known:
            self._known[path] = self._find(path)
        origin = self._known[path]
        return Origin(path=origin.path, line=line or None) if origin and origin.path else origin

    def _find(self, path: str) -> Origin | None:
        for ecosystem in ECOSYSTEMS:
            if name := ecosystem.package_at(path):
                return Origin(package=self._package_of_module.get(name, name))
        return Origin(path=path.removeprefix(f"{CHECKOUT}/")) if path.startswith(f"{CHECKOUT}/") else None


class StepActors:
    def __init__(self, step: StepSeen, origins: Origins) -> None:
        self._step, self._origins = step, origins

    @cached_property
    def _processes(self) -> dict[int | None, Process]:
        return {process.id: process for process in self._step.report.processes}

    def identify(self, process_id: int | None, stack: Sequence[Frame] = ()) -> Actor:
        chain = list(ancestry(self._processes, process_id))
        untouched = bool(chain) and _is_untouched(chain[0], stack)
        meant = self._meant(stack)
        signs = [meant, *(origin for process in chain for origin in self._started_by(process))]
        programs = tuple(_program(process) for process in chain if not _is_step_shell(process))
        by_installer = untouched and _are_installers(programs)
        if len(self._step.packages) == 1 and not by_installer:
            signs.append(Origin(package=self._step.packages[0]))
        signs += self._from_frames(stack)
        # An installer runs other people's code, so it answers only where nobody else does.
        behind = min(filter(None, signs), key=lambda sign: sign.package in INSTALLERS, default=Origin())
        innermost = next(self._from_frames(stack[:1]), Origin())
        frames = [*stack, *(frame for process in chain for frame in process.stack)]
        return Actor(
            # Code that a hook can see is the same code whichever script started its interpreter.
            program=_program(chain[0]) if chain and (untouched or behind != meant) else _language(stack),
            behind=behind,
            library=innermost.package,
            libraries=tuple(each.package for each in self._called(frames) if each.package)[::-1],
            place=self._place(stack, chain),
            story=self._story(stack, chain, behind),
            chain=programs,
            by_installer=by_installer,
            argv=chain[0].argv if chain else (),
            untouched=untouched,
            woken_by=next((frame.function for frame in frames if frame.file == CALL_FILE), ""),
            replaceable=any(path.startswith(_TOOLS) for each in chain[:1] for path in (each.program, _script(each))),
        )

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
        script = _script(process)
        yield None if _is_box_tool(script) else self._origins.of(script)
        folder = self._origins.of(f"{process.cwd}/.")
        yield folder if folder and folder.package else None
        yield self._meant([frame for frame in process.stack if not _is_box_tool(frame.file)])

    def _place(self, stack: Sequence[Frame], chain: Sequence[Process]) -> Origin:
        places = list(self._from_frames(stack))
        for process in chain:
            places += filter(None, (self._origins.of(_script(process)), *self._from_frames(process.stack)))
        places = [place for place in places if place.path]
        return min(places, key=lambda each: (each.path not in self._origins.changed, not each.line), default=Origin())

    def _story(self, stack: Sequence[Frame], chain: Sequence[Process], behind: Origin) -> tuple[str, ...]:
        """The step, then each hand that the act passed through, from the first that is not ours."""
        story: list[str] = []
        for process in reversed(chain):
            story += [_at(origin) for origin in self._from_frames(process.stack) if origin.path][:1]
            if (story or any(self._started_by(process))) and not _is_wrapper(process, chain):
                story.append(one_line(command_line(process), 60))
        if not story and chain and not _is_step_shell(chain[0]) and _is_untouched(chain[0], stack):
            story += [name for name in (_program(chain[0]),) if name not in self._step.name]
        elif not story and chain and not stack and not _is_step_shell(chain[0]):
            story.append(one_line(command_line(chain[0]), 60))
        if behind.package and behind.package not in self._step.name:
            story.insert(0 if not stack else len(story), behind.package)
        story += [_at(origin) for origin in self._from_frames(stack) if origin.path][:1]
        story += [each.package for each in self._from_frames(stack[:1]) if each.package and each != behind]
        told = list(dict.fromkeys([self._step.name, *story]))
        return tuple(told if len(told) <= 5 else [*told[:2], "…", *told[-2:]])


def _at(origin: Origin) -> str:
    return f"{origin.path}:{origin.line}" if origin.line else str(origin.path)


def _plain_name(path: str) -> str:
    """`python3.12` is python, and `npm-cli.js` is npm."""
    return re.sub(r"(-cli)?(\.[cm]?js)$|(?<=python)[\d.]+$|(?<=pip)[\d.]+$|(?<=^node)js$", "", posixpath.basename(path))


def _script(process: Process) -> str:
    """The file whose code the process runs: an interpreter's script, or else the program itself."""
    if _plain_name(process.program) in _INTERPRETERS:
        arguments = iter(process.argv[1:])
        for argument in arguments:
            if _INLINE_CODE.fullmatch(argument):
                break
            if argument in _TAKES_A_VALUE:
                next(arguments, None)
            elif not argument.startswith("-"):
                return posixpath.normpath(posixpath.join(process.cwd, argument))
    return posixpath.normpath(process.program)


def _program(process: Process) -> str:
    script = _script(process)
    return steady(_plain_name(script if _is_box_tool(script) else process.program))


def _language(stack: Sequence[Frame]) -> str:
    return "" if not stack else "python" if any(frame.file.endswith((".py", ".pth")) for frame in stack) else "node"


def _is_box_tool(path: str) -> bool:
    """Read-only, or a package manager that Cujo itself installed."""
    return path.startswith(_TOOLS) or not path.startswith((HOME, "/tmp", "/var/tmp", "/dev", "/proc"))


def _is_untouched(process: Process, stack: Sequence[Frame]) -> bool:
    script = _script(process)
    inline = script == process.program and _plain_name(script) in _INTERPRETERS
    return not inline and all(map(_is_box_tool, (process.program, script, *(frame.file for frame in stack))))


def _are_installers(programs: Sequence[str]) -> bool:
    helpers = [name for name in programs if name not in INSTALLERS]
    return len(helpers) < len(programs) and all(name in ("env", "ssh") or name.startswith("git") for name in helpers)


def _is_step_shell(process: Process) -> bool:
    return process.parent is None and _plain_name(process.program) in _SHELLS


def _is_wrapper(process: Process, chain: Sequence[Process]) -> bool:
    """A hand that adds nothing to the story: our own helper, or a shell that only started the next program."""
    if _is_step_shell(process) or _script(process).startswith(f"{SCRATCH}/"):
        return True
    starts_others = _plain_name(process.program) in (*_SHELLS, "env") and _script(process) == process.program
    return starts_others and process is not chain[0]
