"""MySQL takes seconds to fill an empty data folder. So the trusted side does it once for each version."""

import shutil
from collections.abc import Callable
from pathlib import Path

from cujo_sandbox.scratch import scratch_folder
from cujo_sandbox.tools import host_runs
from cujo_sandbox.tools.finishing import open_to_all
from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import TOOLS_ROOT

ENTRY = "mysqldata"
# A box makes its own keys, and starts the server with a log of this size.
_SETTINGS = (
    "innodb-redo-log-capacity=16M",
    "auto-generate-certs=0",
    "sha256-password-auto-generate-rsa-keys=0",
    "caching-sha2-password-auto-generate-rsa-keys=0",
)


def in_box(tool: Tool) -> str:
    """Of which a box takes a copy, if it is there."""
    return f"{TOOLS_ROOT}/{ENTRY}-{tool.version}/data"


def host_program(tool: Tool) -> Path | None:
    return host_runs.on_host(tool, "mysqld") if tool.name == "mysql" else None


def build(tool: Tool, progress: Callable[[str], None], entry: Path, lock: int) -> None:
    """The server opens no port for this. If it fails, the entry stays empty, and each box fills its own folder."""
    entry.mkdir()
    data = entry / "data"
    words = [str(host_program(tool)), "--no-defaults", "--initialize-insecure", f"--datadir={data}"]
    words += [f"--loose-{setting}" for setting in _SETTINGS]

    def tell(seconds: int) -> None:
        progress(f"Setting up MySQL {tool.version}, once ({seconds} s)")

    with scratch_folder() as scratch:
        if host_runs.run(words, scratch, {"TMPDIR": str(scratch)}, lock, tell):
            (data / "auto.cnf").unlink(missing_ok=True)  # the server's id, which no two may share
        else:
            shutil.rmtree(data, ignore_errors=True)
    open_to_all(entry)
