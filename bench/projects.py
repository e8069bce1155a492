"""Released projects as git repositories, and the same work done on them with no sandbox."""

import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from tests.repos import git, make_repo


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    needs: str  # for `uv pip install`
    test: str = "python -m pytest -q"

    def install(self, python: str = '"$(command -v python3)"') -> str:
        environment = f"uv venv -q --clear --no-python-downloads --python {python} .venv && . .venv/bin/activate"
        return f"{environment} && uv pip install -q --no-cache -e . {self.needs}"

    def repository(self, folder: Path) -> Path:
        """Its branch `pr` adds a note."""
        wanted = ("--no-deps", "--no-binary", self.name, f"{self.name}=={self.version}")
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-d", folder, *wanted], check=True, capture_output=True
        )
        with tarfile.open(folder / f"{self.name}-{self.version}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        return make_repo(folder / f"{self.name}-{self.version}", {}, {"NOTES.md": "A note.\n"})


JINJA = Release("jinja2", "3.1.6", "-r requirements/tests.txt")
RELEASES = (
    JINJA,
    Release("click", "8.1.8", "-r requirements/tests.txt"),
    Release("cachetools", "5.5.2", "pytest"),
    Release("more_itertools", "10.7.0", "", "python -m unittest -q"),
    Release("humanize", "4.12.3", "pytest freezegun"),
    Release("markupsafe", "3.0.2", "-r requirements/tests.txt"),
    Release("tomlkit", "0.13.3", "pytest pyyaml"),
)

# Users write bytecode, whatever the machine that measures does.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def bare(command: str, folder: Path) -> int:
    """With uv, and the Python that a bubblewrap box has."""
    env = ENVIRONMENT | {"PATH": f"{Path(sys.executable).parent}:{sys.base_prefix}/bin:{os.defpath}"}
    return subprocess.run(["bash", "-c", command], cwd=folder, env=env, capture_output=True, check=False).returncode


def clone_with_branches(source: str, repo: Path) -> Path:
    """Return a clone in which `main` and `pr` are both the source's HEAD, and `pr` is checked out."""
    git(repo.parent, "clone", "--quiet", Path(source).resolve(), repo)
    git(repo, "switch", "--force-create", "pr")
    git(repo, "branch", "--force", "main")
    return repo
