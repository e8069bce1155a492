"""npm's scoped registries and logins, from the user's and the system's `npmrc`. Never from a repository's."""

import os
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.gateway.logins import Login, basic

_LINE = re.compile(r"^[ \t]*([^\s=;#][^\s=]*)[ \t]*=[ \t]*(.*?)[ \t]*(?:[ \t][;#].*)?$", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{(\w+)\??\}")
_PREFIX = "npm_config_"


def read_settings(files: Iterable[str]) -> dict[str, str]:
    """The first file wins, and variables win over files."""
    variables = {name[len(_PREFIX) :]: value for name, value in os.environ.items() if name.lower().startswith(_PREFIX)}
    variables = {key if key.startswith("//") else key.lower(): value for key, value in variables.items()}
    settings: dict[str, str] = {}
    for path in reversed([variables.get("userconfig") or Path.home() / ".npmrc", *files]):
        with suppress(OSError):
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
            text = _VARIABLE.sub(lambda match: os.environ.get(match[1], ""), text)
            settings |= {key: value.strip("\"'") for key, value in _LINE.findall(text)}
    return settings | variables


def scopes(settings: Mapping[str, str]) -> dict[str, str]:
    """Each scope, such as `@acme`, to its registry."""
    return {key.partition(":")[0]: url for key, url in settings.items() if re.fullmatch(r"@[\w.-]+:registry", key)}


def logins(settings: Mapping[str, str], registries: Iterable[str]) -> Iterator[Login]:
    """npm files a login under the start of an address, without its scheme."""
    known = [f"{url.rstrip('/')}/" for url in registries]
    places = {key.rpartition(":")[0] for key in settings if key.startswith("//")}
    for place in sorted(places, key=lambda place: (-len(place), place)):
        if header := _authorization(settings, place):
            start = f"{place.rstrip('/')}/"
            urls = [url for url in known if url.partition(":")[2].startswith(start)]
            # A login for loopback alone was left by a test registry, whose port a project may want.
            if not urls and not re.match(r"//(localhost|127\.|\[::1)", start):
                urls = [f"https:{start}"]
            yield from (Login(url, header, "npm") for url in urls)


def _authorization(settings: Mapping[str, str], place: str) -> str:
    if token := settings.get(f"{place}:_authToken"):
        return f"Bearer {token}"
    if encoded := settings.get(f"{place}:_auth"):
        return f"Basic {encoded}"
    with suppress(KeyError, ValueError):
        return basic(settings[f"{place}:username"], b64decode(settings[f"{place}:_password"]).decode())
    return ""
