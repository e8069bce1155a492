"""When versions were published, by the registries' own word."""

import hashlib
import json
import re
import ssl
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import httpx
from packaging.utils import canonicalize_name, canonicalize_version, parse_sdist_filename, parse_wheel_filename

from cujo_sandbox.gateway.logins import login_for
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries import Registries

Release = tuple[str, str, str]  # the ecosystem, the name and the version

BUDGET_SECONDS = 10  # for all of one scan's questions
MAX_PAGE = 32 * 2**20  # bytes
AT_ONCE = 4
_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]{0,213}", re.ASCII)
_ACCEPT = {"pypi": "application/vnd.pypi.simple.v1+json", "npm": "application/json", "crates": "*/*"}


def upload_times(releases: Iterable[Release], registries: Registries, options: Options) -> dict[Release, datetime]:
    """A release is left out if its registry does not say, or not in time."""
    deadline = time.monotonic() + BUDGET_SECONDS
    wanted = [release for release in dict.fromkeys(releases) if _NAME.fullmatch(release[1])]
    if not wanted:
        return {}
    trust = ssl.create_default_context(cadata=certificates(options))

    def look_up(release: Release) -> datetime | None:
        for url in _pages(release, registries):
            login = login_for(url, registries.logins)
            key = hashlib.sha256(repr((url, release[2], bool(login))).encode()).hexdigest()
            kept = options.home / "upload-times" / key if options.home else None
            with suppress(OSError, ValueError):
                if kept:
                    return datetime.fromisoformat(kept.read_text())
            headers = {"Accept": _ACCEPT[release[0]]} | ({"Authorization": login.authorization} if login else {})
            with suppress(httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                moment = _time_in(_read(client, url, headers, deadline), release)
                with suppress(OSError):
                    if kept:
                        kept.parent.mkdir(exist_ok=True)
                        kept.write_text(moment.isoformat())
                return moment
        return None

    with httpx.Client(verify=trust, follow_redirects=True) as client, ThreadPoolExecutor(AT_ONCE) as pool:
        return {release: moment for release, moment in zip(wanted, pool.map(look_up, wanted), strict=True) if moment}


def _pages(release: Release, registries: Registries) -> list[str]:
    ecosystem, name, _ = release
    if ecosystem == "pypi":
        return [f"{index.rstrip('/')}/{canonicalize_name(name)}/" for index in registries.python]
    if ecosystem == "npm" and (registry := registries.npm_scopes.get(name.partition("/")[0], registries.npm)):
        return [f"{registry.rstrip('/')}/{name.replace('/', '%2f')}"]
    if ecosystem == "crates" and registries.crates:
        folder = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
        return [registries.crates + f"{folder}/{name}".lower()]
    return []  # a Go proxy gives only the commit's time, which its author chooses


def _read(client: httpx.Client, url: str, headers: dict[str, str], deadline: float) -> bytes:
    if (left := deadline - time.monotonic()) <= 0:
        raise ValueError("no time is left")
    page = bytearray()
    with client.stream("GET", url, headers=headers, timeout=left) as response:
        for piece in response.raise_for_status().iter_bytes():
            page += piece
            if len(page) > MAX_PAGE or time.monotonic() > deadline:
                raise ValueError("the page is too long")
    return bytes(page)


def _time_in(page: bytes, release: Release) -> datetime:
    ecosystem, _, version = release
    if ecosystem == "npm":
        stamps = [json.loads(page)["time"][version]]
    elif ecosystem == "crates":
        stamps = [row["pubtime"] for row in map(json.loads, page.splitlines()) if row["vers"] == version]
    else:
        stamps = [file["upload-time"] for file in json.loads(page)["files"] if _is_of_version(file, version)]
    moments = map(datetime.fromisoformat, stamps)
    return min(moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in moments)


def _is_of_version(file: dict[str, Any], version: str) -> bool:
    name = file["filename"]
    try:
        parsed = parse_wheel_filename(name) if name.endswith(".whl") else parse_sdist_filename(name)
    except ValueError:
        return False
    return canonicalize_version(parsed[1]) == canonicalize_version(version)
