"""The means by which a kind of registry finds out what this host uses."""

import hashlib
import json
import mmap
import os
import re
import shutil
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cujo_sandbox.gateway.policy import endpoint_of, is_public
from cujo_sandbox.gateway.sites import Site, with_login
from cujo_sandbox.options import Options
from cujo_sandbox.tools.tool import Tool

if TYPE_CHECKING:
    import httpx

CACHE_SECONDS = 24 * 3600
PAGE_SECONDS = 5
MAX_PAGE_START = 2**16  # bytes read; the first links are enough


@dataclass
class Answer:
    """What a tool or a registry said. It is kept on the disk, so it holds no login."""

    urls: list[str] = field(default_factory=list)
    configuration: list[str] = field(default_factory=list)  # the files that the tool reads, or would
    complete: bool = True
    need_login: bool = False  # those addresses want the registry's login too
    refusers: list[str] = field(default_factory=list)  # the registries that answer 403 for a package that they lack


@dataclass(frozen=True)
class Inquiry:
    kind: str
    options: Options
    tool: Tool | None  # the one that the kind names
    certificates: Callable[[], str]
    output_in_box: Callable[..., str | None]  # runs a program that boxes have and the host lacks

    @property
    def setting(self) -> tuple[str, ...]:
        """The addresses that the operator has set for this kind. They may hold logins."""
        return self.options.registries.get(self.kind, ())

    def program(self, name: str) -> Path | None:
        """The file on the host of one of the tool's programs."""
        folders = self.tool.mounts.values() if self.tool else ()
        found = next((folder / "bin" / name for folder in folders), None) or shutil.which(name)
        return Path(found).resolve() if found else None

    def built_in(self, name: str, pattern: bytes) -> str:
        """A default that a program has no command to print: the pattern's group, where it first stands in the file."""
        if program := self.program(name):
            with (
                suppress(OSError, ValueError),
                program.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
            ):
                found = re.search(pattern, content)
                return found[1].decode() if found else ""
        return ""

    def read_page(self, url: str, sites: Iterable[Site]) -> tuple[str, str | None]:
        """Where a page was found, and how it starts if it is there. Raises OSError if the registry is down."""
        with self._asking(url, sites) as response:
            if response.status_code in (401, 404):  # a private index need not have the page
                return url, None
            return str(response.url), next(response.raise_for_status().iter_text(MAX_PAGE_START), "")

    def status(self, url: str, sites: Iterable[Site]) -> int:
        """The status of a page. Raises OSError if there is no answer."""
        with self._asking(url, sites) as response:
            return response.status_code

    @contextmanager
    def _asking(self, url: str, sites: Iterable[Site]) -> Iterator["httpx.Response"]:
        import httpx

        trust = ssl.create_default_context(cadata=self.certificates())
        address, headers = with_login(url, sites)  # httpx drops the login on a redirect to another host
        try:
            with httpx.stream(
                "GET", address, headers=headers, verify=trust, timeout=PAGE_SECONDS, follow_redirects=True
            ) as response:
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise OSError(f"{url} does not answer") from error

    def remembered(self, question: object, ask: Callable[[], Answer]) -> Answer:
        """Today's answer to a question, or an older one if asking fails.

        A hiccup must not leave a file host unknown: it would look like a stranger to every install.
        """
        path = self.options.home / "boxes" / f"registries-{self.kind}-v4.json" if self.options.home else None
        earlier = None
        with suppress(OSError, ValueError, TypeError, KeyError):
            if path:
                stored = json.loads(path.read_text())
                answer = Answer(**stored["answer"])
                earlier = answer if stored["key"] == _key(question, answer) else None
                if earlier and time.time() - path.stat().st_mtime < CACHE_SECONDS:
                    return earlier
        answer = ask()
        if not answer.complete:
            answer = earlier or ask()
        if path and answer.complete and answer is not earlier:
            with suppress(OSError):
                path.write_text(json.dumps({"key": _key(question, answer), "answer": asdict(answer)}))
        return answer


def may_lead_to(registry: str, url: str) -> bool:
    """Whether a host that a registry names may be served to boxes. Only a private registry may name a private one."""
    if endpoint_of(registry).host == endpoint_of(url).host or all(map(is_public, _addresses(url))):
        return True
    own = _addresses(registry)
    return bool(own) and not any(map(is_public, own))


def _addresses(url: str) -> list[str]:
    try:
        return [str(address[0]) for *_, address in socket.getaddrinfo(endpoint_of(url).host, None)]
    except (OSError, UnicodeError):
        return []


def _key(question: object, answer: Answer) -> str:
    """A digest of all that an answer depends on."""
    changed = [os.path.exists(name) and os.stat(name).st_ctime_ns for name in answer.configuration]
    return hashlib.sha256(repr((question, changed)).encode()).hexdigest()
