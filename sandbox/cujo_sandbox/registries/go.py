"""The module proxies and the checksum database that `go` on this host would use.

It gives no history: a proxy knows only a commit's time, which the commit's author chooses.
"""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cujo_sandbox.gateway.sites import Paths
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.interface import ZIP, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at

_NAMES = ("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE")
# Before Go 1.21, the defaults are in the program and not in `go.env`.
_BUILT_IN = {"GOPROXY": rb"(https://[a-z.]+),direct", "GOSUMDB": rb"(sum\.[a-z.]+)\+[0-9a-f]{8}\+"}
_NO_HTML = r"(?i)\A(?!\s*<(!doctype|html|head|body|h1))"
_CHECKSUM_PAGES = {r"(sumdb/[^/]+/)?(latest|lookup/.+)": "go.sum database tree", r"(sumdb/[^/]+/)?tile/.+": _NO_HTML}
PATHS = Paths(
    pages={
        r".+/@v/list": r"\A(v\d|\s*\Z)",
        r".+/(@latest|@v/[^/]+\.info)": r'(?i)"Version"\s*:',
        r"sumdb/[^/]+/supported": "",
        **_CHECKSUM_PAGES,
    },
    archives={r"/@v/v[^/]+\.zip": ZIP, r"/@v/v[^/]+\.mod": r"(?m)^\s*module\b"},
    guesses=r"/@latest|/@v/list|\.info",  # to find a package's module, Go asks about each start of its path
)


class GoProxy(RegistryKind):
    name = "go"
    title = "Go module proxy"
    setting = Setting("go_proxy", "The URL of the Go module proxy.")
    tool = "go"

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        settings = _read_settings(inquiry)
        paths = replace(PATHS, private=_module_pattern(settings["GONOPROXY"] or settings["GOPRIVATE"]))
        # Without `direct`: for a module that the proxy lacks, Go would go on to whatever host its path names.
        proxies = sites_at(inquiry.setting or re.split("[,|]", settings["GOPROXY"]), paths, reads_netrc=True)
        checksums = sites_at([_checksum_database(settings["GOSUMDB"])], Paths(_CHECKSUM_PAGES), reads_netrc=True)
        name, *address = settings["GOSUMDB"].split() or [""]
        variables = {
            "GOPROXY": ",".join(proxy.url.rstrip("/") for proxy in proxies) or "off",
            "GOSUMDB": " ".join([name, *(site.url.rstrip("/") for site in checksums if address)]),
            "GONOSUMDB": settings["GONOSUMDB"] or settings["GOPRIVATE"],
        }
        return RegistryAccess(
            sites=(*proxies, *checksums),
            addresses=tuple(proxy.url for proxy in proxies),
            variables={name: value for name, value in variables.items() if value},
        )


def _read_settings(inquiry: Inquiry) -> dict[str, str]:
    """Go's settings: variables win over the user's file, and that over the toolchain's defaults."""
    program = inquiry.program("go")
    user = os.environ.get("GOENV") or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "go/env")
    settings: dict[str, str] = {}
    for path in (*([program.parent.parent / "go.env"] if program else []), Path(user)):
        with suppress(OSError):
            settings |= re.findall(r"(?m)^(GO\w+)=(.+)", path.read_text(errors="replace"))
    settings = {name: os.environ.get(name) or settings.get(name, "") for name in _NAMES}
    return settings | {name: settings[name] or inquiry.built_in("go", pattern) for name, pattern in _BUILT_IN.items()}


def _module_pattern(globs: str) -> str:
    """A pattern for requests about the modules that a list such as GOPRIVATE names, or that lie below those."""
    wildcards = {"*": "[^/@]*", "?": "!?[^/@]"}

    def translate(part: re.Match[str]) -> str:
        if part[0].startswith("[") and len(part[0]) > 1:
            return part[0]
        # In an address, Go writes a capital letter as `!` and the small one.
        return wildcards.get(part[0]) or re.escape(f"!{part[0].lower()}" if part[0].isupper() else part[0])

    prefixes = filter(None, (glob.strip().removesuffix("/") for glob in globs.split(",")))
    patterns = "|".join(re.sub(r"\[\^?(\w(-\w)?)+\]|.", translate, prefix) for prefix in prefixes)
    return f"(sumdb/[^/]+/lookup/)?({patterns})[/@]" if patterns else ""


def _checksum_database(setting: str) -> str:
    """The address in a GOSUMDB, which is `off`, or `name[+key] [address]`."""
    words = setting.split()
    if words in ([], ["off"]):
        return ""
    return words[1] if len(words) > 1 else f"https://{words[0].partition('+')[0]}"
