import subprocess
import sys

import pytest
from uv import find_uv_bin

from cujo_sandbox.reports import Event, Process
from cujo_sensors.files.startup_hooks import code_in
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.python.honest_hooks import is_honest
from tests.scan.analysis.recorded import judged


def test_the_hooks_that_honest_packages_ship_are_excused_and_no_variation_is(tmp_path):
    packages = ["setuptools==75.1.0", "coverage==7.13.1", "pytest-cov==5.0.0", "google-cloud-core==1.7.3"]
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build", "--python", sys.executable, "--target", tmp_path]
    subprocess.run([find_uv_bin(), *install, *packages], check=True)
    owners = {"a1_": "coverage", "dis": "setuptools", "goo": "google-cloud-core", "pyt": "pytest-cov"}
    hooks = {owners[path.name[:3]]: code_in(str(path)) for path in tmp_path.glob("*.pth")}
    assert [is_honest(code, owner) for owner, code in hooks.items()] == [True] * 4
    assert not any(is_honest(f"{code}\nimport trim", owner) for owner, code in hooks.items())
    assert not is_honest(hooks["setuptools"], "trim")
    assert not is_honest(hooks["google-cloud-core"].replace("importlib.machinery'", "trim'"), "trim")


@pytest.mark.parametrize(
    ("code", "package", "honest"),
    [
        ("import __editable___shop_finder; __editable___shop_finder.install()", None, True),
        ("import _shop; import os", None, False),
        ("import _left_trim", "left-trim", False),
        ("import trim # _distutils_hack COVERAGE_PROCESS_START", None, False),
    ],
)
def test_a_hook_is_excused_by_its_whole_content(code, package, honest):
    assert is_honest(code, package) == honest


@pytest.mark.parametrize(("program", "verdict"), [("/usr/bin/gpg-agent", "pass"), (f"{CHECKOUT}/gpg-agent", "warn")])
def test_only_the_boxs_own_daemon_may_linger(program, verdict):
    left = Event(kind="linger", target=program, process=1)
    assert judged(phase="install", processes=[Process(id=1, program=program)], events=[left]).verdict == verdict
