import os
import shutil
from pathlib import Path

import pytest

from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from tests.sandbox.helpers import shell


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {text}\n")
    path.chmod(0o755)


@pytest.mark.sandbox
def test_tools_in_a_private_home_work_and_bring_nothing_else(tmp_path, monkeypatch, code):
    node = tmp_path / ".nvm/versions/node/v22.0.0"
    program(node / "bin/node", "nvm-node")
    program(node / "lib/node_modules/npm/bin/npm-cli.js", "nvm-npm")
    (node / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")
    program(tmp_path / "shims/node", "shim")
    for version in ("3.99.2", "3.99.10"):
        program(tmp_path / f"pyenv/versions/{version}/bin/python3.99", version)
    private = ["pyenv/versions/3.99.10/lib/python3.99/site-packages/private.py", ".npmrc", node / "etc/npmrc"]
    for name in [*private, node / "lib/node_modules/private/index.js"]:
        program(tmp_path / name, "private")
    tmp_path.chmod(0o700)
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    monkeypatch.setenv(
        "PATH", os.pathsep.join([f"{tmp_path}/shims", f"{node}/bin", str(Path(shutil.which("bwrap")).parent)])
    )

    options = Options(registries={"npm": ("https://npm.invalid",)})
    with Sandbox.open("bubblewrap", options) as sandbox, sandbox.turn(code, run_id="tools") as turn:
        report = turn.run(shell(f"node; npm; python3.99; grep -rl private {tmp_path}"))
    assert report.output.split() == ["nvm-node", "nvm-npm", "3.99.10"]
