"""One download of an archive, which any number of boxes read while it comes in."""

import asyncio
import hashlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import BinaryIO

import aiohttp

from cujo_sandbox.gateway.archives import Archives
from cujo_sandbox.gateway.inspection import Ending, has_sign
from cujo_sandbox.gateway.ledger import STALL_SECONDS

CHUNK = 2**18
UNWATCHED_BYTES = 2**25  # a download that nobody waits for any more is finished only up to this size
KEPT_HEADERS = ("Content-Type", "Content-Length", "Content-Encoding", "ETag", "Last-Modified")

Fetch = Callable[[], Awaitable[aiohttp.ClientResponse]]


class Download:
    def __init__(self, archives: Archives, key: str, sign: str, fetch: Fetch) -> None:
        self.headers: dict[str, str] = {}
        self._archives, self._key, self._sign, self._fetch = archives, key, sign, fetch
        self._heard_at = time.monotonic()
        self._file: BinaryIO | None = None
        self._size = 0
        self._whole = False
        self._readers = 0
        self._progress = asyncio.Event()
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: self._tell())

    def __enter__(self) -> "Download":
        self._readers += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._readers -= 1
        self._tell()

    @property
    def is_stalled(self) -> bool:
        return time.monotonic() - self._heard_at >= STALL_SECONDS

    async def is_shared(self) -> bool:
        """False if the answer is no archive that can be kept, so that each box must ask for itself."""
        while not self.headers and not self.task.done():
            await self._progress.wait()
        return bool(self.headers)

    async def pieces(self) -> AsyncIterator[bytes]:
        assert self._file
        sent = 0
        while sent < self._size or not self.task.done():
            if sent < self._size:
                piece = os.pread(self._file.fileno(), min(CHUNK, self._size - sent), sent)
                sent += len(piece)
                yield piece
            else:
                await self._progress.wait()
        if not self._whole:
            async for piece in self._rest(sent):
                yield piece

    async def _rest(self, sent: int) -> AsyncIterator[bytes]:
        """The disk is full, or the download broke off: the box gets the rest straight from the registry."""
        async with await self._fetch() as response:
            if response.status != 200 or kept_headers(response) != self.headers:
                raise aiohttp.ClientPayloadError("the archive changed")
            async for piece in response.content.iter_chunked(CHUNK):
                if len(piece) > sent:
                    yield piece[sent:]
                sent = max(sent - len(piece), 0)

    async def _run(self) -> None:
        with suppress(OSError, ValueError, aiohttp.ClientError):
            self._file = self._archives.draft()
            async with await self._fetch() as response:
                # With neither header, a body that is cut off looks whole.
                has_end = response.content_length is not None or "Transfer-Encoding" in response.headers
                if response.status == 200 and has_end:
                    self.headers = kept_headers(response)
                    await self._save(response, self._file)

    async def _save(self, response: aiohttp.ClientResponse, file: BinaryIO) -> None:
        digest, checksum, ending = hashlib.sha256(), hashlib.sha512(), Ending(self.headers)
        async for piece in response.content.iter_chunked(CHUNK):
            limit = self._archives.max_bytes if self._readers else min(self._archives.max_bytes, UNWATCHED_BYTES)
            if self._size + len(piece) > limit or file.write(piece) != len(piece):
                return
            digest.update(piece)
            checksum.update(piece)
            ending.feed(piece)
            self._heard_at = time.monotonic()
            self._size += len(piece)
            self._tell()
        self._whole = True
        if has_sign(ending.start, self.headers, self._sign) and not ending.is_cut_off:
            self._archives.keep(self._key, file, digest.hexdigest(), checksum.hexdigest(), self.headers)

    def _tell(self) -> None:
        self._progress.set()
        self._progress = asyncio.Event()
        if self._file and self.task.done() and not self._readers:
            self._file.close()


def kept_headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    found = {name: response.headers[name] for name in KEPT_HEADERS if name in response.headers}
    return {"Content-Type": "application/octet-stream"} | found
