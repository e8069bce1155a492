import pytest

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.node.failures import Runtime

CHOOSY = "npm warn EBADENGINE   required: { node: '>=22' },\n"


@pytest.mark.parametrize(
    ("error", "is_nodes_fault"),
    [("npm error code 1", True), ("npm error code E403", False), ("npm error code 128", False)],
)
def test_a_download_that_failed_is_not_put_down_to_node(error, is_nodes_fault):
    obstacle = Runtime().install_obstacle(StepReport(exit_code=1, output=CHOOSY + error))
    assert ("needs Node >=22" in str(obstacle)) == is_nodes_fault
