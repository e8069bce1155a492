import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.errors import CujoError
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings

CLEAN = """\
install: make
test: true
boot: ./serve
smoke:
  - GET http://localhost:8000/health
timeout: 30
allow_hosts: [api.example.com, "*.cdn.example.com"]
mode: advisory
wake: false
tools: {python: 3.10, node: lts/*}
services: [postgres:16, redis]
env: {DEBUG: 1, EMPTY: ""}
setup: [make tables, make rows]
"""
EXPECTED = Policy(
    install="make",
    test="true",
    boot="./serve",
    smoke=("http://localhost:8000/health",),
    timeout=30,
    allow_hosts=("*.cdn.example.com", "api.example.com"),
    mode="advisory",
    wake=False,
    tools={"python": "3.10", "node": "lts/*"},
    services=("postgresql:16", "redis"),
    env={"DEBUG": "1", "EMPTY": ""},
    setup="make tables\nmake rows",
)


def parse(content, **ceilings):
    return parse_policy(content.encode() if isinstance(content, str) else content, ScanSettings(**ceilings))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "# Ours.\n---\n\n" + CLEAN.replace("\n", "  # why\n\n"),
        CLEAN.replace("mode: advisory", "Mode: Advisory").replace("api.example.com", "API.Example.com."),
        CLEAN.replace("wake: false", "wake: Off").replace("node:", "NodeJS:").replace("postgres:", "PostgreSQL:"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(content):
    assert parse(content) == EXPECTED
    assert parse(content).digest == EXPECTED.digest != Policy().digest


@pytest.mark.parametrize("content", ["", "# Nothing yet.\n", "---\n", "test:\nsmoke: []\ntimeout: ~\n"])
def test_an_empty_file_is_the_default(content):
    assert parse(content) == Policy()


def test_a_list_of_commands_runs_in_order():
    assert parse("test:\n  - make\n  - make check\n").test == "make\nmake check"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("test: a\ninstal: b\n", r":2: `instal`.*did you mean `install`"),
        ("image: evil\n", r":1: `image`: there is no such key"),
        ("test: a\n\ntest: b\n", r":3: `test`: it is already given on line 1"),
        ("test:\n  run: a\n", r":2: `test`: expected text"),
        ("timeout: soon\n", r":1: `timeout`: expected a whole number"),
        ("timeout: 3601\n", r":1: `timeout`: the operator allows at most 3600"),
        ("allow_hosts:\n  - a.example.com\n  - 10.0.0.1\n", r":3: `allow_hosts`: .* is an address"),
        ("allow_hosts: ['*.github.io']\n", r":1: `allow_hosts`: .* public suffix"),
        ("boot: a\nsmoke: [GET http://example.invalid:80/]\n", r":2: `smoke`: expected a line such as"),
        ("smoke: [GET http://localhost:80/]\n", r":1: `smoke`: it needs `boot`"),
        ("test: make\xa0check\n", r":1: `test`: it holds a no-break space"),
        ("mode: off\n", r":1: `mode`: expected `enforce` or `advisory`"),
        ("wake: never\n", r":1: `wake`: expected `true` or `false`"),
        ("tools: [python]\n", r":1: `tools`: expected names with values"),
        ("tools:\n  cobol: 1\n", r":2: `tools`: Cujo has no `cobol`"),
        ("tools:\n  node: $(id)\n", r":2: `tools`: expected a version"),
        ("services: [kafka]\n", r":1: `services`: Cujo has no `kafka`"),
        ("services: [redis:alpine]\n", r":1: `services`: expected a name, or a name and a version"),
        (f"services: [{'redis, ' * 9}]\n", r":1: `services`: it has 9 entries, and the limit is 8"),
        ("env:\n  A-B: c\n", r":2: `env`: a variable's name"),
        ("env:\n  A: [b]\n", r":2: `env`: expected text"),
        (f"env: {{A: &a {'x' * 40_000}, B: *a}}\n", r":1: `env`: it is longer than"),
        ("- test\n", r":1: expected keys"),
        ("test: a\n\tboot: b\n", r":2: this is not valid YAML"),
        ("#" * 70_000, r"larger than 64 KB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_the_key_and_the_line(content, message):
    with pytest.raises(CujoError, match=message):
        parse(content)


def test_the_operator_can_forbid_hosts():
    with pytest.raises(CujoError, match="the limit is 0"):
        parse("allow_hosts: a.example.com", max_allow_hosts=0)


PIECES = st.sampled_from([*CLEAN.split(), "\n", " ", "\t", "&a", "*a", "!!python/name:os.system", "{", "}", "? ", "\0"])


@given(st.binary(max_size=200) | st.lists(PIECES, max_size=20).map(" ".join))
def test_any_content_gives_a_policy_or_a_message_that_names_the_file(content):
    try:
        answer = parse(content)
    except CujoError as error:
        answer = str(error)
    assert isinstance(answer, Policy) or answer.startswith(".cujo.yml")
