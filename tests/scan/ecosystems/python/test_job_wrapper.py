"""The wrapper before a job's installers, with programs behind it that only say how they were called."""

import subprocess

import pytest

from cujo_service.scan.ecosystems.python.scripts import script


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("--disable-pip-version-check install poetry", ["uv tool install --quiet poetry"]),
        ("install -U pip pdm==2.20", ["uv tool install --quiet pdm==2.20", "pip install -U pip"]),
        ("install --user -r requirements.txt", ["pip install -r requirements.txt"]),
        ("install poetry poetry-plugin-export", ["pip install poetry poetry-plugin-export"]),
        ("show poetry", ["pip show poetry"]),
    ],
)
def test_a_manager_is_kept_out_of_the_environment_that_it_manages(tmp_path, command, calls):
    for program in ("pip", "uv"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho {program} "$@"\n')
        (tmp_path / program).chmod(0o755)
    wrapper = f"program=pip PATH={tmp_path}\n{script('job_wrapper.sh')}"
    assert subprocess.check_output(["bash", "-c", wrapper, "pip", *command.split()], text=True).splitlines() == calls
