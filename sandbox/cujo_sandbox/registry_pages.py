"""Asks the registries about packages, from the trusted side and within a time limit."""

import re
import ssl
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import httpx
from packaging.utils import canonicalize_name

from cujo_sandbox.gateway.logins import login_for
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries import Registries

Release = tuple[str, str, str]  # the ecosystem, the name and the version
Read = Callable[[str, str], bytes]  # takes an address, and the type to accept

BUDGET_SECONDS = 10  # for one call of `ask`
MAX_PAGE = 32 * 2**20  # bytes
AT_ONCE = 4
# What reading a page, or looking for something in it, may raise.
UNANSWERED = (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]{0,213}", re.ASCII)


def ask[T](
    releases: Iterable[Release], look_up: Callable[[Release, Read], T | None], registries: Registries, options: Options
) -> dict[Release, T]:
    """A release is left out if its registry does not say, or not in time."""
    deadline = time.monotonic() + BUDGET_SECONDS
    wanted = [release for release in dict.fromkeys(releases) if _NAME.fullmatch(release[1])]
    if not wanted:
        return {}
    trust = ssl.create_default_context(cadata=certificates(options))

    def read(url: str, accept: str) -> bytes:
        login = login_for(url, registries.logins)
        headers = {"Accept": accept} | ({"Authorization": login.authorization} if login else {})
        return _read(client, url, headers, deadline)

    with httpx.Client(verify=trust, follow_redirects=True) as client, ThreadPoolExecutor(AT_ONCE) as pool:
        answers = pool.map(lambda release: look_up(release, read), wanted)
        return {release: answer for release, answer in zip(wanted, answers, strict=True) if answer is not None}


def pages_of(release: Release, registries: Registries) -> list[str]:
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
