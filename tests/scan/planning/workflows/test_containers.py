import json

import pytest
from hypothesis import given

from tests.scan.shapes import as_on_windows, few, fields

COMPOSE = """\
x-login: &login {POSTGRES_USER: shop}
x-base: &base {image: "postgres:${PG:-15}"}
services:
  db:
    <<: [*base]
    environment:
      <<: *login
      POSTGRES_PASSWORD: ${PASSWORD?}$$
      POSTGRES_DB: ${PASSWORD:+parcels}
    ports: [{target: 5432, published: "5433"}]
  cache: {image: redis, profiles: [extra]}
  web: {build: ., depends_on: [db, db, web]}
"""


def servers(recipe):
    return [(each.tool, each.version, each.host_name, each.ports) for each in recipe.services]


def logins(recipe):
    return [(each.user, each.password, each.database) for each in recipe.services]


def test_a_jobs_services_have_their_logins_and_ports(follow):
    services = {
        "DB": {"image": "postgres:${{ matrix.pg }}", "env": {"POSTGRES_PASSWORD": "pw"}, "ports": ["5433:5432"]},
        "cache": {"image": "redis", "ports": ["6379/tcp"]},
        "off": {"image": "${{ matrix.none }}"},
        "mail": {"image": "mailpit"},
    }
    env = {"PORTS": "${{ job.services.db.ports[5432] }} ${{ job.services.cache.ports['6379'] }}"}
    recipe = follow(services=services, env=env, strategy={"matrix": {"pg": ["15", "16"]}})
    assert servers(recipe) == [("postgresql", "16", "db", (5433, 5432)), ("redis", "", "cache", (6379,))]
    assert (logins(recipe)[0], recipe.variables) == (("", "pw", ""), {"PORTS": "5433 6379"})
    assert [each.what for each in recipe.skipped] == ["the service mail"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("docker run -d --name kv -p 6380:6379 redis:7 redis-server -p 1", [("redis", "7", "kv", (6380, 6379))]),
        ("sudo docker run --rm -t -v data:/var/lib/mysql --env=A=b mysql:8.4", [("mysql", "8", "", (3306,))]),
        ("docker run -v data:/var/lib/mysql acme/backup", []),
        ("docker run acme/migrate up", []),
        ("docker compose exec web migrate up", []),
        ("docker compose down", []),
        ("sudo systemctl start postgresql.service", [("postgresql", "", "", (5432,))]),
        ("sudo service mongod start", [("mongodb", "", "", (27017,))]),
        ("sudo apt install postgresql-16; sudo /etc/init.d/postgresql restart", [("postgresql", "16", "", (5432,))]),
        ("sudo systemctl stop mysql", []),
        ("redis-server --port 7000 &", [("redis", "", "", (7000, 6379))]),
        ("redis-server --version", []),
        (
            {"uses": "acme/redis-action@1", "with": {"redis-version": "6", "redis-port": "6380"}},
            [("redis", "6", "redis", (6380, 6379))],
        ),
        ({"uses": "redis/lint@1"}, []),
    ],
)
def test_a_step_may_start_a_server(follow, step, expected):
    assert servers(follow(step, files={"compose.yml": COMPOSE})) == expected


@pytest.mark.parametrize(
    "step",
    [
        "docker run -e POSTGRES_USER -e POSTGRES_PASSWORD=$PW --env POSTGRES_DB=parcels postgres",
        {"uses": "acme/setup-postgres@1", "with": {"username": "shop", "password": "pw", "postgresql db": "parcels"}},
    ],
)
def test_a_step_gives_the_login(follow, step):
    assert logins(follow(step, env={"POSTGRES_USER": "shop", "PW": "pw"})) == [("shop", "pw", "parcels")]


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_a_compose_file_is_read_with_its_own_variables_only(follow, save, monkeypatch):
    monkeypatch.setenv("PG", "9")
    recipe = follow("docker compose up -d", files={"compose.yml": save(COMPOSE), ".env": save("PASSWORD='${PG}'\n")})
    assert servers(recipe) == [("postgresql", "15", "db", (5433, 5432))]
    assert logins(recipe) == [("shop", "${PG}$", "parcels")]
    assert [each.what for each in recipe.skipped] == ["the service web"]


@pytest.mark.parametrize(
    ("command", "started"),
    [
        ("docker-compose -f ci/compose.yml up cache", [("cache", "")]),
        ("PG=16 docker compose -p cache -f ci/compose.yml up --wait web", [("db", "16")]),
        ("cd ci && docker compose up db", [("db", "17")]),
    ],
)
def test_only_what_is_asked_for_starts(follow, command, started):
    files = {"ci/compose.yml": COMPOSE, "ci/compose.override.yml": "services: {db: {image: 'postgres:17'}}"}
    assert [(each.host_name, each.version) for each in follow(command, files=files).services] == started


@pytest.mark.parametrize(
    ("files", "reason"), [({}, "not in the repository"), ({"compose.yml": "a: ["}, "not valid YAML")]
)
def test_a_compose_file_that_cannot_be_read_is_on_record(follow, files, reason):
    [skipped] = follow("docker compose up", files=files).skipped
    assert reason in skipped.reason


@few
@given(fields("<<", "ports", "environment", "env", "env_file", "depends_on", "profiles", "path", "db"))
def test_a_service_of_any_shape_can_be_read(follow, service):
    services = {"db": service | {"image": "redis"}}
    recipe = follow(
        "docker compose up db", services=services, files={"compose.yml": json.dumps({"services": services})}
    )
    assert {each.tool for each in recipe.services} <= {"redis"}
