import pytest

from cujo_service.scan.ecosystems.command_chains import stops_early


@pytest.mark.parametrize(
    ("command", "stops"),
    [
        ("npm run test:unit && npm run test:e2e", True),
        ("pytest api\nnpm test\n", True),
        ("yarn workspaces foreach -A run test", True),
        ("npm run lint && jest", False),
        ("pytest\n", False),
    ],
)
def test_only_a_suite_before_another_command_can_hide_one(command, stops):
    assert stops_early(command) == stops
