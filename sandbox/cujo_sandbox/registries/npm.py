"""npm's registries and logins, from the user's and the system's `npmrc`. Never from a repository's."""

import json
import os
import re
import shutil
import subprocess
from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from urllib.parse import urlsplit

from cujo_sandbox.gateway.sites import Paths, Site, basic
from cujo_sandbox.registries.inquiry import Answer, Inquiry
from cujo_sandbox.registries.interface import TAR, RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at

NPM_SECONDS = 30
PATHS = Paths(
    pages={r"(@[\w.-]+/)?\w[\w.-]*(/(latest|\d[\w.+-]*))?": r'"(name|_id|versions?|dist-tags)"\s*:'},
    # GitHub Packages names an archive by its hash, with no ending.
    archives={r"\.(tgz|tar\.gz)|/download/@[\w.-]+/[\w.-]+/\d[\w.+-]*/[0-9a-f]{40,128}": TAR},
    queries=r"(/\w[\w.-]*)*/-/npm/v1/security/(advisories/bulk|audits|audits/quick)",
)
_LINE = re.compile(r"^[ \t]*([^\s=;#][^\s=]*)[ \t]*=[ \t]*(.*?)[ \t]*(?:[ \t][;#].*)?$", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{(\w+)\??\}")
_PREFIX = "npm_config_"
_ASKED_KEYS = ("registry", "userconfig", "globalconfig")
_REGISTRY_VARIABLES = (
    "npm_config_registry",
    "pnpm_config_registry",
    "YARN_NPM_REGISTRY_SERVER",
    "COREPACK_NPM_REGISTRY",
)
# What npm, and the version managers that start it, are configured by. Our own secrets are not for them.
_TOOL_VARIABLE = re.compile(
    r"PATH|HOME|PREFIX|LD_LIBRARY_PATH|NPM_CONFIG_(PREFIX|\w+CONFIG)|(XDG|NVM|FNM|VOLTA|ASDF|NODENV)_.*", re.IGNORECASE
)


class NpmRegistry(RegistryKind):
    name = "npm"
    title = "npm registry"
    setting = Setting("npm_registry", "The URL of the npm registry.")
    variables = MappingProxyType(
        {
            "npm_config_audit": "false",
            "npm_config_fund": "false",
            "npm_config_update_notifier": "false",
            "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
            "YARN_ENABLE_TELEMETRY": "0",
            "DENO_NO_UPDATE_CHECK": "1",
        }
    )
    trust_variables = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")
    usual_page = "npm/latest"
    package_name = r"(@\w[\w.-]*/)?\w[\w.-]{0,213}"
    history_type = "application/json"
    requirements_type = "application/vnd.npm.install-v1+json, application/json; q=0.8"

    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        question = (inquiry.options.image, _tool_variables())
        answer = Answer() if inquiry.setting else inquiry.remembered(question, lambda: _ask_npm(inquiry))
        settings = _read_settings(answer.configuration)
        main = sites_at([*inquiry.setting, settings.get("registry", ""), *answer.urls], PATHS)[:1]
        scopes = {
            key.partition(":")[0]: site
            for key, url in settings.items()
            if re.fullmatch(r"@[\w.-]+:registry", key)
            for site in sites_at([url], PATHS)
        }
        sites = [*main, *scopes.values()]
        variables = {f"npm_config_{scope}:registry": site.url for scope, site in scopes.items()}
        for site in main:
            variables |= dict.fromkeys(_REGISTRY_VARIABLES, site.url.rstrip("/"))
            if site.url.startswith("http:"):
                variables["YARN_UNSAFE_HTTP_WHITELIST"] = urlsplit(site.url).hostname or ""
        return RegistryAccess(
            sites=(*sites, *_logins(settings, [site.unmasked(site.url) for site in sites])),
            addresses=tuple(site.url for site in main),
            scopes={scope: site.url for scope, site in scopes.items()},
            variables=variables,
            complete=answer.complete,
        )

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        scoped = access.scopes.get(package.partition("/")[0])
        return [registry + package.replace("/", "%2f") for registry in ([scoped] if scoped else access.addresses)]

    def release_dates(self, page: bytes) -> dict[str, datetime]:
        document = json.loads(page)
        stamps = document["time"]
        return {
            version: datetime.fromisoformat(stamps[version]) for version in document["versions"] if version in stamps
        }

    def requirements(self, page: bytes, version: str) -> dict[str, str]:
        """Peers are left out: a package's users choose those."""
        manifest = json.loads(page)["versions"][version]
        ranges = manifest.get("dependencies", {}) | manifest.get("optionalDependencies", {})
        peers = manifest.get("peerDependencies", {})
        return {name: spec for name, spec in ranges.items() if isinstance(spec, str) and name not in peers}


def _ask_npm(inquiry: Inquiry) -> Answer:
    """npm's registry, and the files that it reads. If the host has no npm, a box's gives the default."""
    if shutil.which("npm"):
        quiet = ("npm", "--offline", "--no-update-notifier", "--logs-max=0")
        # npm will not print a URL that holds a password, but does pass it to scripts.
        script = "; ".join(f'echo "{key}=$npm_config_{key}"' for key in _ASKED_KEYS)
        printed = _run(*quiet, "config", "get", *_ASKED_KEYS) or _run(*quiet, "exec", "--call", script)
        values = dict(line.split("=", 1) for line in printed.splitlines() if "=" in line)
    else:
        values = {"registry": inquiry.output_in_box("npm", "config", "get", "registry") or ""}
    urls = [site.spelt_out for site in sites_at([values.pop("registry", "")], PATHS)]
    return Answer(urls, configuration=list(values.values()), complete=bool(urls))


def _run(*command: str) -> str:
    # npm reads configuration from the working folder, which may be the repository under review.
    try:
        return subprocess.check_output(
            command,
            cwd="/",
            env=_tool_variables(),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=NPM_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""


def _tool_variables() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if _TOOL_VARIABLE.fullmatch(name)}


def _read_settings(files: Iterable[str]) -> dict[str, str]:
    """npm's settings. The first file wins, and variables win over files."""
    variables = {name[len(_PREFIX) :]: value for name, value in os.environ.items() if name.lower().startswith(_PREFIX)}
    variables = {key if key.startswith("//") else key.lower(): value for key, value in variables.items() if value}
    settings: dict[str, str] = {}
    for path in reversed([variables.get("userconfig") or Path.home() / ".npmrc", *files]):
        with suppress(OSError):
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
            text = _VARIABLE.sub(lambda match: os.environ.get(match[1], ""), text)
            settings |= {key: value.strip("\"'") for key, value in _LINE.findall(text)}
    return settings | variables


def _logins(settings: Mapping[str, str], known: list[str]) -> Iterator[Site]:
    """A site for each login, which npm files under the start of an address, without its scheme.

    One that fits no known site is served too: a repository's own `.npmrc` may name that registry.
    """
    places = {key.rpartition(":")[0] for key in settings if key.startswith("//")}
    for place in sorted(places, key=lambda place: (-len(place), place)):
        if header := _authorization(settings, place):
            start = f"{place.rstrip('/')}/"
            urls = [url for url in known if url.partition(":")[2].startswith(start)]
            # A login for loopback alone was left by a test registry, whose port a project may want.
            if not urls and not re.match(r"//(localhost|127\.|\[::1)", start):
                urls = [f"https:{start}"]
            yield from sites_at(urls, PATHS, authorization=header)


def _authorization(settings: Mapping[str, str], place: str) -> str:
    if token := settings.get(f"{place}:_authToken"):
        return f"Bearer {token}"
    if encoded := settings.get(f"{place}:_auth"):
        return f"Basic {encoded}"
    with suppress(KeyError, ValueError):
        return basic(settings[f"{place}:username"], b64decode(settings[f"{place}:_password"]).decode())
    return ""
