"""Cujo as users install it: from a wheel or a git URL, with the checkout out of sight."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import docker
import pytest
from uv import find_uv_bin

from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, commit, git, make_repo
from tests.sandbox.helpers import ROOT, SAME_HOST, cujo

pytestmark = pytest.mark.sandbox
ORDINARY = 54321
IS_ROOT = os.geteuid() == 0


def uv(*args):
    subprocess.run([find_uv_bin(), "--quiet", "--no-config", "--no-python-downloads", *args], cwd="/", check=True)


@pytest.fixture(scope="module")
def outside():
    """Unlike pytest's own folders, any user may enter it."""
    with tempfile.TemporaryDirectory(prefix="cujo-installed-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def source(outside):
    for name in ("cujo_service", "sandbox", "sensors"):
        shutil.copytree(ROOT / name, outside / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    git(outside / "source", "init")
    commit(
        outside / "source", {name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", ".gitignore")}
    )
    return outside / "source"


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, outside, source):
    uv("venv", "--python", Path(sys.executable).resolve(), outside / request.param)
    wanted = f"git+{source.as_uri()}"
    if request.param == "wheel":
        uv(
            "build", "--python", sys.executable, "--out-dir", outside / "dist", source
        )  # by way of the source distribution
        [wanted] = (outside / "dist").glob("*.whl")
    uv("pip", "install", "--python", outside / request.param, "--constraints", ROOT / "requirements.lock", wanted)
    return outside / request.param / "bin/cujo"


@pytest.fixture(params=["root", "ordinary"] if IS_ROOT else ["ordinary"])
def user(request, outside):
    """A home, and a command that hides the checkout and becomes the user."""
    home = Path(tempfile.mkdtemp(dir=outside))
    make_repo(home / "repo", UNITTEST_PROJECT, BROKEN_ROUNDING)
    within = [*SAME_HOST, "--tmpfs", ROOT, "--setenv", "HOME", home]
    if request.param == "ordinary" and IS_ROOT:
        subprocess.run(["chown", "-R", str(ORDINARY), home], check=True)
        # Our Python may lie in root's home, and the engine's socket in another private folder.
        within += [
            "--tmpfs",
            Path.home(),
            *_opened(Path(sys.base_prefix)),
            "--ro-bind",
            sys.base_prefix,
            sys.base_prefix,
        ]
        groups = ["--clear-groups"]
        if engine := os.environ.get("DOCKER_HOST", "").removeprefix("unix://"):
            within += ["--bind", engine, home / "engine", "--setenv", "DOCKER_HOST", f"unix://{home}/engine"]
            groups = [f"--groups={os.stat(engine).st_gid}"]
        within += ["--cap-add", "ALL", "setpriv", f"--reuid={ORDINARY}", f"--regid={ORDINARY}", *groups]
        within += ["--inh-caps=-all", "--ambient-caps=-all"]
    return home, within


def _opened(path):
    return [word for folder in reversed(path.parents) for word in ("--dir", folder)]


def scan(installed, user, kind, **variables):
    home, within = user
    command = ("scan", home / "repo", "--base", "main", "--head", "pr", "--json", "--sandbox", kind)
    result = cujo(*command, program=installed, home=home / "state", within=within, **variables)
    assert result.returncode == 1, result.stderr + result.stdout
    return [finding["rule"] for finding in json.loads(result.stdout)["findings"] if finding["severity"] != "info"]


def test_it_scans(installed, user):
    assert scan(installed, user, "bubblewrap") == ["test-regression"]


def test_it_builds_an_image_and_scans_with_it(installed, user, docker_sandbox):
    home, within = user
    image = f"cujo-test:{secrets.token_hex(6)}"
    # On the base of the image under test, every layer is in the engine's cache.
    base = ["--base", os.environ["CUJO_TEST_BASE"]] if "CUJO_TEST_BASE" in os.environ else []
    result = cujo("image", "build", *base, program=installed, home=home / "state", within=within, CUJO_BOX_IMAGE=image)
    assert result.returncode == 0, result.stderr
    try:
        assert scan(installed, user, "docker", CUJO_BOX_IMAGE=image) == ["test-regression"]
    finally:
        docker.from_env().images.remove(image)
