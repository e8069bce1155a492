"""The index that `cargo` on this host would use, and how to make a box's use it too."""

import json
import os
from pathlib import Path

import tomli

from cujo_sandbox.host_settings.built_in import built_in


def configured_mirror() -> str:
    """The sparse index that replaces the default one, if any."""
    path = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    try:
        settings = tomli.loads(path.read_text(encoding="utf-8-sig"))
        name = settings["source"]["crates-io"]["replace-with"]
        index = str(settings["source"].get(name, {}).get("registry") or settings["registries"][name]["index"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return ""
    return index.removeprefix("sparse+") if index.startswith("sparse+") else ""


def default_index(program: Path) -> str:
    return built_in(program, rb"sparse\+(https://[a-z.]+/)")


def replacement(mirror: str) -> str:
    """A `config.toml`: cargo takes this setting from no variable."""
    index = json.dumps(f"sparse+{mirror.rstrip('/')}/")
    return f'[source.crates-io]\nreplace-with = "host-mirror"\n\n[source.host-mirror]\nregistry = {index}\n'
