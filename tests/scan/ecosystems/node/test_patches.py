import json
import subprocess

import pytest

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.node.locks.graph import Pin
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.ecosystems.node.manifests.patches import Patch, Patches, patches_of
from tests.scan.shapes import as_on_windows


def diff(path):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-old\n+new\n"


OWN = {"p/ms.patch": diff("index.js")}


@pytest.mark.parametrize(
    ("manifest", "files", "expected"),
    [
        ({}, {"p/ms+2.1.3.patch": diff("node_modules/ms/index.js")}, [("ms", "2.1.3", 3)]),
        ({}, {"p/ms+2.1.3.dev.patch": as_on_windows(diff("node_modules/ms/a.js"))}, [("ms", "2.1.3", 3)]),
        ({}, {"p/@a+b+1.0.0-rc.1+001+x.patch": diff("node_modules/@a/b/lib/c.js")}, [("@a/b", "1.0.0-rc.1", 4)]),
        ({}, {"p/harmless.patch": diff("node_modules/a/node_modules/ms/index.js")}, [("ms", "", 5)]),
        ({}, OWN, []),
        ({"pnpm": {"patchedDependencies": {"ms@2.1.3": "p/ms.patch"}}}, OWN, [("ms", "2.1.3", 1)]),
        ({"patchedDependencies": {"@a/b@^2": "./p/ms.patch"}}, OWN, [("@a/b", "", 1)]),
        ({}, OWN | {"pnpm-workspace.yaml": "patchedDependencies:\n  ms: p/ms.patch\n"}, [("ms", "", 1)]),
        ({"patchedDependencies": {"ms": "p/gone.patch"}}, OWN, []),
        ({"dependencies": {"ms": "patch:ms@npm%3A2.1.3#~/p/ms.patch"}}, OWN, [("ms", "2.1.3", 1)]),
        ({"resolutions": {"x": "patch:@a/b@^2#./p/ms.patch::locator=shop"}}, OWN, [("@a/b", "", 1)]),
        ({"dependencies": {"ms": "acme/ms#p/ms.patch"}}, OWN, []),
    ],
)
def test_each_managers_patches_are_found(tree_with, manifest, files, expected):
    tree = tree_with({f"web/{path}": text for path, text in {"package.json": json.dumps(manifest), **files}.items()})
    assert [(each.name, each.version, each.depth) for each in patches_of(Workspace(tree, "web"))] == expected


def test_only_patch_package_patches_another_version(tree_with):
    manifest = json.dumps({"patchedDependencies": {"ms@2.1.3": "p/ms.patch"}})
    tree = tree_with({"package.json": manifest, "p/ms+2.1.3.patch": diff("node_modules/ms/index.js"), **OWN})
    patches = Patches(Workspace(tree, ""))
    assert [each.path for each in patches.on(Pin("ms", "2.1.3"))] == ["p/ms.patch", "p/ms+2.1.3.patch"]
    assert [each.path for each in patches.on(Pin("ms", "3.0.0"))] == ["p/ms+2.1.3.patch"]
    assert patches.on(Pin("other", "2.1.3")) == []


def test_the_command_patches_the_installed_folder(tmp_path):
    (tmp_path / "a patch").write_text(diff("node_modules/@a/b/index.js"))
    (tmp_path / "b c").mkdir()
    (tmp_path / "b c/index.js").write_text("old\n")
    command = Patch("@a/b", "", "a patch", depth=4).command(str(tmp_path / "b c"))
    subprocess.run(["bash", "-c", command.replace(CHECKOUT, str(tmp_path))], check=True)
    assert (tmp_path / "b c/index.js").read_text() == "new\n"
