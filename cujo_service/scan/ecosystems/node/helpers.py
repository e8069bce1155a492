"""Our scripts that run in the box, and the environment that Node's tools get there."""

from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH

HELPERS = f"{SCRATCH}/node"
TOOLS = f"{SCRATCH}/tools"

# Each manager has its own names for the settings that the box gives to npm.
ENVIRONMENT = {
    "PATH": f"{TOOLS}/bin:${{PATH}}",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    # A refusal by the gateway is final, and npm would wait over a minute to hear it three times.
    "npm_config_fetch_retry_mintimeout": "500",
    "npm_config_fetch_retry_maxtimeout": "2000",
}


@cache
def _source(name: str) -> str:
    return (resources.files(__package__) / "box" / name).read_text(encoding="utf-8")


def helpers(*names: str) -> dict[str, str]:
    """For a step's `files`. Each step gets them afresh, since the one before may have changed them."""
    return {f"{HELPERS}/{name}": _source(name) for name in names}
