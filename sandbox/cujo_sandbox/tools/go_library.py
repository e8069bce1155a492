"""Go ships its standard library as source, which every box would spend a minute of processor time compiling.

So the trusted side compiles the usual parts once for each version. No repository has a say in it.
"""

from collections.abc import Callable
from pathlib import Path

from cujo_sandbox.scratch import scratch_folder
from cujo_sandbox.tools import host_runs
from cujo_sandbox.tools.finishing import open_to_all
from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import TOOLS_ROOT

ENTRY = "gostd"
IN_BOX = f"{TOOLS_ROOT}/{ENTRY}-*"  # build caches, of which a box takes a copy
# With all that these import.
_USUAL = ("testing", "net/http/httptest", "encoding/json", "encoding/xml", "html/template", "os/exec", "database/sql")


def host_program(tool: Tool) -> Path | None:
    """The `go` that a box would run. None for another tool, and for a Go that only an image has."""
    return host_runs.on_host(tool, "go") if tool.name == "go" else None


def build(tool: Tool, progress: Callable[[str], None], cache: Path, lock: int) -> None:
    """As `go test` would, with what `go vet` learns. Whatever is not built here, a box builds for itself."""
    cache.mkdir()
    with scratch_folder() as scratch:
        imports = "".join(f'import _ "{name}"\n' for name in _USUAL)
        (scratch / "go.mod").write_text("module usual\n")
        (scratch / "usual_test.go").write_text(f"package usual\n{imports}")
        folders = {"GOCACHE": str(cache), "GOPATH": f"{scratch}/path", "GOTMPDIR": str(scratch)}
        offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOWORK": "off"}
        host_runs.run(
            [str(host_program(tool)), "test"],
            scratch,
            {**tool.variables, **folders, **offline},
            lock,
            lambda seconds: progress(f"Compiling Go {tool.version}'s library, once ({seconds} s)"),
        )
    open_to_all(cache)
