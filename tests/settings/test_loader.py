import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from cujo_service.errors import CujoError
from cujo_service.settings import Settings, load_settings, secrets
from cujo_service.settings.keys import keys
from cujo_service.settings.loader import Loader
from cujo_service.settings.section import Section

SECRET = "correct-horse-battery-staple"


@pytest.fixture
def load(tmp_path):
    def load(file=None, **environ):
        if file is not None:
            (tmp_path / "config.toml").write_bytes(file.encode() if isinstance(file, str) else file)
        return load_settings({"CUJO_HOME": str(tmp_path), **environ})

    return load


def test_a_variable_wins_over_the_file_and_that_over_what_setup_stored(load, tmp_path):
    secrets.store(tmp_path, {"CUJO_SCAN_TIMEOUT": "1", "CUJO_SCAN_MAX_TIMEOUT": "100", "CUJO_SCAN_CACHE_DAYS": "1"})
    scan = load("version = 1\n[scan]\ntimeout = 2\ncache_days = 2", CUJO_SCAN_TIMEOUT="3", CUJO_SCAN_CACHE_DAYS="").scan
    assert (scan.max_timeout, scan.cache_days, scan.timeout) == (100, 2, 3)


@pytest.mark.parametrize("text", ["a.invalid,b.invalid", " a.invalid  b.invalid ", '["a.invalid", "b.invalid"]'])
def test_a_list_in_a_variable(load, text):
    assert load(CUJO_SCAN_CODE_HOSTS=text).scan.code_hosts == ("a.invalid", "b.invalid")


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load("\ufeff# Ours\r\nversion = 1\r\n\r\n[scan]\r\ntimeout = 9 # s\r\n").scan.timeout == 9


def test_every_way_to_name_a_secret(load, tmp_path):
    (tmp_path / "token").write_text(f"\ufeff{SECRET}\r\n")
    secrets.store(tmp_path / "other", {"CUJO_BOARD_TOKEN": SECRET})
    loaded = [
        load(CUJO_BOARD_TOKEN=SECRET),
        load(CUJO_BOARD_TOKEN_FILE=str(tmp_path / "token")),
        load(CUJO_HOME=str(tmp_path / "other")),
        load('version = 1\nboard.token = { file = "token" }'),
        load('version = 1\nboard.token = { env = "MINE" }', MINE=SECRET),
    ]
    assert [settings.board.token.get_secret_value() for settings in loaded] == [SECRET] * 5
    assert SECRET not in repr(loaded)
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "other").rglob("*")] == [0, 0]


