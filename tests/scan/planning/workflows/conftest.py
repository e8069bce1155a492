import json

import pytest

from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.planning.workflows.choice import Workflows


@pytest.fixture
def follow(tree_with):
    """The recipe from one job that ends with pytest. A step that is text is its `run`."""

    def recipe(*steps, files=(), folder="", last="pytest", **job):
        written = [{"run": each} if isinstance(each, str) else each for each in (*steps, last)]
        workflow = json.dumps({"on": "push", "jobs": {"test": {"steps": written, **job}}})
        tree = tree_with({".github/workflows/ci.yml": workflow, **dict(files)})
        return Workflows(tree).recipe(PYTHON, folder)

    return recipe
