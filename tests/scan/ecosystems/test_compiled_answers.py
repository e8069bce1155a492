"""What a box leaves out of its answer about a module or a crate never counts as harmless."""

from types import SimpleNamespace

import pytest

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.go.descriptor import GO
from cujo_service.scan.ecosystems.rust.descriptor import RUST
from tests.scan.shapes import as_toml

LOCK = [
    {"name": "shop", "version": "1.0.0", "dependencies": ["pad"]},
    {"name": "pad", "version": "1.0.0", "source": "registry+index"},
]
FILES = {"Cargo.toml": 'package.name = "shop"\n', "go.mod": "module shop\ngo 1.22\nrequire pad v1.0.0\n"}


@pytest.mark.parametrize(
    ("ecosystem", "answer", "is_harmless"),
    [
        (RUST, "{}", False),
        (RUST, "", False),
        (RUST, '{"pad 1.0.0": "elsewhere"}', True),
        (GO, "{}", False),
        (GO, '{"pad": {}}', False),
        (GO, '{"pad": {"unused": "it has no Go code"}}', True),
    ],
    ids=range(6),
)
def test_a_package_that_was_not_built_is_not_examined(tree_with, ecosystem, answer, is_harmless):
    def run(_phase, name, _command, collect, **_):
        return StepReport(
            exit_code=0, collected={collect[0]: as_toml({"package": LOCK}) if "update" in name else answer}
        )

    resolution = ecosystem.dependencies.resolve(SimpleNamespace(run=run), tree_with(FILES), "")
    [examined] = resolution.examine(resolution.packages)
    assert examined.reason
    assert examined.other_platform == is_harmless
