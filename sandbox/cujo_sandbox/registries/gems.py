"""The gem sources that Bundler and RubyGems on this host would use, and how to make a box's use them too."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from cujo_sandbox.gateway.sites import Paths, Site, basic, without_credentials
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.interface import TAR, History, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at

_BOX_SETTINGS = "/etc/gemrc"
# The compact index, and the older indexes that Bundler falls back to. It asks for each in turn.
PATHS = Paths(
    pages={
        r"versions|names|info/[\w.-]+": r"(?m)^(---|created_at:)",
        r"api/v1/dependencies": r"\A(\x04\x08|\Z)",
        r"(latest_|prerelease_)?specs\.4\.8\.gz": r"\A(\x1f\x8b|\x04\x08)",
    },
    archives={r"/gems/[^/]+\.gem": TAR, r"/quick/Marshal\.4\.8/[^/]+\.gemspec\.rz": r"\Ax"},
    guesses=r"/versions|/api/v1/dependencies",
)
_DATED_RELEASE = re.compile(r"^([^\s-]++)\S*+ .*[|,]created_at:([^,\s]+)", re.MULTILINE)


class GemSource(RegistryKind):
    name = "gem"
    title = "gem source"
    setting = Setting(
        "gem_sources",
        "The URLs of gem sources. The first stands in for RubyGems' default.",
        is_list=True,
    )
    tool = "ruby"
    trust_variables = ("BUNDLE_SSL_CA_CERT",)

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        settings, default = _bundler_settings(), _default_source(inquiry)
        named = inquiry.setting or (default, *_rubygems_sources())
        urls = [_mirror_of(url, settings) or url for url in named]
        sites = list(dict.fromkeys(site for url in urls for site in _sites_at(url, settings)))
        if not sites:
            return RegistryAccess()
        mirrored = {default: urls[0]} | dict(zip(named, urls, strict=True))
        # By host, since a shell drops a variable that has a whole address in its name.
        variables = {
            _key(f"mirror.{urlsplit(source).hostname}"): site.url
            for source, mirror in mirrored.items()
            if without_credentials(source) and source != mirror
            for site in _sites_at(mirror, settings)
        }
        return RegistryAccess(
            sites=tuple(sites),
            addresses=tuple(site.url for site in sites),
            variables=variables | {"GEMRC": _BOX_SETTINGS},
            files={_BOX_SETTINGS: f":sources:\n- {json.dumps(sites[0].url)}\n"},
        )

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        return [f"{source}info/{package}" for source in access.addresses]

    def release_dates(self, page: bytes) -> History:
        """A version counts from its latest build, since one for another platform can be added at any time."""
        dated = [(version, datetime.fromisoformat(date)) for version, date in _DATED_RELEASE.findall(page.decode())]
        return dict(sorted(dated, key=lambda release: release[1]))


def _default_source(inquiry: Inquiry) -> str:
    """Return the source that is written into RubyGems, or nothing if there is no Ruby to read it from."""
    program = inquiry.program("ruby")
    for path in program.parent.parent.glob("lib/ruby/*/rubygems/defaults.rb") if program else ():
        if found := re.search(r"def self\.default_sources\s.*?(https://[\w.-]+)", path.read_text(), re.DOTALL):
            return f"{found[1]}/"
    return ""


def _read_yaml(path: Path | str) -> dict[str, Any]:
    with suppress(OSError, ValueError, yaml.YAMLError):
        if isinstance(content := yaml.safe_load(Path(path).read_bytes()), dict):
            return content
    return {}


def _bundler_settings() -> dict[str, str]:
    """Return Bundler's settings by their variables' names. A variable wins over the user's file."""
    home = os.environ.get("BUNDLE_USER_HOME") or Path.home() / ".bundle"
    written = _read_yaml(os.environ.get("BUNDLE_USER_CONFIG") or Path(home, "config"))
    return {str(name): str(value) for name, value in (written | dict(os.environ)).items()}


def _rubygems_sources() -> list[str]:
    """Return the sources that `gem sources --add` has noted."""
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    settings = _read_yaml(Path.home() / ".gemrc") or _read_yaml(Path(folder, "gem/gemrc"))
    sources = settings.get(":sources", settings.get("sources"))
    return [str(source) for source in sources] if isinstance(sources, list) else []


def _key(setting: str) -> str:
    return "BUNDLE_" + setting.replace(".", "__").replace("-", "___").upper()


def _setting_for(url: str, prefix: str, settings: Mapping[str, str]) -> str:
    """Return the setting for a source, which is kept under its whole address or under its host."""
    if not (public := without_credentials(url)):
        return ""
    keys = (_key(f"{prefix}{public.rstrip('/')}/"), _key(f"{prefix}{urlsplit(public).hostname}"))
    return next(filter(None, map(settings.get, keys)), "")


def _mirror_of(url: str, settings: Mapping[str, str]) -> str:
    return settings.get(_key("mirror.all")) or _setting_for(url, "mirror.", settings)


def _sites_at(url: str, settings: Mapping[str, str]) -> list[Site]:
    user, _, password = map(unquote, _setting_for(url, "", settings).partition(":"))
    return sites_at([url], PATHS, authorization=basic(user, password) if user else "")
