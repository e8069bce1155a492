"""Gets our reporters into whichever runner a test command reaches."""

import re
from collections.abc import Mapping
from functools import partial

from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.ecosystems.node.scripts import HELPERS, helpers
from cujo_service.scan.ecosystems.node.tests.results import RESULTS, read_results

_REPORTERS = (
    *("preload.cjs", "results.cjs", "suspects.cjs", "tap.cjs"),
    *(
        "ava.cjs",
        "jest.cjs",
        "jest-library.cjs",
        "mocha.cjs",
        "node-tap.cjs",
        "node-test.cjs",
        "tape.cjs",
        "uvu.cjs",
        "vitest.mjs",
    ),
)
_BUN_FILES = ("bun.lock", "bun.lockb", "bunfig.toml")


def with_reporters(env: Mapping[str, str], workspace: Workspace) -> Shell:
    """`env` has the project's PATH."""
    options = f"${{NODE_OPTIONS}} --require={HELPERS}/preload.cjs"
    env = {**env, "NODE_OPTIONS": options, "CI_NODE_OPTIONS": options}
    files = helpers(*_REPORTERS)
    if _uses_bun(workspace):
        [files[f"{HELPERS}/bin/bun"]] = helpers("bun.sh").values()
        env["PATH"] = f"{HELPERS}/bin:{env['PATH']}"
    collect = tuple(f"{RESULTS}*.{ending}" for ending in ("jsonl", "cwd", "xml", "log"))
    return Shell(env, files, collect, partial(read_results, folder=workspace.folder))


def _uses_bun(workspace: Workspace) -> bool:
    scripts = (script for manifest in workspace.manifests for script in manifest.scripts.values())
    return any(map(workspace.has, _BUN_FILES)) or any(re.search(r"\bbun\b", script) for script in scripts)
