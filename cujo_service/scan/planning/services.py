"""The servers that a box can run for a project's tests, and what a container image stands for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from cujo_service.scan.repository.policy import MAX_SERVICES

PORTS = {"postgresql": 5432, "mysql": 3306, "redis": 6379, "valkey": 6379, "mongodb": 27017}
_IMAGES = {
    r"postgres(ql)?|postgis|pgvector|timescaledb(-ha)?": "postgresql",
    r"mysql(-server)?|mariadb|percona(-server)?": "mysql",
    r"redis(-server|-stack|-stack-server)?": "redis",
    r"valkey(-server)?": "valkey",
    r"mongo(db)?(-community-server)?": "mongodb",
}
# The variables by which the usual images are told each of these.
_USER = ("POSTGRES_USER", "POSTGRESQL_USERNAME", "MYSQL_USER", "MARIADB_USER", "MONGO_INITDB_ROOT_USERNAME")
_PASSWORD = (
    *("POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD", "MYSQL_PASSWORD", "MARIADB_PASSWORD"),
    *("MONGO_INITDB_ROOT_PASSWORD", "REDIS_PASSWORD", "VALKEY_PASSWORD"),
)
_DATABASE = ("POSTGRES_DB", "POSTGRESQL_DATABASE", "MYSQL_DATABASE", "MARIADB_DATABASE")
_PREFIXES = {
    "postgresql": ("POSTGRES",),
    "mysql": ("MYSQL", "MARIADB"),
    "redis": ("REDIS",),
    "valkey": ("VALKEY", "REDIS"),
    "mongodb": ("MONGO",),
}
_HOST_NAME = re.compile(r"[a-z][a-z0-9_-]{0,62}")


@dataclass(frozen=True)
class WantedServer:
    tool: str
    path: str  # the file that asks for it
    version: str = ""
    host_name: str = ""
    ports: tuple[int, ...] = ()  # the one that tests use comes first
    user: str = ""
    password: str = ""
    root_password: str = ""  # MySQL's
    database: str = ""
    # For a PostgreSQL that a workflow installs on the runner itself: it has TLS, and may have the repository's rules.
    tls: bool = False
    access_rules: str = ""  # the path of a pg_hba.conf


def tool_for(image: str) -> str | None:
    name = image.partition("@")[0].rpartition("/")[2].partition(":")[0].lower()
    return next((tool for pattern, tool in _IMAGES.items() if re.fullmatch(pattern, name)), None)


def from_image(
    image: str, path: str, name: str = "", env: Mapping[str, str] | None = None, ports: Iterable[str] = ()
) -> WantedServer | None:
    """None for an image that is not one of these servers. `ports` are as Docker takes them, such as `5433:5432`."""
    if not (tool := tool_for(image)):
        return None
    own = {key: value for key, value in (env or {}).items() if key.startswith(_PREFIXES[tool])}

    def given(*names: str) -> str:
        return next((own[each] for each in names if own.get(each)), "")

    pairs = (each.removesuffix("/tcp").split(":") for each in ports)
    mapped = [pair[-2] for pair in pairs if len(pair) > 1 and pair[-1] == str(PORTS[tool])]
    numbers = [int(each) for each in mapped[:3] if re.fullmatch(r"[0-9]{4,5}", each) and 1024 <= int(each) < 2**16]
    # MariaDB's versions are not MySQL's, and an extension's image leads with the extension's.
    tag = "" if "mariadb" in image else image.partition("@")[0].rpartition("/")[2].partition(":")[2]
    version = re.search(r"(?<=pg)\d+", tag) or re.match(r"\d+", tag)
    return WantedServer(
        tool,
        path,
        version=version[0] if version else "",
        host_name=name.lower() if _HOST_NAME.fullmatch(name.lower()) else "",
        ports=tuple(dict.fromkeys((*numbers, PORTS[tool]))),
        user=given(*_USER),
        password="" if given("POSTGRES_HOST_AUTH_METHOD") == "trust" else given(*_PASSWORD),
        root_password=given("MYSQL_ROOT_PASSWORD", "MARIADB_ROOT_PASSWORD"),
        database=given(*_DATABASE),
    )


def with_own_ports(services: Iterable[WantedServer]) -> tuple[WantedServer, ...]:
    """Containers each have ports of their own, and a box has one set. A service left with none is dropped."""
    distinct = list(dict.fromkeys(services))[:MAX_SERVICES]
    owners = {service.ports[0]: service for service in reversed(distinct)}
    kept = []
    for service in distinct:
        if ports := tuple(port for port in service.ports if owners.setdefault(port, service) is service):
            kept.append(replace(service, ports=ports))
    return tuple(kept)
