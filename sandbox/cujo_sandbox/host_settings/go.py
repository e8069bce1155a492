"""The module proxies and the checksum database that `go` on this host would use."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.host_settings.built_in import built_in

_NAMES = ("GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE")
# Before Go 1.21, the defaults are in the program and not in `go.env`.
_BUILT_IN = {"GOPROXY": rb"(https://[a-z.]+),direct", "GOSUMDB": rb"(sum\.[a-z.]+)\+[0-9a-f]{8}\+"}


def read_settings(program: Path | None) -> dict[str, str]:
    """`program` is the `go` whose defaults count."""
    user = os.environ.get("GOENV") or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "go/env")
    settings: dict[str, str] = {}
    for path in (*([program.parent.parent / "go.env"] if program else []), Path(user)):
        with suppress(OSError):
            settings |= re.findall(r"(?m)^(GO\w+)=(.+)", path.read_text(errors="replace"))
    settings = {name: value for name in _NAMES if (value := os.environ.get(name) or settings.get(name))}
    for name, pattern in _BUILT_IN.items():
        if program and name not in settings:
            settings[name] = built_in(program, pattern)
    return settings


def checksum_database(setting: str) -> str:
    """The address in a GOSUMDB, which is `off`, or `name[+key] [address]`."""
    words = setting.split()
    if words in ([], ["off"]):
        return ""
    return words[1] if len(words) > 1 else f"https://{words[0].partition('+')[0]}"
