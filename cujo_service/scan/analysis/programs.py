"""Tells from a process's command line which program it is, and whose script it runs."""

import posixpath
import re
from collections.abc import Collection, Sequence

from cujo_sandbox.reports import Frame, Process
from cujo_sensors.layout import HOME, JOBS, SCRATCH, SENSORS_ROOT
from cujo_sensors.made_up import is_of_a_driver
from cujo_service.scan.model.traits import Traits

_TOOLS = f"{SCRATCH}/tools/"
_CUJOS = (f"{SCRATCH}/", f"{SENSORS_ROOT}/")
_SHELLS = ("sh", "bash", "dash")
_INLINE_CODE = re.compile(r"-[a-z]*[cmep]|--eval|--print")
_INLINE_SHELL_CODE = re.compile(r"-[a-z]*c[a-z]*")
_TEMPORARY = re.compile(r"(?<=tmp)\w{6,}|[0-9a-f]{8}[0-9a-f-]*|\d+")


def steady(text: str) -> str:
    """The text without what differs from run to run: temporary names, ports and pids."""
    return _TEMPORARY.sub("#", text)


def is_box_tool(path: str) -> bool:
    """Whether a file is read-only, or is a package manager that Cujo itself installed."""
    return path.startswith(_TOOLS) or not path.startswith((HOME, "/tmp", "/var/tmp", "/dev", "/proc"))


class Programs:
    def __init__(self, traits: Collection[Traits]) -> None:
        self._traits = traits
        self.installers = frozenset(name for trait in traits for name in trait.installers)
        self._interpreters = {*_SHELLS, "perl", *(trait.interpreter for trait in traits if trait.interpreter)}
        self._launchers = {*_SHELLS, "env", *(name for trait in traits for name in trait.spawn_helpers)}
        self._options_with_value = {"-o", *(option for trait in traits for option in trait.interpreter_options)}

    def name_of(self, process: Process) -> str:
        """The name of its script if that is one of the box's tools, and else of its program."""
        script = self.script_of(process)
        return steady(self._plain_name(script if is_box_tool(script) else process.program))

    def script_of(self, process: Process) -> str:
        """The file whose code the process runs: an interpreter's script, or else the program itself."""
        if self._plain_name(process.program) in self._interpreters:
            is_shell = self._plain_name(process.program) in _SHELLS
            arguments = iter(process.argv[1:])
            for argument in arguments:
                if (_INLINE_SHELL_CODE if is_shell else _INLINE_CODE).fullmatch(argument):
                    break
                if argument in self._options_with_value or (is_shell and re.fullmatch(r"-[a-z]+o", argument)):
                    next(arguments, None)
                elif not argument.startswith("-"):
                    return posixpath.normpath(posixpath.join(process.cwd, argument))
        return posixpath.normpath(process.program)

    def interpreter_of(self, files: Sequence[str]) -> str:
        """The interpreter that runs files like these, or nothing if there are none."""
        endings = [(ending, trait.interpreter) for trait in self._traits for ending in trait.stack_endings]
        fitting = [(len(ending), name) for ending, name in endings if any(file.endswith(ending) for file in files)]
        return max(fitting, default=(0, ""))[1]

    def is_untouched(self, process: Process, stack: Sequence[Frame]) -> bool:
        """Whether the program, and all code that was seen in it, is the box's own."""
        script = self.script_of(process)
        is_inline = script == process.program and self._plain_name(script) in self._interpreters
        files = (frame.file for frame in stack if not is_of_a_driver(frame.file))
        return not is_inline and all(map(is_box_tool, (process.program, script, *files)))

    def is_replaceable(self, process: Process) -> bool:
        """Whether it lies where Cujo installs package managers, which code can write to, and is not one of them."""
        is_writable = process.program.startswith(_TOOLS) or self.script_of(process).startswith(_TOOLS)
        return is_writable and self.name_of(process) not in self.installers

    def are_installers(self, names: Sequence[str]) -> bool:
        """Whether these are package managers, with at most the git and ssh that they use."""
        helpers = [name for name in names if name not in self.installers]
        return len(helpers) < len(names) and all(name in ("env", "ssh") or name.startswith("git") for name in helpers)

    def only_downloads(self, argv: tuple[str, ...]) -> bool:
        """Whether an interpreter with this command line does nothing but download packages."""
        starts = (start for trait in self._traits for start in trait.downloads_with)
        return any(argv[1 : len(start) + 1] == start for start in starts)

    def is_cujos_script(self, process: Process) -> bool:
        """Whether it runs one of Cujo's drivers or stand-ins, and not a package manager that Cujo installed."""
        return self.script_of(process).startswith(_CUJOS) and self.name_of(process) not in self.installers

    def words_of(self, process: Process) -> list[str]:
        """Return its command line as its author would write it: from a tool's own name, and without Cujo's files."""
        words = list(process.argv or (process.program,))
        script = self.script_of(process)
        if is_box_tool(script) and script in words[1:]:
            words = [self.name_of(process), *words[words.index(script, 1) + 1 :]]
        return [posixpath.basename(words[0]), *(word for word in words[1:] if not any(top in word for top in _CUJOS))]

    def is_step_shell(self, process: Process) -> bool:
        """Whether it is the shell of a step, or one of the wrappers by which a step reaches a program."""
        is_first = process.parent is None and self._plain_name(process.program) in _SHELLS
        return is_first or self.script_of(process).startswith((f"{JOBS}/", f"{_TOOLS}shim/"))

    def is_line_of_job(self, chain: Sequence[Process]) -> bool:
        """Whether the first process is the shell of a workflow's step, or a program that this shell started itself."""
        is_in_job = any(re.fullmatch(f"{JOBS}/.*/script", self.script_of(process)) for process in chain)
        is_opened = any("/opened-" in self.script_of(process) for process in chain)
        return is_in_job and not is_opened and all(map(self.is_step_shell, chain[1:]))

    def is_wrapper(self, process: Process, chain: Sequence[Process]) -> bool:
        """Whether it adds nothing to a story: Cujo's own helper, or a shell that only started the next program."""
        script = self.script_of(process)
        if self.is_step_shell(process) or script.startswith(_CUJOS):
            return True
        starts_others = self._plain_name(process.program) in self._launchers and script == process.program
        return starts_others and process is not chain[0]

    def _plain_name(self, path: str) -> str:
        """A file's name without a script's ending and, for a known program, without its version or its `js`."""
        name = re.sub(r"(-cli)?\.[cm]?js$", "", posixpath.basename(path))
        bare = name.rstrip("0123456789.").removesuffix("js")
        return bare if bare in self._interpreters or bare in self.installers else name
