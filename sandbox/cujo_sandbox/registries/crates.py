"""The index that `cargo` on this host would use, and how to make a box's use it too."""

import json
import os
from datetime import datetime
from pathlib import Path
from types import MappingProxyType

import tomli

from cujo_sandbox.gateway.sites import Paths, Site
from cujo_sandbox.registries.inquiry import Answer, Inquiry
from cujo_sandbox.registries.interface import TAR, Access, RegistryKind, Setting
from cujo_sandbox.registries.logins import origins, sites_at

_BOX_SETTINGS = "/.cargo/config.toml"  # cargo looks in every folder above the project
_ARCHIVES = {r"\.crate|/\d[^/]*/download": TAR}
PATHS = Paths({r"config\.json": r'"dl"\s*:', r"([12]|3/\w|[\w-]{2}/[\w-]{2})/[\w-]+": r'"vers"\s*:'}, _ARCHIVES)


class CratesIndex(RegistryKind):
    name = "crates"
    title = "index of crates"
    setting = Setting("crates_index", "The URL of the sparse index of crates. By default, the one that cargo uses.")
    tool = "rust"
    variables = MappingProxyType({"CARGO_REGISTRIES_CRATES_IO_PROTOCOL": "sparse"})
    trust_variables = ("CARGO_HTTP_CAINFO",)

    def discover(self, inquiry: Inquiry) -> Access:
        mirror = next(iter(inquiry.setting), "") or _configured_mirror()
        found = sites_at([mirror or inquiry.built_in("cargo", rb"sparse\+(https://[a-z.]+/)")], PATHS)
        if not found:
            return Access()
        [index] = found
        files = inquiry.remembered(index.url, lambda: _download_host(index, inquiry))
        return Access(
            sites=(index, *sites_at(files.urls, Paths(archives=_ARCHIVES))),
            addresses=(index.url,),
            files={_BOX_SETTINGS: _replacement(index.url)} if mirror else {},
            complete=files.complete,
        )

    def pages(self, access: Access, package: str) -> list[str]:
        folder = {1: "1", 2: "2", 3: f"3/{package[0]}"}.get(len(package), f"{package[:2]}/{package[2:4]}")
        return [index + f"{folder}/{package}".lower() for index in access.addresses]

    def release_dates(self, page: bytes) -> dict[str, datetime]:
        rows = map(json.loads, page.splitlines())
        return {row["vers"]: datetime.fromisoformat(row["pubtime"]) for row in rows if row.get("pubtime")}


def _download_host(index: Site, inquiry: Inquiry) -> Answer:
    try:
        _, text = inquiry.read_page(f"{index.url}config.json", [index])
        return Answer(origins([json.loads(text or "")["dl"]]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Answer(complete=False)


def _configured_mirror() -> str:
    """The sparse index that replaces the default one, if any."""
    path = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    try:
        settings = tomli.loads(path.read_text(encoding="utf-8-sig"))
        name = settings["source"]["crates-io"]["replace-with"]
        index = str(settings["source"].get(name, {}).get("registry") or settings["registries"][name]["index"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return ""
    return index.removeprefix("sparse+") if index.startswith("sparse+") else ""


def _replacement(mirror: str) -> str:
    """A `config.toml` that names the mirror: cargo takes this setting from no variable."""
    index = json.dumps(f"sparse+{mirror}")
    return f'[source.crates-io]\nreplace-with = "host-mirror"\n\n[source.host-mirror]\nregistry = {index}\n'
