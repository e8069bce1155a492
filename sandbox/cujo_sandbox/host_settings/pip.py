"""The indexes that `pip install` would use, from the files and variables that pip documents."""

import configparser
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from uv import find_uv_bin


def configuration_files() -> list[Path]:
    """The last one wins."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    shared = [Path(folder, "pip") for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    own = [Path.home() / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "pip")]
    folders = [*shared, Path("/etc"), *([] if named and os.path.exists(named) else own), Path(sys.prefix)]
    return [*(folder / "pip.conf" for folder in folders), *([Path(named)] if named else [])]


def configured_indexes() -> list[str]:
    """The main one first, which is empty if it is the default. They may hold logins."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-").removeprefix("--")  # type: ignore[method-assign]
    for path in configuration_files():
        with suppress(configparser.Error, UnicodeError):
            parser.read(path, encoding="utf-8-sig")

    def setting(name: str) -> str:
        variable = os.environ.get(f"PIP_{name.upper().replace('-', '_')}")
        return variable or parser.get("install", name, fallback="") or parser.get("global", name, fallback="")

    return [setting("index-url"), *setting("extra-index-url").split()]


def default_index() -> str:
    """uv and pip share it, and uv is the quicker to ask."""
    text = subprocess.check_output([find_uv_bin(), "pip", "install", "--help"], env={}, cwd="/", text=True)
    found = re.search(r"--default-index.*?<(https://[^>\s]+)>", text, re.DOTALL)
    return found[1] if found else ""


def main() -> None:
    """Print the indexes and the files that they were read from."""
    index, *extra = configured_indexes()
    default = default_index()
    files = list(map(str, configuration_files()))
    print(json.dumps({"indexes": [index or default, *extra], "default_index": default, "configuration": files}))
