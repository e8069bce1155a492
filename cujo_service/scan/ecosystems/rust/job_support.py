"""What a workflow's steps need of Rust in a box."""

import re

from cujo_service.scan.ecosystems.compiled import boxed_script
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction

_TOOLCHAIN = SetupAction("rust", "toolchain", ref_is_version=True)


def _without_denied_warnings(name: str, value: str) -> str:
    """A box's compiler may not be the runner's, and each release brings new warnings."""
    if name not in ("RUSTFLAGS", "RUSTDOCFLAGS"):
        return value
    return re.sub(r"(-D ?|--deny[ =])warnings\b", "", value).strip()


JOB_SUPPORT = JobSupport(
    setup_actions=dict.fromkeys(
        ("dtolnay/rust-toolchain", "actions-rs/toolchain", "actions-rust-lang/setup-rust-toolchain"), _TOOLCHAIN
    ),
    images={"rust": "rust"},
    reserved_variables=r"RUSTUP_\w+|CARGO_(TERM_COLOR|HOME|TARGET_DIR)|RUSTC_WRAPPER",
    adapt_variable=_without_denied_warnings,
    wrappers=lambda: dict.fromkeys(("cargo", "rustup"), boxed_script(__package__, "job_wrapper.sh")),
    # A box builds outside the checkout.
    prelude="""if [[ $CARGO_TARGET_DIR && ! -e target ]] && grep -q 'target/' "$CI_STEP_SCRIPT"; then
  ln -s "$CARGO_TARGET_DIR" target
fi""",
    tools_for=lambda command: {"nextest": ""} if command.program == "cargo" and "nextest" in command.words[1:4] else {},
)
