import pytest

from cujo_service.scan.planning.discovery import find_dependents, find_projects, skipped_projects

TESTED = '{"scripts": {"test": "node --test"}}'
FILES = {
    "package.json": '{"dependencies": {"pad": "1"}}',
    "web/package.json": TESTED,
    "examples/tested/package.json": TESTED,
    "examples/plain/package.json": '{"dependencies": {"pad": "1"}}',
    "Vendor/kit/package.json": TESTED,
    "node_modules/kit/package.json": TESTED,
}


@pytest.mark.parametrize(
    ("changed", "run", "on_record"),
    [
        ("web/a.js", ["", "web"], []),
        ("README.md", ["", "web"], []),
        ("examples/tested/a.js", ["", "examples/tested"], []),
        ("examples/plain/a.js", ["", "web"], ["examples/plain"]),
        ("Vendor/kit/a.js", ["", "web"], ["Vendor/kit"]),
        ("node_modules/kit/a.js", ["", "web"], []),
    ],
)
def test_a_sample_runs_only_if_it_is_touched_and_has_tests(tree_with, changed, run, on_record):
    tree = tree_with(FILES)
    targets = find_projects(tree, tree, [changed])
    assert [each.folder for each in (*targets, *find_dependents(tree, tree, [changed], targets)[0])] == run
    assert [each.what for each in skipped_projects(tree, [changed], targets)] == on_record
