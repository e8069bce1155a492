"""A box's npm takes from the gateway's store what its lock file pins, if its scan could download that."""

import hashlib
import json
from base64 import b64encode

import pytest

from cujo_sandbox.gateway.archives import PUBLIC, Archives
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_service.scan.ecosystems.node.discovery import find_project
from cujo_service.scan.ecosystems.node.warm_cache import locked_checksums
from tests.sandbox.gateway.scripted import Reply, scripted_registry
from tests.scan.ecosystems.node.support import box_with, manifest, tarball

ARCHIVE = tarball("pad")
CHECKSUM = hashlib.sha512(ARCHIVE)


def locked(url):
    entry = {"version": "1.0.0", "resolved": url, "integrity": f"sha512-{b64encode(CHECKSUM.digest()).decode()}"}
    wanted = {"dependencies": {"pad": "1.0.0"}}
    lock = {"lockfileVersion": 3, "packages": {"": wanted, "node_modules/pad": entry}}
    return {"package.json": manifest(**wanted), "package-lock.json": json.dumps(lock, indent=2)}


def test_checksums_are_read_from_a_lock_file_however_it_is_saved(tree_with):
    files = locked("https://npm.invalid/pad/-/pad-1.0.0.tgz")
    lock = "\ufeff" + files["package-lock.json"].replace("\n", "\r\n") + '"integrity": "sha512-../../etc"'
    assert locked_checksums(tree_with(files | {"package-lock.json": lock}), "") == [CHECKSUM.hexdigest()]


@pytest.mark.parametrize(("audience", "count"), [(PUBLIC, 1), ("https://private.invalid/", 0)])
def test_what_came_with_a_login_is_not_lent_to_a_scan_without_it(tmp_path, audience, count):
    archives, folder = Archives(tmp_path / "archives", 2**20), tmp_path / "lent"
    with archives.draft() as draft:
        draft.write(ARCHIVE)
        archives.keep(f"{audience} address", draft, "digest", CHECKSUM.hexdigest(), {})
    folder.mkdir()
    archives.lend((), [CHECKSUM.hexdigest(), "0" * 128], folder)
    assert [path.read_bytes() for path in folder.rglob("*") if path.is_file()] == [ARCHIVE] * count


def test_a_second_box_installs_without_the_gateway(sandbox, tool_store, tmp_path):
    with scripted_registry() as registry:
        registry.replies["/pad/-/pad-1.0.0.tgz"] = Reply(ARCHIVE)
        files = locked(f"{registry.url}/pad/-/pad-1.0.0.tgz")
        options = Options(home=tmp_path / "home", tool_store=tool_store, registries={"npm": (registry.url,)})
        connections = []
        with Sandbox.open(sandbox.kind, options) as own:
            for name in ("first", "second"):
                with box_with(own, tmp_path / name, files) as (runner, tree):
                    assert find_project(tree, "").install(runner).ok
                    connections.append(any(step.report.gateway for step in runner.steps))
    assert connections == [True, False]
