"""Reads from a class file its methods, their lines, and what each refers to. It runs none of it."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

_STATIC, _NATIVE, _ABSTRACT = 0x0008, 0x0100, 0x0400
_TEXT, _CLASS, _STRING, _METHOD_HANDLE = 1, 7, 8, 15
_DYNAMIC = (17, 18)
# The layout of each other kind of constant.
_CONSTANTS = {
    **dict.fromkeys((_CLASS, _STRING, 16, 19, 20), ">H"),
    **dict.fromkeys((9, 10, 11, 12, *_DYNAMIC), ">HH"),
    3: ">i",
    4: ">f",
    5: ">q",
    6: ">d",
    _METHOD_HANDLE: ">BH",
}
_LDC, _TABLE_SWITCH, _LOOKUP_SWITCH, _WIDE, _IINC = 18, 170, 171, 196, 132
_WITH_CONSTANT = {19, 20, *range(178, 188), 189, 192, 193, 197}
# The bytes of each instruction that has operands.
_SIZES = {
    **dict.fromkeys((16, _LDC, *range(21, 26), *range(54, 59), 169, 188), 2),
    **dict.fromkeys((17, _IINC, *range(153, 169), *_WITH_CONSTANT, 198, 199), 3),
    197: 4,
    185: 5,
    186: 5,
    200: 5,
    201: 5,
}


class Member(NamedTuple):
    owner: str  # as in "java/io/File"
    name: str
    descriptor: str


class JavaMethod(NamedTuple):
    name: str
    descriptor: str
    parameters: list[str]  # their names, each empty if the compiler kept none
    lines: list[int]
    code: bytes  # without the places of constants, which move from release to release; empty if it is abstract
    constants: list[object]  # the texts, numbers and `Member`s that it uses
    is_native: bool = False


class _Bytes:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0

    def take(self, count: int) -> bytes:
        self._at += count
        return self._content[self._at - count : self._at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def short(self) -> int:
        return int(self.unpack(">H")[0])

    def table(self, layout: str) -> list[tuple[Any, ...]]:
        return [self.unpack(layout) for _ in range(self.short())]


class ClassFile:
    """Raises `struct.error` or a `LookupError` if the content is no class."""

    def __init__(self, content: bytes) -> None:
        reader = _Bytes(content[8:])
        self._pool = _read_pool(reader)
        flags, own, parent = reader.unpack(">HHH")
        self.name, self.is_abstract = self._class_name(own), bool(flags & _ABSTRACT)
        self.parents = [self._class_name(index) for (index,) in ((parent,), *reader.table(">H")) if index]
        self._members(reader)  # the fields
        methods, attributes = self._members(reader), self._attributes(reader)
        self.source_file = self._text(attributes["SourceFile"].short()) if "SourceFile" in attributes else ""
        sites = attributes.get("BootstrapMethods", _Bytes(b"\0\0"))
        self._call_sites = [(sites.short(), sites.table(">H"))[1] for _ in range(sites.short())]
        self.methods = [self._method(*method) for method in methods]

    def _text(self, index: int) -> str:
        return str(self._pool[index][1])

    def _class_name(self, index: int) -> str:
        return self._text(self._pool[index][1])

    def _attributes(self, reader: _Bytes) -> dict[str, _Bytes]:
        headers = (reader.unpack(">HI") for _ in range(reader.short()))
        return {self._text(name): _Bytes(reader.take(size)) for name, size in headers}

    def _members(self, reader: _Bytes) -> list[tuple[int, str, str, dict[str, _Bytes]]]:
        headers = (reader.unpack(">HHH") for _ in range(reader.short()))
        return [(flags, self._text(name), self._text(kind), self._attributes(reader)) for flags, name, kind in headers]

    def _method(self, flags: int, name: str, descriptor: str, attributes: dict[str, _Bytes]) -> JavaMethod:
        if not (body := attributes.get("Code")):
            return JavaMethod(name, descriptor, [], [], b"", [], bool(flags & _NATIVE))
        code, used = _split_code(body.take(body.unpack(">HHI")[2]))
        body.table(">HHHH")  # the handlers
        tables = {"LineNumberTable": _Bytes(b"\0\0"), "LocalVariableTable": _Bytes(b"\0\0"), **self._attributes(body)}
        variables = tables["LocalVariableTable"].table(">HHHHH")
        names = {slot: self._text(text) for start, _, text, _, slot in variables if start == 0}
        parameters, slot = [], 0 if flags & _STATIC else 1
        for kind in re.findall(r"\[*(?:L[^;]*;|[A-Z])", descriptor.partition(")")[0]):
            parameters.append(names.get(slot, ""))
            slot += 2 if kind in ("J", "D") else 1
        lines = [line for _, line in tables["LineNumberTable"].table(">HH")]
        constants = [constant for index in used for constant in self._constants(index)]
        return JavaMethod(name, descriptor, parameters, lines, code, constants)

    def _constants(self, index: int) -> Iterator[object]:
        """Yield what an entry of the pool stands for. A lambda or a concatenation stands for its parts."""
        tag, first, *rest = self._pool[index]
        if tag in (9, 10, 11):
            _, name, descriptor = self._pool[rest[0]]
            yield Member(self._class_name(first), self._text(name), self._text(descriptor))
        elif tag == _METHOD_HANDLE:
            yield from self._constants(rest[0])
        elif tag in _DYNAMIC:
            for (argument,) in self._call_sites[first]:
                yield from self._constants(argument)
        else:
            yield self._text(first) if tag in (_CLASS, _STRING, 16) else first


def _read_pool(reader: _Bytes) -> list[tuple[Any, ...]]:
    pool: list[tuple[Any, ...]] = [()]
    count = reader.short()
    while len(pool) < count:
        tag = reader.take(1)[0]
        if tag == _TEXT:
            pool.append((tag, reader.take(reader.short()).decode(errors="replace")))
        else:
            pool += [(tag, *reader.unpack(_CONSTANTS[tag]))] * (2 if tag in (5, 6) else 1)
    return pool


def _split_code(code: bytes) -> tuple[bytes, list[int]]:
    """Return a method's instructions without their constants and jumps, and the constants' places in the pool."""
    kept, used, at = bytearray(), [], 0
    while at < len(code):
        operation, size = code[at], _SIZES.get(code[at], 1)
        if operation == _LDC or operation in _WITH_CONSTANT:
            used.append(int.from_bytes(code[at + 1 : at + min(size, 3)], "big"))
        elif operation in (_TABLE_SWITCH, _LOOKUP_SWITCH):
            start = at + 4 - at % 4
            first, second = struct.unpack_from(">ii", code + bytes(4), start + 4)
            size = start - at + (12 + 4 * (second - first + 1) if operation == _TABLE_SWITCH else 8 + 8 * first)
        elif operation == _WIDE:
            size = 6 if code[at + 1] == _IINC else 4
        # A small number is part of its instruction, and text can be spelt in those.
        kept += code[at : at + size] if operation in (16, 17) else bytes([_LDC if operation == 19 else operation])
        at += max(size, 1)
    return bytes(kept), used
