"""Answers a request for an archive from the cache, which downloads it first if need be."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import BinaryIO

import aiohttp
from aiohttp import web

from cujo_sandbox.gateway.archives import Archives, Entry
from cujo_sandbox.gateway.downloads import CHUNK, Download, kept_headers
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import Site
from cujo_sandbox.gateway.upstream import Upstream

FRESH_SECONDS = 3600  # after this, the registry is asked whether it has replaced or withdrawn the file
_WHOLE = {"Accept-Encoding": "identity", "User-Agent": "cujo"}


class Shelf:
    def __init__(self, archives: Archives, upstream: Upstream) -> None:
        self._archives, self._upstream = archives, upstream
        self._downloads: dict[str, Download] = {}

    async def answer(
        self, request: web.BaseRequest, url: str, site: Site, service: Service
    ) -> web.StreamResponse | None:
        """None if the request is one for the registry itself."""
        # What came with a login is filed under that login's registry, where only a scan that has it looks.
        key = f"{site.url if site.is_logged_in else 'public'} {url}"
        if key not in self._downloads and (found := await self._archives.open(key)):
            entry, file = found
            with file:
                if await self._is_current(key, entry, url, service):
                    return await _send_file(request, entry, file)
        if request.method != "GET" or "Range" in request.headers:
            return None
        if key not in self._downloads:
            started = Download(self._archives, key, lambda: self._upstream.follow(service, "GET", url, _WHOLE))
            started.task.add_done_callback(lambda _: self._downloads.pop(key))
            self._downloads[key] = started
        with self._downloads[key] as download:
            if not await download.is_shared():
                return None
            return await send(request, 200, download.headers, download.pieces())

    async def _is_current(self, key: str, entry: Entry, url: str, service: Service) -> bool:
        if time.time() - entry.checked < FRESH_SECONDS:
            return True
        with suppress(OSError, ValueError, aiohttp.ClientError):  # a registry that is down has changed nothing
            async with await self._upstream.follow(service, "HEAD", url, _WHOLE) as response:
                now = kept_headers(response)
                changed = any(now.get(name, value) != value for name, value in entry.headers.items())
                if response.status in (401, 404, 410) or (response.status == 200 and changed):
                    return False
            self._archives.confirm(key, entry)
        return True


async def send(
    request: web.BaseRequest, status: int, headers: dict[str, str], pieces: AsyncIterator[bytes]
) -> web.StreamResponse:
    response = web.StreamResponse(status=status, headers=headers)
    await response.prepare(request)
    if request.method != "HEAD":
        async for piece in pieces:
            await response.write(piece)
    await response.write_eof()
    return response


async def _send_file(request: web.BaseRequest, entry: Entry, file: BinaryIO) -> web.StreamResponse:
    size = os.fstat(file.fileno()).st_size
    status, wanted, headers = 200, range(size), entry.headers | {"Accept-Ranges": "bytes"}
    with suppress(ValueError):  # a range that cannot be followed gets the whole file
        if "Range" in request.headers and (part := wanted[request.http_range]):
            status, wanted = 206, part
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"

    async def pieces() -> AsyncIterator[bytes]:
        for start in wanted[::CHUNK]:
            yield os.pread(file.fileno(), min(CHUNK, wanted.stop - start), start)

    return await send(request, status, headers | {"Content-Length": str(len(wanted))}, pieces())
