import os
from datetime import UTC, datetime

import pytest

from cujo_sandbox.gateway.sites import basic, package_request, with_login
from cujo_sandbox.options import Options
from cujo_sandbox.registries.gems import GemSource
from cujo_sandbox.registries.inquiry import Inquiry
from tests.scan.shapes import as_on_windows, quickly

DEFAULT, MIRROR, PRIVATE = "https://default.invalid/", "https://our-mirror.invalid/gems/", "https://private.invalid/"
DEFAULTS = f"def self.default_sources\n  %w[{DEFAULT}]\nend\n"
CONFIG = f"""\
---
# by `bundle config`
BUNDLE_MIRROR__HTTPS://DEFAULT__INVALID/: "{MIRROR}"
BUNDLE_OUR___MIRROR__INVALID: "ci:hunter%402"
"""


@pytest.fixture
def discover(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("BUNDLE_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(Inquiry, "program", lambda *_: tmp_path / "bin/ruby")

    def discover(files, *setting):
        for name, text in {"lib/ruby/3/rubygems/defaults.rb": DEFAULTS, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return GemSource().discover(Inquiry("gem", Options(registries={"gem": setting}), None, str, str))

    return discover


@pytest.mark.parametrize("saved", [str, as_on_windows])
@pytest.mark.parametrize("key", [":sources", "sources"])
def test_a_box_gets_the_hosts_sources_and_only_packages_get_the_logins(discover, saved, key):
    gemrc = f"{key}:\n- {DEFAULT}\n- https://me:hunter3@private.invalid # ours\n"
    access = discover({".bundle/config": saved(CONFIG), ".gemrc": saved(gemrc)})
    assert access.addresses == (MIRROR, PRIVATE)
    assert access.variables["BUNDLE_MIRROR__DEFAULT__INVALID"] == MIRROR
    assert "hunter" not in repr(access)
    for path in ("versions", "info/pad", "gems/pad-1.0.gem"):
        assert with_login(MIRROR + path, access.sites)[1] == {"Authorization": basic("ci", "hunter@2")}
        assert with_login(PRIVATE + path, access.sites)[1] == {"Authorization": basic("me", "hunter3")}
    assert with_login(f"{PRIVATE}api/v1/api_key", access.sites)[1] == {}


def test_a_variable_wins_over_the_file(discover, monkeypatch):
    monkeypatch.setenv("BUNDLE_MIRROR__ALL", PRIVATE)
    assert discover({".bundle/config": CONFIG}).addresses == (PRIVATE,)


def test_the_operators_first_source_stands_in_for_the_default(discover):
    access = discover({}, "https://private.invalid/Zx81kQp0w7Lm3/")
    assert access.addresses == (access.variables["BUNDLE_MIRROR__DEFAULT__INVALID"],)
    assert "Zx81" not in repr(access)


@pytest.mark.parametrize("text", ["", "- a", "a: [", ":sources: 1", "\0"])
def test_settings_that_say_nothing_leave_the_default(discover, text):
    access = discover({".bundle/config": text, ".gemrc": text})
    assert access.addresses == (DEFAULT,)
    requests = (package_request(DEFAULT + path, access.sites) for path in ("gems/a-1.gem", "info/a"))
    assert [request.is_archive for request in requests] == [True, False]


def test_a_version_is_as_young_as_its_latest_build():
    rows = ("1.0-java |checksum:a,created_at:2025-01-01T00:00:00Z", "1.0 b:>= 0|created_at:2020-01-01T00:00:00Z")
    page = "\r\n".join(("---", *rows, "2.0 |checksum:c", "x" * 100_000)).encode()
    with quickly():
        assert GemSource().release_dates(page) == {"1.0": datetime(2025, 1, 1, tzinfo=UTC)}
