"""Input past one of Cujo's limits keeps an install from running, and is not the author's mistake."""

import pytest

from cujo_service.scan.ecosystems.python.install import Installer
from cujo_service.scan.ecosystems.python.manifests.declared import MAX_REQUIREMENT
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import MAX_INCLUDE_DEPTH, MAX_LINE
from cujo_service.scan.ecosystems.python.manifests.tox import MAX_REFERENCES
from cujo_service.scan.ecosystems.python.tests.requirements import select
from tests.scan.scripted import ScriptedRunner

RANGE = ",".join(f"!=0.{number}" for number in range(MAX_REQUIREMENT // 4))
INCLUDES = {f"deep/{number}.txt": f"-r {number + 1}.txt" for number in range(MAX_INCLUDE_DEPTH + 2)}
REFERENCES = "".join(f"[s{number}]\ndeps = {{[s{number + 1}]deps}}\n" for number in range(MAX_REFERENCES + 2))
PAST_A_LIMIT = {
    "long requirement": {"requirements.txt": f"kit{RANGE}"},
    "long line": {"requirements.txt": "kit==1" + f" --hash=sha256:{'0' * 64}" * (MAX_LINE // 64)},
    "deep includes": {"requirements.txt": "-r deep/0.txt", **INCLUDES},
    "in pyproject": {"pyproject.toml": f'[project]\nname = "shop"\nversion = "1"\ndependencies = ["kit{RANGE}"]'},
    "for Poetry": {"pyproject.toml": f'[tool.poetry.dependencies]\nkit = "{RANGE}"'},
    "deep TOML": {"pyproject.toml": f"nested = {'[' * 2000}{']' * 2000}"},
    "tox's references": {"tox.ini": f"[testenv]\ncommands = pytest\ndeps = {{[s0]deps}}\n{REFERENCES}"},
}


def installed(tree):
    manifests = Manifests(tree, "")
    return Installer(manifests, select(manifests), (), "/home").run(ScriptedRunner())


@pytest.mark.parametrize("files", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_the_install_names_the_limit_as_its_obstacle(tree_with, files):
    readiness = installed(tree_with(files))
    assert not readiness.ok
    assert "Cujo's limit" in readiness.obstacle.text


def test_a_real_mistake_beside_it_is_still_the_authors(tree_with):
    readiness = installed(tree_with({"requirements.txt": f"kit{RANGE}\nother =! 1"}))
    assert (readiness.ok, readiness.obstacle) == (False, None)
    assert readiness.output.startswith("requirements.txt:2")
