"""Our scripts that run in the box."""

from collections.abc import Sequence
from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.interface import Shell

HELPERS = f"{SCRATCH}/node"
FETCHER = f"{HELPERS}/fetch.cjs"
TOOLS = f"{SCRATCH}/tools"

# A refusal by the gateway is final, and npm would wait over a minute to hear it three times.
QUICK_RETRIES = {
    "npm_config_fetch_retry_mintimeout": "500",
    "npm_config_fetch_retry_maxtimeout": "2000",
}
DENO_ENV = {"NO_COLOR": "1"}
# npm 12 refuses these unless a project opts in. Another installer would not, so the dependency turn takes them all.
ANY_SOURCE = {f"npm_config_allow_{kind}": "all" for kind in ("git", "remote", "file", "directory")}
FROM_SOURCE = {"NODE_OPTIONS": f"${{NODE_OPTIONS}} --require={HELPERS}/from-source.cjs"}


@cache
def _source(name: str) -> str:
    return (resources.files(__package__) / "boxed" / name).read_text(encoding="utf-8")


def helpers(*names: str) -> dict[str, str]:
    """For a step's `files`. Each step gets them afresh, since the one before may have changed them."""
    return {f"{HELPERS}/{name}": _source(name) for name in names}


def forgiving(packages: Sequence[str]) -> Shell:
    """Return the variables and files under which an install goes on when the scripts of these packages fail."""
    env = {
        "CI_FORGIVEN": " ".join(packages),
        "NODE_OPTIONS": f"${{NODE_OPTIONS}} --require={HELPERS}/forgive.cjs",
        **dict.fromkeys(("npm_config_script_shell", "pnpm_config_script_shell"), f"{HELPERS}/forgive.sh"),
    }
    return Shell(env, helpers("forgive.sh", "forgive.cjs"))
