import pytest

from cujo_service.scan.ecosystems import examining
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from tests.scan.ecosystems.node.support import box_with, manifest, tarball
from tests.scan.ecosystems.python.support import wheel

FILES = {
    "package.json": manifest(dependencies={"stuck": "file:stuck.tgz"}),
    "stuck.tgz": tarball("stuck", {"index.js": "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);"}),
    "requirements.txt": "--no-index -f vendor\nstuck\n",
    **wheel("stuck", {"stuck.py": "import threading\nthreading.Event().wait()\n"}),
}


@pytest.mark.parametrize("ecosystem", [PYTHON, NODE], ids=lambda each: each.name)
def test_an_import_that_never_returns_is_not_examined(bubblewrap, tmp_path, monkeypatch, ecosystem):
    monkeypatch.setattr(examining, "IMPORT_SECONDS", 1)
    with box_with(bubblewrap, tmp_path, FILES) as (runner, tree):
        resolution = ecosystem.dependencies.resolve(runner, tree, "")
        [examined] = resolution.examine(resolution.packages)
    assert examined.reason == "its import did not finish in 1 s"
