import os
import subprocess

import pytest

from tests.sandbox.helpers import CUJO


@pytest.fixture
def env(tmp_path):
    (tmp_path / "tmp").mkdir()
    return os.environ | {
        "CUJO_HOME": str(tmp_path / "home"),
        "CUJO_SANDBOX": "bubblewrap",
        "CUJO_GITHUB_API_URL": "http://127.0.0.1:1",
        "TMPDIR": str(tmp_path / "tmp"),
    }


@pytest.fixture
def cujo(env, tmp_path):
    def run(*args, cwd=tmp_path, **variables):
        return subprocess.run([CUJO, *args], cwd=cwd, env=env | variables, capture_output=True, text=True, check=False)

    return run
