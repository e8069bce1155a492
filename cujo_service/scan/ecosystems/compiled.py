"""What Go and Rust do alike: one program builds and tests, and a stand-in for it on PATH records the results."""

import hashlib
import shlex
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources

from cujo_sensors.layout import SCRATCH, SYSTEM_PYTHON
from cujo_service.scan.ecosystems.waking import boxed_program
from cujo_service.scan.repository.tree import Tree


@dataclass(frozen=True)
class Recorder:
    """The script `boxed/PROGRAM.sh` of a package. It finds the real program further along PATH."""

    package: str
    program: str

    @property
    def root(self) -> str:
        return f"{SCRATCH}/{self.program}"

    @property
    def results(self) -> str:
        return f"{self.root}/results"

    @property
    def runs(self) -> str:
        """The folder in which the script notes each test command, for coverage to repeat."""
        return f"{self.root}/runs"

    def probe_folder(self, *identity: object) -> str:
        """Return a folder for the program that starts one package, apart from those of other projects in the box."""
        return f"{self.root}/probes/{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}"

    @property
    def env(self) -> dict[str, str]:
        return {"PATH": f"{self.root}/recorder:${{PATH}}", "CI_RECORDERS": SCRATCH}

    @property
    def set_up(self) -> str:
        script = shlex.quote(boxed_script(self.package, f"{self.program}.sh"))
        path = f"{self.root}/recorder/{self.program}"
        folders = f"{self.root}/recorder {self.results} {self.runs}"
        return f"mkdir -p {folders} && printf %s {script} > {path} && chmod +x {path}"


@dataclass(frozen=True)
class BoxedProgram:
    """The function `main` of a module in a package's `boxed` folder, as a program in a box."""

    package: str
    module: str

    @property
    def path(self) -> str:
        return self._script_and_files[0]

    @property
    def files(self) -> dict[str, str]:
        return self._script_and_files[1]

    def command(self, *arguments: str) -> str:
        return shlex.join([SYSTEM_PYTHON, "-I", "-S", self.path, *arguments])

    @cached_property
    def _script_and_files(self) -> tuple[str, dict[str, str]]:
        """The whole folder goes along, since its modules import each other and read the sources beside them."""
        ecosystem = self.package.rpartition(".")[2]
        names = [file.name for file in resources.files(self.package).joinpath("boxed").iterdir() if file.is_file()]
        modules = (f"{ecosystem}.boxed.{name.removesuffix('.py')}" for name in names if name.endswith(".py"))
        sources = [f"{ecosystem}/boxed/{name}" for name in names if not name.endswith(".py")]
        shared = ("boxed.compiled_calls", "boxed.replays")
        return boxed_program(f"{ecosystem}.boxed.{self.module}", *modules, *shared, data=sources)


@cache
def boxed_script(package: str, name: str) -> str:
    return resources.files(package).joinpath("boxed", name).read_text()


def contents_of(tree: Tree, folders: set[str]) -> dict[str, str]:
    """For each folder that has files, a hash that changes when one of them does. The innermost folder owns a file."""
    digests: dict[str, hashlib._Hash] = {}
    for path, entry in tree.entries.items() if folders else ():
        folder = path
        while folder and (folder := folder.rpartition("/")[0]) not in folders:
            pass
        if folder in folders:
            digests.setdefault(folder, hashlib.sha256()).update(f"{path}\0{entry.id}".encode())
    return {folder: digest.hexdigest()[:16] for folder, digest in digests.items()}
