"""Answers a request for an archive from the cache, which downloads it first if need be."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import BinaryIO

import aiohttp
from aiohttp import web

from cujo_sandbox.gateway.archives import Archives, Entry, audience_of
from cujo_sandbox.gateway.downloads import CHUNK, Download, Fetch, kept_headers
from cujo_sandbox.gateway.ledger import STALL_SECONDS
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import PackageRequest
from cujo_sandbox.gateway.upstream import Upstream

FRESH_SECONDS = 3600  # after this, the registry is asked whether it has replaced or withdrawn the file
_WHOLE = {"Accept-Encoding": "identity", "User-Agent": "cujo"}

ShelvedAnswer = tuple[int, dict[str, str], AsyncIterator[bytes]]  # the status, the headers and the body


class Shelf:
    def __init__(self, archives: Archives, upstream: Upstream) -> None:
        self._archives, self._upstream = archives, upstream
        self._downloads: dict[str, Download] = {}

    @asynccontextmanager
    async def answer(
        self, request: web.BaseRequest, url: str, package: PackageRequest, service: Service
    ) -> AsyncIterator[ShelvedAnswer | None]:
        """The archive at `url`, or None if the request is one for the registry itself."""
        key = f"{audience_of(package.site)} {url}"
        if key not in self._downloads and (found := await self._archives.open(key)):
            entry, file = found
            with file:
                if await self._is_current(key, entry, url, service):
                    yield _from_file(request, entry, file)
                    return
        if request.method != "GET" or "Range" in request.headers:
            yield None
            return
        # A client's retry gets a download of its own, or one stalled connection would fail them all.
        if key not in self._downloads or self._downloads[key].is_stalled:
            self._start(key, package.sign, lambda: self._upstream.follow(service, "GET", url, _WHOLE))
        with self._downloads[key] as download:
            yield (200, download.headers, download.pieces()) if await download.is_shared() else None

    def _start(self, key: str, sign: str, fetch: Fetch) -> None:
        def forget(_task: object) -> None:
            if self._downloads.get(key) is download:
                del self._downloads[key]

        download = self._downloads[key] = Download(self._archives, key, sign, fetch)
        download.task.add_done_callback(forget)

    async def _is_current(self, key: str, entry: Entry, url: str, service: Service) -> bool:
        if time.time() - entry.checked < FRESH_SECONDS:
            return True
        with suppress(OSError, ValueError, aiohttp.ClientError):  # a registry that is down has changed nothing
            asking = self._upstream.follow(service, "HEAD", url, _WHOLE)
            async with await asyncio.wait_for(asking, STALL_SECONDS) as response:
                if response.status == 200 and response.content_type == "text/html":
                    return True  # nor has one that shows a maintenance page
                now = kept_headers(response)
                changed = any(now.get(name, value) != value for name, value in entry.headers.items())
                if response.status in (401, 404, 410) or (response.status == 200 and changed):
                    return False
            self._archives.confirm(key, entry)
        return True


def _from_file(request: web.BaseRequest, entry: Entry, file: BinaryIO) -> ShelvedAnswer:
    size = os.fstat(file.fileno()).st_size
    status, wanted, headers = 200, range(size), entry.headers | {"Accept-Ranges": "bytes"}
    with suppress(ValueError):  # a range that cannot be followed gets the whole file
        if "Range" in request.headers and (part := wanted[request.http_range]):
            status, wanted = 206, part
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"

    async def pieces() -> AsyncIterator[bytes]:
        for start in wanted[::CHUNK]:
            yield os.pread(file.fileno(), min(CHUNK, wanted.stop - start), start)

    return status, headers | {"Content-Length": str(len(wanted))}, pieces()
