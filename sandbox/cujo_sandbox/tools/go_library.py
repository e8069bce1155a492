"""Go ships its standard library as source, which every box would spend a minute of processor time compiling.

So the trusted side compiles the usual parts once for each version. No repository has a say in it.
"""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.toolchain import SYSTEM_PATH
from cujo_sandbox.tools.finishing import open_to_all
from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import TOOLS_ROOT

ENTRY = "gostd"
IN_BOX = f"{TOOLS_ROOT}/{ENTRY}-*"  # build caches, of which a box takes a copy
BUILD_SECONDS = 600
_TELL_SECONDS = 5
# With all that these import.
_USUAL = ("testing", "net/http/httptest", "encoding/json", "encoding/xml", "html/template", "os/exec", "database/sql")


def host_program(tool: Tool) -> Path | None:
    """The `go` that a box would run. None for another tool, and for a Go that only an image has."""
    if tool.name != "go" or not tool.path:
        return None
    program = Path(tool.path[0], "go")
    for target, source in tool.mounts.items():
        if program.is_relative_to(target):
            return source / program.relative_to(target)
    return program


def build(tool: Tool, progress: Callable[[str], None], cache: Path, lock: int) -> None:
    """As `go test` would, with what `go vet` learns. Whatever is not built here, a box builds for itself."""
    cache.mkdir()
    with tempfile.TemporaryDirectory(prefix="cujo-go-", ignore_cleanup_errors=True) as scratch:
        imports = "".join(f'import _ "{name}"\n' for name in _USUAL)
        Path(scratch, "go.mod").write_text("module usual\n")
        Path(scratch, "usual_test.go").write_text(f"package usual\n{imports}")
        folders = {"GOCACHE": str(cache), "GOPATH": f"{scratch}/path", "GOTMPDIR": scratch}
        offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOWORK": "off"}
        with subprocess.Popen(
            [str(host_program(tool)), "test"],
            cwd=scratch,
            env={**tool.variables, **folders, **offline, "PATH": ":".join(SYSTEM_PATH)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
        ) as process:
            try:
                _wait(process, lambda seconds: progress(f"Compiling Go {tool.version}'s library, once ({seconds} s)"))
            finally:
                process.kill()
    open_to_all(cache)


def _wait(process: "subprocess.Popen[bytes]", tell: Callable[[int], None]) -> None:
    """`tell` raises if the scan is cancelled."""
    for seconds in range(0, BUILD_SECONDS, _TELL_SECONDS):
        tell(seconds)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_TELL_SECONDS)
            return
