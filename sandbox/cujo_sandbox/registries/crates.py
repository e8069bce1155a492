"""The index that `cargo` on this host would use, and how to make a box's use it too."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from typing import Any
from urllib.parse import urlsplit

import tomli

from cujo_sandbox.gateway.sites import Paths, Site, without_credentials
from cujo_sandbox.registries.inquiry import Answer, Inquiry, may_lead_to
from cujo_sandbox.registries.interface import TAR, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at

_BOX_SETTINGS = "/.cargo/config.toml"  # cargo looks in every folder above the project
_MARKER = re.compile(r"\\\{[\w\\-]+?\\\}")  # such as `{crate}`, once it is escaped
_ARCHIVES = {r"\.crate|/\d[^/]*/download": TAR}
PATHS = Paths({r"config\.json": r'"dl"\s*:', r"([12]|3/\w|[\w-]{2}/[\w-]{2})/[\w-]+": r'"vers"\s*:'}, _ARCHIVES)


class CratesIndex(RegistryKind):
    name = "crates"
    title = "index of crates"
    setting = Setting("crates_index", "The URL of the sparse index of crates.")
    tool = "rust"
    variables = MappingProxyType({"CARGO_REGISTRIES_CRATES_IO_PROTOCOL": "sparse"})
    trust_variables = ("CARGO_HTTP_CAINFO",)

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        mirror = next(iter(inquiry.setting), "") or _configured_mirror()
        address = mirror or inquiry.built_in("cargo", rb"sparse\+(https://[a-z.]+/)")
        found = sites_at([address], PATHS, authorization=_token_for(mirror))
        if not found:
            return RegistryAccess()
        [index] = found
        downloads = inquiry.remembered((index.url, index.has_login), lambda: _downloads(index, inquiry))
        return RegistryAccess(
            sites=(index, *(_download_site(template, index, downloads.need_login) for template in downloads.urls)),
            addresses=(index.url,),
            files={_BOX_SETTINGS: _replacement(index)} if mirror else {},
            complete=downloads.complete,
        )

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        folder = {1: "1", 2: "2", 3: f"3/{package[0]}"}.get(len(package), f"{package[:2]}/{package[2:4]}")
        return [index + f"{folder}/{package}".lower() for index in access.addresses]

    def release_dates(self, page: bytes) -> dict[str, datetime]:
        rows = map(json.loads, page.splitlines())
        return {row["vers"]: datetime.fromisoformat(row["pubtime"]) for row in rows if row.get("pubtime")}


def _downloads(index: Site, inquiry: Inquiry) -> Answer:
    """The template for archives' addresses that the index gives."""
    try:
        _, text = inquiry.read_page(f"{index.url}config.json", [index])
        settings = json.loads(index.masked(text or ""))
        template = without_credentials(settings["dl"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Answer(complete=False)
    templates = [template] if template and may_lead_to(index.url, template) else []
    return Answer(templates, need_login=settings.get("auth-required") is True)


def _download_site(template: str, index: Site, need_login: bool) -> Site:
    """The site that a template leads to. As cargo does, it gets the index's token if the index says so."""
    start = template.partition("{")[0].rpartition("/")[0] if "{" in template else template.rstrip("/")
    path = _MARKER.sub(".+", re.escape(urlsplit(template).path))
    paths = Paths(archives={f"^{path}": TAR} if "{" in template else _ARCHIVES)
    site = replace(index, url=f"{start}/", paths=paths, authorization=index.authorization if need_login else "")
    return replace(site, has_login=site.is_logged_in)


def _cargo_file(name: str) -> dict[str, Any]:
    path = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", name)
    try:
        return tomli.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def _registry_setting(name: str, key: str) -> str:
    """A key of `[registries.NAME]`, from a variable or from cargo's files."""
    if value := os.environ.get(f"CARGO_REGISTRIES_{name}_{key}".upper().replace("-", "_")):
        return value
    for file in ("credentials.toml", "config.toml"):
        with suppress(KeyError, TypeError):
            return str(_cargo_file(file)["registries"][name][key])
    return ""


def _configured_mirror() -> str:
    """The sparse index that replaces the default one, if any."""
    try:
        sources = _cargo_file("config.toml")["source"]
        name = sources["crates-io"]["replace-with"]
        index = str(sources.get(name, {}).get("registry") or _registry_setting(name, "index"))
    except (KeyError, TypeError, AttributeError):
        return ""
    return index.removeprefix("sparse+") if index.startswith("sparse+") else ""


def _token_for(mirror: str) -> str:
    """The token of the named registry that has this index. cargo sends it as it is, with no scheme before it."""
    in_variables = (re.fullmatch(r"CARGO_REGISTRIES_(\w+)_INDEX", variable) for variable in os.environ)
    for name in [*_cargo_file("config.toml").get("registries", ()), *(found[1] for found in in_variables if found)]:
        if _registry_setting(name, "index").rstrip("/") == f"sparse+{mirror.rstrip('/')}":
            return _registry_setting(name, "token")
    return ""


def _replacement(mirror: Site) -> str:
    """A `config.toml` that names the mirror: cargo takes this setting from no variable."""
    index = json.dumps(f"sparse+{mirror.url}")
    settings = f'[source.crates-io]\nreplace-with = "host-mirror"\n\n[registries.host-mirror]\nindex = {index}\n'
    # For an index that says `auth-required`, cargo wants a token of its own, which the gateway then replaces.
    return settings + ('credential-provider = "cargo:token"\ntoken = "none"\n' if mirror.has_login else "")
