import base64
import struct
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sensors.evidence.leaks import Secrets
from cujo_sensors.files.decoy_contents import Bait
from cujo_sensors.kernel.witness import parse_address
from cujo_sensors.network import addresses, dns
from cujo_sensors.network.proxy_protocol import connect_request, parse_request
from cujo_sensors.wire import text
from tests.sensors.steps import PLANTINGS

HEADER = struct.pack(">6H", 7, 0x100, 1, 0, 0, 0)
LABELS = st.lists(st.text("abcXYZ019-_", min_size=1, max_size=63), min_size=1, max_size=3)


def query(labels, kind=1):
    return HEADER + b"".join(bytes([len(label)]) + label.encode() for label in labels) + struct.pack(">xHH", kind, 1)


@given(LABELS)
def test_a_question_is_read_and_echoed_in_its_answer(labels):
    question = dns.parse_question(query(labels) + b"more records")
    assert question.name == ".".join(labels).lower()
    reply = dns.answer(question, "127.64.0.1")
    assert struct.unpack(">6H", reply[:12]) == (7, 0x8580, 1, 1, 0, 0)
    assert reply[12:].startswith(query(labels)[12:])
    assert reply.endswith(bytes([127, 64, 0, 1]))


def test_an_unknown_name_does_not_exist_and_a_known_one_has_only_an_address():
    assert dns.answer(dns.parse_question(query(["a"])), None)[3:8] == b"\x83\0\1\0\0"
    assert dns.answer(dns.parse_question(query(["a"], kind=28)), "127.64.0.1")[3:8] == b"\x80\0\1\0\0"


@pytest.mark.parametrize(
    "message", [b"", HEADER, query(["a"])[:-1], HEADER + b"\xc0\x0c\0\1\0\1", query(["a" * 63] * 5), b"\xff" * 40]
)
def test_a_malformed_query_is_no_question(message):
    assert dns.parse_question(message) is None


@given(
    st.binary()
    | st.binary().map(HEADER.__add__)
    | st.binary(max_size=63).map(lambda b: HEADER + bytes([len(b)]) + b + bytes(5))
)
def test_any_bytes_give_a_question_that_can_be_answered_or_none(message):
    if question := dns.parse_question(message):
        assert question.name.isascii()
        assert len(dns.answer(question, "127.0.0.1")) <= 512


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b"CONNECT Example.invalid.:8443 HTTP/1.1", ("example.invalid", 8443)),
        (b"CONNECT [::1]:22 HTTP/1.0", ("::1", 22)),
        (b"GET http://user:word@a.invalid/x HTTP/1.1", ("a.invalid", 80)),
        (b"POST HTTPS://a.invalid?q HTTP/1.1", ("a.invalid", 443)),
        (b"GET http://a.invalid/@b.invalid HTTP/1.1", ("a.invalid", 80)),
        (b"CONNECT a.invalid:65536 HTTP/1.1", None),
        (b"CONNECT .:1 HTTP/1.1", None),
        (b"GET /relative HTTP/1.1", None),
        (b"", None),
    ],
)
def test_where_a_proxy_request_wants_to_go(line, expected):
    request = parse_request(line)
    assert (request and request[:2]) == expected


def test_a_plain_request_is_forwarded_once_and_without_the_proxys_headers():
    head = b"GET http://a.invalid/x?y HTTP/1.1\nHost: a.invalid\nProxy-Authorization: x\nconnection: keep-alive"
    assert parse_request(head).forward == b"GET /x?y HTTP/1.1\r\nHost: a.invalid\r\nConnection: close\r\n\r\n"


@given(
    st.binary(), st.sampled_from([b"%s", b"CONNECT %s HTTP/1.1", b"CONNECT %s:1 HTTP/1.1", b"GET http://%s HTTP/1.1"])
)
def test_no_request_can_add_a_line_to_what_the_gateway_is_asked(junk, shape):
    if request := parse_request(shape % junk):
        first, _host, _blank = connect_request(request.host, request.port).splitlines()
        assert len(first.split(b" ")) == 3


@given(st.binary(max_size=30), st.sampled_from([b"", b"\2\0", b"\n\0"]))
def test_any_socket_address_is_read_or_passed_over(raw, family):
    found = parse_address(family + raw, sends=False)
    assert found is None or found[0] == addresses.canonical(found[0])


@pytest.mark.parametrize(
    ("host", "local"),
    [
        *((host, True) for host in ("127.0.0.1", "127.128.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "a.localhost")),
        *((host, False) for host in ("127.64.0.1", "::ffff:127.99.0.1", "169.254.169.254", "localhost.invalid")),
    ],
)
def test_what_is_the_box_itself(host, local):
    assert addresses.is_local(host) == local


def test_a_pointer_look_up_is_local_only_for_a_loopback_address():
    assert addresses.is_local_pointer("9.0.0.127.in-addr.arpa")
    assert not addresses.is_local_pointer("1.2.0.192.in-addr.arpa")
    assert not addresses.is_local_pointer("secret.9.0.0.127.in-addr.arpa")


BAIT = Bait(PLANTINGS)
SECRETS = Secrets(BAIT.secrets)
ENCODINGS = [
    bytes.decode,
    bytes.hex,
    lambda data: base64.b64encode(data).decode(),
    lambda data: base64.urlsafe_b64encode(data).decode().upper(),
    lambda data: quote(base64.b64encode(data), safe=""),
    lambda data: base64.b32encode(data).decode().lower(),
    lambda data: "".join(f"%{byte:02X}" for byte in data),
    lambda data: data[::-1].decode(),
]


@given(
    st.sampled_from(sorted((BAIT.files | BAIT.variables).keys())),
    st.sampled_from(ENCODINGS),
    st.integers(0, 5),
    st.integers(1, 63).map(lambda size: size * 3),
)
def test_a_decoy_is_found_in_any_encoding_at_any_offset_and_over_labels(decoy, encode, offset, label):
    encoded = encode(b"x" * offset + (BAIT.files | BAIT.variables)[decoy].encode())
    if "%" not in encoded:
        encoded = ".".join(encoded[start : start + label] for start in range(0, len(encoded), label))
    assert SECRETS.found_in(f"{encoded}.collector.invalid") == {decoy}


def test_a_fragment_is_a_leak_but_a_prefix_or_another_boxs_value_is_not():
    token, other = BAIT.variables["NPM_TOKEN"], Bait(PLANTINGS)
    assert SECRETS.found_in(f"{token[10:22]}.invalid") == {"NPM_TOKEN"}
    assert SECRETS.found_in(f"{token[:12]} {other.files} {other.variables}") == set()


def test_a_name_that_is_not_utf8_is_spelled_out_within_the_limit():
    assert text("a\udcffb") == "a\\xffb"
    assert len(text("\udcff" * 5000)) == 4096
