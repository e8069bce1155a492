"""How `go` is set up in a box."""

from cujo_sandbox.tools import go_library
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.compiled import Recorder
from cujo_service.scan.ecosystems.go.manifests import Module

RECORDER = Recorder(__package__, "go")
MODULES = f"{RECORDER.root}/path/pkg/mod"
VARIABLES = {
    "GOPATH": f"{RECORDER.root}/path",
    "GOCACHE": f"{RECORDER.root}/cache",
    "GOTOOLCHAIN": "local",
    # It would read ~/.netrc, which is a decoy, before each download.
    "NETRC": "/dev/null",
    "PATH": f"{RECORDER.root}/path/bin:${{PATH}}",
}


def variables(module: Module) -> dict[str, str]:
    return VARIABLES | ({"GOWORK": "off"} if module.is_left_out_of_workspace else {})


def probe_variables(module: Module) -> dict[str, str]:
    """For building what a module file requires. A package that the project does not import yet may need more sums."""
    if module.is_vendored or module.workspace:
        return variables(module)
    other_file = f" '-modfile={CHECKOUT}/{module.path}'" if module.is_alternate else ""
    return variables(module) | {"GOFLAGS": f"-mod=mod{other_file}"}


# With counters on, `go` leaves a process behind to sum them up.
_QUIET = "mkdir -p ~/.config/go/telemetry && echo off > ~/.config/go/telemetry/mode"
_SEED = f'[ -d "$GOCACHE" ] || {{ mkdir -p "$GOCACHE"; cp -r {go_library.IN_BOX}/. "$GOCACHE" 2>/dev/null; true; }}'
SET_UP = f"{_QUIET} && {{ {_SEED}; }}"
