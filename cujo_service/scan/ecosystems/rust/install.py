"""How Cargo is set up in a box, and what its failures mean."""

import re

from cujo_service.scan.ecosystems.compiled import Recorder
from cujo_service.scan.model.causes import box_lacks
from cujo_service.scan.model.testing import Readiness
from cujo_service.text import last_lines, one_line, visible

RECORDER = Recorder(__package__, "cargo")
CARGO_HOME = f"{RECORDER.root}/home"
# Outside the checkout, so that a test program, whose name holds a hash, is not taken for a file of the repository.
TARGET = f"{RECORDER.root}/target"
VARIABLES = {
    "CARGO_HOME": CARGO_HOME,
    "CARGO_TARGET_DIR": TARGET,
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_TEST_DEBUG": "0",
    "CARGO_NET_RETRY": "1",
    "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback",
}
PROBE_VARIABLES = VARIABLES | {"RUSTFLAGS": "--cap-lints=allow"}  # for building other people's crates

_OBSTACLES = {
    r"requires rustc (\d+\.\d+)": ("A crate needs Rust {}.", 'Put `tools: {{rust: "{}"}}` in `.cujo.yml`.'),
    r"The system library `([^`]{1,60})` required by": (
        "The box lacks the library {}.",
        "Install the development package of {} on the host, or add it to the image.",
    ),
    r"may not be used on the (stable) release channel": (
        "It needs nightly Rust, and a box has {} releases only.",
        "Put `env: {{RUSTC_BOOTSTRAP: 1}}` in `.cujo.yml`.",
    ),
}


def first_error(output: str) -> str:
    """The compiler's own words. Its last lines only say that there were errors."""
    start = re.search(r"^error(\[\w+\])?:", output := visible(output), re.MULTILINE)
    return last_lines("\n".join(output[start.start() :].split("\n")[:15]) if start else output)


def failure(output: str) -> Readiness:
    for pattern, (cause, remedy) in _OBSTACLES.items():
        if match := re.search(pattern, output):
            name = one_line(match[1])
            return Readiness(False, first_error(output), box_lacks(cause.format(name), remedy.format(name)))
    return Readiness(False, first_error(output))
