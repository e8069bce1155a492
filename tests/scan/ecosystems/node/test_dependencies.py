"""Which lines are handed to npm, with a runner that resolves none of them."""

from types import SimpleNamespace

import pytest

from cujo_service.scan.ecosystems.node.descriptor import NODE
from tests.scan.ecosystems.node.support import manifest, tree_of

YARN = {"packageManager": "yarn@4.10.0"}
YARN_LOCK = '__metadata:\n  version: 8\n"a@npm:^1.0.0":\n  resolution: "a@npm:1.2.0"\n'


class Offline:
    registries = ()

    def run(self, *_, **__):
        return SimpleNamespace(collected={}, output="offline")


@pytest.mark.parametrize(
    ("fields", "files", "expected"),
    [
        pytest.param(
            {"dependencies": {"a": "npm:b@1.0.0"}, "devDependencies": {"a": "2.0.0"}},
            {},
            {("b", "1.0.0"), ("a", "2.0.0")},
            id="shadowed",
        ),
        pytest.param(
            {"peerDependencies": {"a": "1.0.0"}, "devDependencies": {"a": "2.0.0"}}, {}, {("a", "2.0.0")}, id="peer"
        ),
        pytest.param(
            {"workspaces": ["*"], "dependencies": {"a": "2.0.0", "b": "^1.0.0", "c": "someone/c", "d": "*"}},
            {f"{name}/package.json": manifest(name=name) for name in "abcd"},
            {("a", "2.0.0"), ("c", None)},
            id="a member's namesake",
        ),
        pytest.param(
            {},
            {"pnpm-workspace.yaml": "configDependencies:\n  a: 1.0.0+sha512-x\n"},
            {("a", "1.0.0")},
            id="pnpm's plugins",
        ),
        pytest.param(
            YARN,
            {".yarnrc.yml": "packageExtensions:\n  b@*:\n    dependencies: {a: 1.0.0}\n"},
            {("a", "1.0.0")},
            id="extensions",
        ),
        pytest.param(
            {"overrides": {"a": {".": "1.0.0", "b": "2.0.0"}}}, {}, {("a", "1.0.0"), ("b", "2.0.0")}, id="nested"
        ),
        pytest.param(
            {**YARN, "dependencies": {"a": "catalog:", "b": "catalog:new"}},
            {".yarnrc.yml": "catalog: {a: ^1.0.0}\ncatalogs: {new: {b: 2.0.0}}\n", "yarn.lock": YARN_LOCK},
            {("a", "1.2.0"), ("b", "2.0.0")},
            id="Yarn's catalogs",
        ),
    ],
)
def test_no_line_that_installs_a_package_is_dropped(tmp_path, fields, files, expected):
    tree = tree_of(tmp_path, {"package.json": manifest(**fields), **files})
    assert {(each.name, each.version) for each in NODE.dependencies.resolve(Offline(), tree, "").packages} == expected
