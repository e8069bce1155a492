import subprocess
import time

import pytest

from cujo_service.errors import CujoError
from cujo_service.github.code_host import GitHubCodeHost
from cujo_service.settings import Settings
from tests.repos import git
from tests.standins.github import GitHub

WORKFLOW = ".github/workflows/ci.yml"
NODE_ACTION = "name: A\ninputs: {token: {default: '${{ github.token }}'}}\nruns: {using: node20, main: main.js}\n"


def workflow(*steps, on="push"):
    """Its first step is on line 6."""
    lines = "".join(f"      - {step}\n" for step in steps)
    return f"on: {on}\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n{lines}"


def node_action(code=""):
    return {"action.yml": NODE_ACTION, "main.js": code}


class Hub:
    """The stand-in for GitHub, with a way to publish on it."""

    def __init__(self, github, folder):
        self.github, self._folder = github, folder
        self.settings = Settings(home=folder / "home", github={"api_url": github.api_url})
        self.host = GitHubCodeHost(self.settings, self._refuse)

    def publish(self, name, files, *tags, days=100, ref="refs/heads/main", private=False):
        """Commit just these files on top of `main`, as of some days ago, and return the commit."""
        path = self._folder / name
        parent = b"from refs/heads/main^0\n" if path.exists() else b""
        if not parent:
            path.mkdir(parents=True)
            git(path, "init", "-b", "main")
            git(path, "config", "uploadpack.allowFilter", "true")
            self.github.add_repository(name, path, private=private)
        moment = time.time() - days * 86_400
        script = b"commit %s\nmark :1\ncommitter A <a@example.invalid> %d +0000\ndata 0\n" % (ref.encode(), moment)
        script += parent + b"deleteall\n"
        for file, text in files.items():
            script += b"M 644 inline %s\ndata %d\n%s\n" % (file.encode(), len(text.encode()), text.encode())
        script += b"\nget-mark :1\n" + b"".join(b"reset refs/tags/%s\nfrom :1\n" % tag.encode() for tag in tags)
        command = ["git", "fast-import", "--quiet", "--force"]
        return subprocess.run(command, cwd=path, input=script, check=True, capture_output=True).stdout.decode().strip()

    @staticmethod
    def _refuse(name):
        raise CujoError(f"{name} is not public")


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with GitHub(folder) as github:
        yield Hub(github, folder)
