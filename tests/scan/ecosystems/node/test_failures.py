import pytest

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.node.failures import Runtime
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.repository.tree import MAX_FILE_BYTES
from tests.scan.scripted import ScriptedRunner, fails

CHOOSY = "npm warn EBADENGINE   required: { node: '>=22' },\n"


@pytest.mark.parametrize(
    ("error", "is_nodes_fault"),
    [("npm error code 1", True), ("npm error code E403", False), ("npm error code 128", False)],
)
def test_a_download_that_failed_is_not_put_down_to_node(error, is_nodes_fault):
    obstacle = Runtime().install_obstacle(StepReport(exit_code=1, output=CHOOSY + error))
    assert ("needs Node >=22" in str(obstacle)) == is_nodes_fault


def test_an_install_that_fails_beside_a_lock_file_too_large_to_read_is_not_the_authors(tree_with):
    runtime = Runtime()
    runtime.check(
        ScriptedRunner(), Workspace(tree_with({"package.json": "{}", "yarn.lock": "#" * (MAX_FILE_BYTES + 1)}), "")
    )
    assert runtime.install_obstacle(fails()).text == "yarn.lock is larger than 32 MB, which is Cujo's limit."
