"""The wrapper before a job's installers, with programs behind it that only say how they were called."""

import subprocess

import pytest

from cujo_service.scan.ecosystems.python.scripts import script


def calls_of(folder, command, variables="VIRTUAL_ENV="):
    for program in ("pip", "uv"):
        (folder / program).write_text(f'#!/bin/sh\necho {program} "$@"\n')
        (folder / program).chmod(0o755)
    wrapper = f"program=pip PATH={folder} {variables}\n{script('job_wrapper.sh')}"
    return subprocess.check_output(["bash", "-c", wrapper, "pip", *command.split()], text=True).splitlines()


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
    assert calls_of(tmp_path, command) == calls


def test_the_environments_pip_is_brought_up_to_date_once(tmp_path):
    twice = [calls_of(tmp_path, "list", f"VIRTUAL_ENV={tmp_path}") for _ in range(2)]
    assert twice == [["uv pip install --quiet --upgrade pip", "pip list"], ["pip list"]]
