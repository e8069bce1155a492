"""The little of DNS (RFC 1035) that a stub resolver needs: one question in, at most one address out."""

import socket
import struct
from typing import NamedTuple

PORT = 53
_HEADER = struct.Struct(">HHHHHH")
_TYPE_A = 1
_MAX_LABEL = 63
_MAX_NAME = 255
_IS_RESPONSE = 0x8000
_ANSWER_FLAGS = 0x8580  # a response, authoritative, recursion desired and available
_NO_SUCH_NAME = 3
_SECONDS_TO_LIVE = 60


class Question(NamedTuple):
    name: str  # in lower case, with no dot at its end
    wants_address: bool
    id: int
    encoded: bytes


def parse_question(message: bytes) -> Question | None:
    """None for anything but a query. Nothing precedes its name, so a compression pointer there is malformed."""
    if len(message) < _HEADER.size:
        return None
    query_id, flags, questions, *_ = _HEADER.unpack_from(message)
    if flags & _IS_RESPONSE or not questions:
        return None
    labels = []
    offset = _HEADER.size
    while offset < min(len(message), _HEADER.size + _MAX_NAME) and 0 < (length := message[offset]) <= _MAX_LABEL:
        labels.append(message[offset + 1 : offset + 1 + length])
        offset += 1 + length
    ending = message[offset : offset + 5]  # the root label, the type and the class
    if len(ending) < 5 or ending[0]:
        return None
    name = b".".join(labels).lower().decode("ascii", "backslashreplace")
    return Question(name, int.from_bytes(ending[1:3], "big") == _TYPE_A, query_id, message[_HEADER.size : offset + 5])


def answer(question: Question, address: str | None) -> bytes:
    """With no address, the name does not exist. With one, it has no record of any other type."""
    record = b""
    if address and question.wants_address:
        record = struct.pack(">HHHIH", 0xC000 | _HEADER.size, _TYPE_A, 1, _SECONDS_TO_LIVE, 4) + socket.inet_aton(
            address
        )
    flags = _ANSWER_FLAGS | (0 if address else _NO_SUCH_NAME)
    return _HEADER.pack(question.id, flags, 1, bool(record), 0, 0) + question.encoded + record
