import pytest

from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.planning.projects import PlannedProject
from tests.scan.scripted import BOX_DIED, WORKS, ScriptedRunner, fails


@pytest.mark.parametrize(
    ("uv_answers", "pip_answers", "steps", "installed"),
    [
        (WORKS, fails(), ["uv pip install"], True),
        (fails("error: invalid package format"), WORKS, ["uv pip install", "pip install"], True),
        (fails("error: invalid package format"), fails(), ["uv pip install", "pip install"], False),
        (fails("No solution found"), WORKS, ["uv pip install"], False),
        (BOX_DIED, WORKS, ["uv pip install"], False),
    ],
)
def test_pip_is_tried_only_where_it_may_do_better_than_uv(tree_with, uv_answers, pip_answers, steps, installed):
    runner = ScriptedRunner({"uv pip install": uv_answers, "pip install": pip_answers})
    project = PlannedProject(PYTHON, "").found_in(tree_with({"requirements.txt": "pad==1\n"}))
    assert (project.install(runner).ok, runner.names) == (installed, steps)