@pytest.mark.parametrize(
    ("file", "environ", "message"),
    [
        ("[scan]\ntimeout = 5", {}, "has no version"),
        ("version = 2", {}, "has version 2"),
        ("version = true", {}, "has version True"),
        ("version = 1\n[scan", {}, "not valid TOML"),
        ("version = 1".encode("utf-16"), {}, "not UTF-8"),
        pytest.param("#" * 2**21, {}, "larger than 1 MB", id="large"),
        pytest.param("version = 1\nx = " + "[" * 9000, {}, "not valid TOML", id="deep"),
        pytest.param("version = 1\n" + "x." * 1500 + "x = 1", {}, "config.toml", id="long key"),
        ("version = 1\n[scan]\ntimout = 5", {}, r"scan.timout in .*config.toml: .*Did you mean scan.timeout\?"),
        ("version = 1\n[scans]", {}, r"Did you mean scan\?"),
        ("version = 1\nscan = 5", {"CUJO_SCAN_TIMEOUT": "5"}, "scan in .*should be a table"),
        ("version = 1\nscan.timeout = 0", {}, "scan.timeout in .*greater than 0"),
        ("version = 1\nscan.timeout = true", {}, "scan.timeout in .*not true or false"),
        (f'version = 1\nboard.token = "{SECRET}"', {}, "board.token in .* is a secret's value"),
        (f'version = 1\nboard.token = "{SECRET}"', {"CUJO_BOARD_TOKEN": "x" * 20}, "is a secret's value"),
        (f'version = 1\nboard.token = {{ value = "{SECRET}" }}', {}, "board.token in .*env = "),
        (f'version = 1\nboard.token = {{ env = "{SECRET}" }}', {}, "board.token in .* not set"),
        (f'version = 1\nboard.tokn = "{SECRET}"', {}, "board.tokn"),
        ('version = 1\nboard.token = { env = "MINE" }', {}, "MINE, which is not set"),
        ('version = 1\nboard.token = { file = "gone" }', {}, "gone.*board.token.*No such file"),
        ('version = 1\nboard.token = { file = "~nobody-at-all/x" }', {}, "No such file"),
        ('version = 1\nboard.host = { env = "MINE" }', {"MINE": SECRET}, "board.host in .*only a secret"),
        (None, {"CUJO_SANDBOX": "none"}, "CUJO_SANDBOX: .*'docker' or 'bubblewrap'"),
        (None, {"CUJO_SCAN_TIMEOUT": SECRET}, "CUJO_SCAN_TIMEOUT: .*integer"),
        (None, {"CUJO_BOARD_TOKEN_FILE": SECRET}, "CUJO_BOARD_TOKEN_FILE.*No such file"),
        (None, {"CUJO_BOARD_TOKEN_FILE": f"line\n/{SECRET}"}, "CUJO_BOARD_TOKEN_FILE"),
        (None, {"CUJO_BOARD_TOKEN_FILE": os.devnull}, "CUJO_BOARD_TOKEN_FILE.*is empty"),
        (None, {"CUJO_BOARD_TOKEN_FILE": "a", "CUJO_BOARD_TOKEN": SECRET}, "Both CUJO_BOARD_TOKEN and"),
        (None, {"CUJO_BOARD_HOST": "0.0.0.0"}, r"board \(CUJO_BOARD_HOST\): .*expose"),
        (None, {"CUJO_CONFIG": "/nowhere/cujo.toml"}, "CUJO_CONFIG.*No such file"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(load, file, environ, message):
    with pytest.raises(CujoError, match=message) as raised:
        load(file, **environ)
    assert SECRET not in str(raised.value)


class Channel(Section):
    url: SecretStr


class Nested(Section):
    channels: tuple[Channel, ...] = ()
    folder: Path | None = None


def test_secrets_in_lists_follow_the_same_rule_and_paths_start_at_the_file(tmp_path):
    file = tmp_path / "cujo.toml"
    environ = {"CUJO_CONFIG": str(file), "URL": SECRET}
    file.write_text('version = 1\nfolder = "state"\n[[channels]]\nurl = { env = "URL" }\n')
    assert Loader(Nested, environ).load() == Nested(channels=[{"url": SECRET}], folder=tmp_path / "state")
    file.write_text(f'{file.read_text()}[[channels]]\nurl = "{SECRET}"')
    with pytest.raises(CujoError, match=r"channels\.1\.url .* is a secret's value"):
        Loader(Nested, environ).load()


def test_a_variable_that_only_looks_like_ours_is_ignored_and_a_typo_is_pointed_out(load, caplog):
    strangers = {"CUJO_PORT": "tcp://x:1", "CUJO_SCAN": "yes", "CUJO_GITHUB_": "1", "CUJO_BOARD_SERVICE_HOST": "x"}
    assert load(**strangers, CUJO_SCAN_TIMOUT="5") == load()
    assert caplog.messages == ["CUJO_SCAN_TIMOUT is not a setting, and is ignored. Did you mean CUJO_SCAN_TIMEOUT?"]


def test_nothing_is_read_from_the_current_folder(tmp_path):
    for name in ("config.toml", "cujo.toml", ".cujo.toml"):
        (tmp_path / name).write_text("version = 1\nscan.timeout = 1")
    (tmp_path / ".env").write_text("CUJO_SCAN_TIMEOUT=1\nCUJO_CONFIG=config.toml")
    secrets.store(tmp_path, {"CUJO_SCAN_TIMEOUT": "1"})
    program = "from cujo_service.settings import load_settings; print(load_settings().scan.timeout)"
    environ = {"HOME": str(tmp_path / "user"), "CUJO_HOME": "", "CUJO_CONFIG": ""}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environ)
    assert int(printed) == Settings().scan.timeout


def test_a_child_process_inherits_no_secret(tmp_path):
    (tmp_path / "config.toml").write_text('version = 1\nboard.token = { env = "MINE" }')
    program = "import os, cujo_service.settings as s; s.load_settings(); os.system('env')"
    secret = {"MINE": SECRET, "CUJO_GITHUB_WEBHOOK_SECRET": "s3", "ANTHROPIC_API_KEY": f"{SECRET}-2"}
    environ = {"CUJO_HOME": str(tmp_path), "OTHER": "s3-bucket", **secret}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environ, text=True)
    assert {line.partition("=")[0] for line in printed.split()} & environ.keys() == {"CUJO_HOME", "OTHER"}


NAMES = st.sampled_from([key.name for key in keys(Settings)] + ["scan", "x"])
VALUES = st.sampled_from(["1", "-1", '""', '"\\u0000"', '"[x"', "[]", "[[1]]", "{}", "{file=1}", "nan", "2026-01-01"])


@given(st.binary() | st.lists(st.tuples(NAMES, VALUES).map(" = ".join), max_size=3).map("\n".join).map(str.encode))
def test_any_file_loads_or_is_refused_clearly(tmp_path_factory, content):
    file = tmp_path_factory.getbasetemp() / "arbitrary.toml"
    file.write_bytes(b"version = 1\n" + content)
    try:
        outcome = load_settings({"CUJO_CONFIG": str(file), "CUJO_HOME": str(file.parent)})
    except CujoError as error:
        outcome = str(error)
    assert isinstance(outcome, Settings) or file.name in outcome
