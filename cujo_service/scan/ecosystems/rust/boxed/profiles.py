"""Reads what `rustc -C instrument-coverage` makes: the counters that a program writes, and the map from them to lines.

LLVM's own tools for that are in neither rustup's default toolchain nor conda-forge's, and must match the compiler's
version. The formats are those of LLVM's "Code Coverage Mapping Format" and "Instrumentation Profile Format".
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

FunctionId = tuple[int, int]  # the hashes of its name and of its structure


class Layout(NamedTuple):
    """Where a version of the raw profile has its fields."""

    header_words: int
    counters_delta_word: int
    record_bytes: int
    counter_count_offset: int


_LAYOUTS = {8: Layout(11, 8, 48, 40), 9: Layout(14, 10, 64, 48), 10: Layout(16, 10, 64, 48)}
_ZERO, _COUNTER, _SUBTRACTION = 0, 1, 2  # a term's lowest two bits; 3 is an addition
_BRANCH = 4 << 3
_GAP = 1 << 31


class Region(NamedTuple):
    path: str
    lines: range
    has_run: bool


def counters_in(profile: bytes) -> Iterator[tuple[FunctionId, tuple[int, ...]]]:
    """Each function's counters in a .profraw file. Raises for a version whose layout is not known."""
    layout = _LAYOUTS[struct.unpack_from("<I", profile, 8)[0]]
    header = struct.unpack_from(f"<{layout.header_words}q", profile)
    records_start, record_count = 8 * layout.header_words + header[2], header[3]
    counters_start = records_start + record_count * layout.record_bytes + header[4]
    for offset in range(0, record_count * layout.record_bytes, layout.record_bytes):
        name, structure, pointer = struct.unpack_from("<QQq", profile, records_start + offset)
        (count,) = struct.unpack_from("<I", profile, records_start + offset + layout.counter_count_offset)
        # The pointer is relative to its own record.
        place = counters_start + pointer + offset - header[layout.counters_delta_word]
        yield (name, structure), struct.unpack_from(f"<{count}Q", profile, place)


def regions_in(binary: bytes, counters: dict[FunctionId, list[int]]) -> Iterator[Region]:
    """Each stretch of code in a program or an .rlib, and whether the counters show that it ran."""
    for elf in _objects(binary):
        sections = list(_sections(elf))
        tables = dict(table for name, data in sections if name == b"__llvm_covmap" for table in _file_tables(data))
        for data in (data for name, data in sections if name == b"__llvm_covfun"):
            position = 0
            while position + 28 <= len(data):
                name, size, structure, table = struct.unpack_from("<QIQQ", data, position)
                if table in tables:
                    mapping = _Numbers(data[position + 28 : position + 28 + size])
                    yield from _regions(mapping, tables[table], counters.get((name, structure), []))
                position = _aligned(position + 28 + size)


class _Numbers:
    """A stream of LEB128 numbers."""

    def __init__(self, data: bytes) -> None:
        self._data, self._position = data, 0

    def next(self) -> int:
        number = shift = 0
        while True:
            byte = self.take(1)[0]
            number, shift = number | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return number

    def take(self, size: int) -> bytes:
        self._position += size
        return self._data[self._position - size : self._position]


def _regions(mapping: _Numbers, table: list[str], counts: list[int]) -> Iterator[Region]:
    paths = [table[mapping.next()] for _ in range(mapping.next())]
    expressions = [(mapping.next(), mapping.next()) for _ in range(mapping.next())]
    values: dict[int, int] = {}

    def value(term: int) -> int:
        tag, index = term & 3, term >> 2
        if tag in (_ZERO, _COUNTER):
            return counts[index] if tag == _COUNTER and index < len(counts) else 0
        if term not in values:
            left, right = map(value, expressions[index])
            values[term] = left - right if tag == _SUBTRACTION else left + right
        return values[term]

    for path in paths:
        line = 0
        for _ in range(mapping.next()):
            term = mapping.next()
            if term == _BRANCH:
                mapping.next(), mapping.next()
            line += mapping.next()
            _, more_lines, end_column = mapping.next(), mapping.next(), mapping.next()
            if (term == 0 or term & 3 != _ZERO) and not end_column & _GAP:
                yield Region(path, range(line, line + more_lines + 1), value(term) > 0)


def _file_tables(section: bytes) -> Iterator[tuple[int, list[str]]]:
    """Each table of file names, with the hash by which functions refer to it."""
    position = 0
    while position + 16 <= len(section):
        (size,) = struct.unpack_from("<I", section, position + 4)
        encoded = section[position + 16 : position + 16 + size]
        position = _aligned(position + 16 + size)
        header = _Numbers(encoded)
        count, plain_size, compressed_size = header.next(), header.next(), header.next()
        names = _Numbers(zlib.decompress(header.take(compressed_size)) if compressed_size else header.take(plain_size))
        table = [os.fsdecode(names.take(names.next())) for _ in range(count)]
        # The first is the compiler's working folder.
        paths = [os.path.normpath(os.path.join(table[0], name)) for name in table]
        yield int.from_bytes(hashlib.md5(encoded, usedforsecurity=False).digest()[:8], "little"), paths


def _objects(binary: bytes) -> Iterator[bytes]:
    """An ELF file itself, or the ELF members of an archive."""
    if binary.startswith(b"\x7fELF"):
        yield binary
    position = 8 if binary.startswith(b"!<arch>\n") else len(binary)
    while position + 60 <= len(binary):
        size = int(binary[position + 48 : position + 58])
        yield from _objects(binary[position + 60 : position + 60 + size])
        position += 60 + size + size % 2


def _sections(elf: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and content of each of LLVM's coverage sections."""
    start, entry_bytes, count, names_index = struct.unpack_from("<Q10xHHH", elf, 0x28)

    def header(index: int) -> tuple[int, ...]:
        return struct.unpack_from("<I20xQQI", elf, start + index * entry_bytes)  # name, offset, size, link

    # Numbers that need more than 16 bits are kept in the first header.
    names = header(header(0)[3] if names_index == 0xFFFF else names_index)[1]
    for name, offset, size, _ in map(header, range(count or header(0)[2])):
        if elf.startswith(b"__llvm_cov", names + name):
            yield elf[names + name : elf.index(b"\0", names + name)], elf[offset : offset + size]


def _aligned(position: int) -> int:
    return position + -position % 8
