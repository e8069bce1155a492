"""What Go and Rust do alike: one program builds and tests, and a stand-in for it on PATH records the results."""

import hashlib
import shlex
from dataclasses import dataclass
from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH, SYSTEM_PYTHON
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
    def env(self) -> dict[str, str]:
        return {"PATH": f"{self.root}/recorder:${{PATH}}", "CI_RECORDERS": SCRATCH}

    @property
    def set_up(self) -> str:
        script = shlex.quote(boxed_script(self.package, f"{self.program}.sh"))
        path = f"{self.root}/recorder/{self.program}"
        return f"mkdir -p {self.root}/recorder {self.results} && printf %s {script} > {path} && chmod +x {path}"


@dataclass(frozen=True)
class BoxedProgram:
    """The function `main` of a module in a package's `boxed` folder, as a program in a box."""

    package: str
    module: str

    @property
    def path(self) -> str:
        return f"{self._folder}/{self.module}.py"

    @property
    def files(self) -> dict[str, str]:
        """The whole folder, since its modules import each other and read the sources beside them."""
        boxed = resources.files(self.package).joinpath("boxed")
        names = [file.name for file in boxed.iterdir() if file.is_file()]
        start = f"import sys\n\nfrom ci_boxed.{self.module} import main\n\nmain(*sys.argv[1:])\n"
        return {self.path: start} | {
            f"{self._folder}/ci_boxed/{name}": boxed_script(self.package, name) for name in names
        }

    def command(self, *arguments: str) -> str:
        return shlex.join([SYSTEM_PYTHON, "-E", "-S", self.path, *arguments])

    @property
    def _folder(self) -> str:
        return f"{SCRATCH}/helpers/{self.package.rpartition('.')[2]}"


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
