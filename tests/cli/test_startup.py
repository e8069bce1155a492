import os
import subprocess

import pytest

from tests.service.harness import CUJO

SECRET = "correct-horse-battery-staple"


@pytest.mark.parametrize("command", ["mcp --run 0", "worker"])
def test_a_program_that_an_import_starts_inherits_no_secret(tmp_path, command):
    """Importing DBOS runs `file`."""
    spy = tmp_path / "file"
    spy.write_text('#!/bin/sh\nenv >> "$CUJO_HOME/inherited"\n')
    spy.chmod(0o700)
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "CUJO_HOME": str(tmp_path), "CUJO_MODEL_API_KEY": SECRET}
    subprocess.run([*CUJO, *command.split()], env=environment, capture_output=True, check=False)
    assert SECRET not in (tmp_path / "inherited").read_text()
