"""Asks the registries about packages, from the trusted side and within a time limit."""

import hashlib
import json
import re
import ssl
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx

from cujo_sandbox.disk import trim
from cujo_sandbox.gateway.sites import Site, with_login
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.discovery import Registries
from cujo_sandbox.registries.interface import History, OnOutage, RegistryKind, Release

BUDGET_SECONDS = 10  # for one call of `histories` or `requirements`
MAX_PAGE = 32 * 2**20  # bytes
AT_ONCE = 4
HISTORIES = "upload-times"  # the folder in the home where they are kept
MAX_HISTORIES_MB = 64
# What reading a page, or looking for something in it, may raise.
_UNANSWERED = (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class _PackagePage:
    kind: RegistryKind
    url: str
    sites: tuple[Site, ...]
    client: httpx.Client
    deadline: float

    def read(self, accept: str) -> bytes:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise httpx.ConnectTimeout("no time is left")
        address, login = with_login(self.url, self.sites)
        page = bytearray()
        with self.client.stream("GET", address, headers={"Accept": accept, **login}, timeout=left) as response:
            for piece in response.raise_for_status().iter_bytes():
                page += piece
                if len(page) > MAX_PAGE:
                    raise ValueError("the page is too long")
                if time.monotonic() > self.deadline:
                    raise httpx.ReadTimeout("no time is left")
        return bytes(page)


def histories(
    releases: Iterable[Release], registries: Registries, options: Options, on_outage: OnOutage | None = None
) -> dict[Release, History]:
    """For each release, its package's history at the first registry that has that version."""

    def look_up(page: _PackagePage, version: str) -> History | None:
        is_logged_in = with_login(page.url, page.sites) != (page.url, {})
        key = hashlib.sha256(repr((page.url, is_logged_in)).encode()).hexdigest()
        kept = options.home / HISTORIES / key if options.home else None
        with suppress(OSError, *_UNANSWERED):
            if kept:
                stored = json.loads(kept.read_text())
                return _spelt_as(version, page.kind, {name: datetime.fromisoformat(stored[name]) for name in stored})
        dates = page.kind.release_dates(page.read(page.kind.history_type))
        history = {name: moment.replace(tzinfo=moment.tzinfo or UTC) for name, moment in dates.items()}
        with suppress(OSError):
            if kept and history:
                kept.parent.mkdir(exist_ok=True)
                kept.write_text(json.dumps(history, default=datetime.isoformat))
        return _spelt_as(version, page.kind, history)

    found = _ask(releases, look_up, registries, options, on_outage)
    if options.home:
        with suppress(OSError):
            trim(options.home / HISTORIES, MAX_HISTORIES_MB * 2**20)
    return found


def _spelt_as(version: str, kind: RegistryKind, history: History) -> History:
    """The history, with one version spelt as the caller does. Raises KeyError if it lacks that one."""
    alike = [name for name in history if kind.normal_version(name) == kind.normal_version(version)]
    if not alike:
        raise KeyError(version)
    others = {name: moment for name, moment in history.items() if name not in alike}
    return others | {version: min(history[name] for name in alike)}


def requirements(
    releases: Iterable[Release], registries: Registries, options: Options
) -> dict[Release, dict[str, str]]:
    """For each release, the ranges of its dependencies."""

    def look_up(page: _PackagePage, version: str) -> dict[str, str] | None:
        return page.kind.requirements(page.read(page.kind.requirements_type), version)

    return _ask(releases, look_up, registries, options)


def _ask[T](
    releases: Iterable[Release],
    look_up: Callable[[_PackagePage, str], T | None],
    registries: Registries,
    options: Options,
    on_outage: OnOutage | None = None,
) -> dict[Release, T]:
    """The first answer for each release. One is left out if its registry does not say, or not in time."""
    deadline = time.monotonic() + BUDGET_SECONDS
    kinds = {kind.name: kind for kind in KINDS if kind.name in registries.by_kind}
    wanted = [
        (kind, name, version)
        for kind, name, version in dict.fromkeys(releases)
        if kind in kinds and re.fullmatch(kinds[kind].package_name, name, re.ASCII)
    ]
    if not wanted:
        return {}

    def answer(release: Release) -> T | None:
        kind, name, version = release
        access = registries.by_kind[kind]
        sites = tuple(site.with_listings() for site in access.sites)
        is_down = False
        for url in kinds[kind].pages(access, name):
            try:
                return look_up(_PackagePage(kinds[kind], url, sites, client, deadline), version)
            except _UNANSWERED as error:
                is_down |= _is_outage(error)
        if is_down and on_outage:
            on_outage(release)
        return None

    trust = ssl.create_default_context(cadata=certificates(options))
    with httpx.Client(verify=trust, follow_redirects=True) as client, ThreadPoolExecutor(AT_ONCE) as pool:
        answers = zip(wanted, pool.map(answer, wanted), strict=True)
        return {release: found for release, found in answers if found is not None}


def _is_outage(error: Exception) -> bool:
    """Return whether a registry may well answer if it is asked again later."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code == httpx.codes.TOO_MANY_REQUESTS
    return isinstance(error, httpx.TimeoutException | httpx.NetworkError | httpx.RemoteProtocolError)
