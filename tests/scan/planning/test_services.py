import pytest
from hypothesis import given

from cujo_service.scan.planning.services import from_image, with_own_ports
from tests.scan.shapes import soup


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("postgres", ("postgresql", "")),
        ("mirror.invalid:5000/library/Postgres:16.2-alpine@sha256:0123", ("postgresql", "16")),
        ("postgis/postgis:15-3.4", ("postgresql", "15")),
        ("pgvector/pgvector:0.8.0-pg17", ("postgresql", "17")),
        ("mariadb:11", ("mysql", "")),
        ("valkey/valkey:latest", ("valkey", "")),
        ("mongo:7", ("mongodb", "7")),
        ("mongo-express", None),
        ("redis/insight", None),
    ],
)
def test_an_image_stands_for_a_server(image, expected):
    service = from_image(image, "ci.yml")
    assert (service and (service.tool, service.version)) == expected


@pytest.mark.parametrize(
    ("port", "ports"),
    [
        ("127.0.0.1:6380:6379/tcp", (6380, 6379)),
        ("6379", (6379,)),
        ("8001:8001", (6379,)),
        ("80:6379", (6379,)),
        ("99999:6379", (6379,)),
    ],
)
def test_a_mapped_port_comes_first_if_a_box_can_bind_it(port, ports):
    assert from_image("redis", "ci.yml", ports=[port]).ports == ports


def test_a_server_takes_only_its_own_variables():
    env = {"POSTGRES_PASSWORD": "a", "POSTGRES_HOST_AUTH_METHOD": "trust", "MARIADB_ROOT_PASSWORD": "b"}
    found = [from_image(image, "ci.yml", "../name", env) for image in ("postgres", "mysql")]
    assert [(each.password, each.root_password, each.host_name) for each in found] == [("", "", ""), ("", "b", "")]


def test_servers_in_one_box_share_no_port():
    ports = {"b": "6380:6379", "c": "6379", "d": "6379"}
    services = [from_image("redis", "ci.yml", name, ports=[port]) for name, port in ports.items()]
    assert [(each.host_name, each.ports) for each in with_own_ports(services)] == [
        ("b", (6380,)),
        ("c", (6379,)),
    ]


@given(soup(*":/@0٣", "pg", "6379", "65536"))
def test_any_tag_and_port_can_be_read(text):
    service = from_image(f"redis:{text}", "ci.yml", text, ports=[text, f"{text}:6379"])
    assert not service or all(1024 <= port < 2**16 for port in service.ports)
