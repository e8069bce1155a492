"""Real clients in real boxes, against pypiserver and Verdaccio on loopback."""

import io
import json
import subprocess
import sys
import tarfile
import zipfile
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from tests.sandbox.helpers import shell
from tests.servers import free_port, serving

pytestmark = pytest.mark.sandbox

VERDACCIO = "verdaccio@6.1.6"
PASSWORD = "hunter2-hunter2"
NEEDS = {"optionalDependencies": {"@acme/cents": "^1"}}
# Its own command checks passwords with passlib, which does not work with today's bcrypt.
PYPISERVER = f"""
import pypiserver, sys
def check(user, password):
    return (user, password) == ("me", "{PASSWORD}")
app = pypiserver.app(roots=[sys.argv[1]], authenticate=["list", "download"], auther=check, disable_fallback=True)
app.run(host="127.0.0.1", port=int(sys.argv[2]), quiet=True)
"""


@pytest.fixture(scope="module")
def pypiserver(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("pypiserver"), free_port()
    with zipfile.ZipFile(folder / "acme_money-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("acme_money.py", "")
        wheel.writestr("acme_money-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme-money\nVersion: 1.0\n")
        wheel.writestr("acme_money-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("acme_money-1.0.dist-info/RECORD", "")
    with serving(port, sys.executable, "-c", PYPISERVER, folder, str(port)) as host:
        yield host


@pytest.fixture(scope="module")
def verdaccio(tmp_path_factory):
    """With no uplink. Yields its host and a token."""
    folder, port = tmp_path_factory.mktemp("verdaccio"), free_port()
    install = ["npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", "--prefix", folder, VERDACCIO]
    subprocess.run(install, check=True, capture_output=True)
    rules = {"**": {"access": "$authenticated", "publish": "$authenticated"}}
    settings = {"storage": "storage", "auth": {"htpasswd": {"file": "users"}}, "uplinks": {}, "packages": rules}
    (folder / "config.yaml").write_text(json.dumps(settings | {"web": {"enable": False}}))
    program = folder / "node_modules/.bin/verdaccio"
    with serving(port, program, "-c", folder / "config.yaml", "-l", f"127.0.0.1:{port}") as host:
        user = httpx.put(f"http://{host}/-/user/org.couchdb.user:me", json={"name": "me", "password": PASSWORD})
        token = user.json()["token"]
        publish(f"http://{host}", token)
        yield host, token


def publish(url, token):
    manifest, archive = {"name": "@acme/money", "version": "1.0.0"}, io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(json.dumps(manifest))
        tar.addfile(member, io.BytesIO(json.dumps(manifest).encode()))
    document = {
        "name": "@acme/money",
        "dist-tags": {"latest": "1.0.0"},
        "versions": {"1.0.0": manifest | NEEDS | {"dist": {"tarball": f"{url}/@acme/money/-/money-1.0.0.tgz"}}},
        "_attachments": {"money-1.0.0.tgz": {"data": b64encode(archive.getvalue()).decode()}},
    }
    httpx.put(f"{url}/@acme%2fmoney", json=document, headers={"Authorization": f"Bearer {token}"}).raise_for_status()


INSTALL = """
uv venv -q && uv pip install -q acme-money && echo has-python
echo '{"name": "@acme/shop", "version": "1.0.0"}' > package.json; npm install --silent @acme/money && echo has-npm
"""


def test_logins_work_and_stay_outside_the_box(sandbox, code, pypiserver, verdaccio, tmp_path, monkeypatch):
    host, token = verdaccio
    (tmp_path / "npmrc").write_text(f"@acme:registry=http://{host}/\r\n//{host}/:_authToken=${{ACME_TOKEN}}\r\n")
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    monkeypatch.setenv("ACME_TOKEN", token)
    index = f"http://me:{PASSWORD}@{pypiserver}/simple"
    options = Options(home=tmp_path / "home", registries={"pypi": (index,), "npm": ("https://npm.invalid",)})
    with Sandbox.open(sandbox.kind, options) as private:
        with private.turn(code, run_id="member", logins=True) as turn:
            installed = turn.run(shell(INSTALL))
            published = turn.run(shell(f"npm publish --registry http://{host}/ --//{host}/:_authToken=x"))
            inside = turn.run(shell(f"env; cat .npmrc ~/.npmrc; curl -s http://{host}/-/whoami"))
        with private.turn(code, run_id="stranger") as turn:
            refused = turn.run(shell(INSTALL))
        release = ("npm", "@acme/money", "1.0.0")
        history = private.histories([release], logins=True)[release]
        assert private.requirements([release], logins=True) == {release: NEEDS["optionalDependencies"]}
        assert private.histories([release]) == private.requirements([release]) == {}
        kept = repr([path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()])

    assert installed.output.split() == ["has-python", "has-npm"]
    assert [row.request for row in published.gateway if row.cause == "write"] == ["PUT /@acme%2fshop"]
    assert httpx.get(f"http://{host}/@acme%2fshop", headers={"Authorization": f"Bearer {token}"}).status_code == 404
    assert '"me"' not in inside.output
    assert "has-" not in refused.output
    assert sum(row.cause == "login-withheld" for row in refused.gateway) == 2
    assert datetime.now(UTC) - timedelta(hours=1) < history["1.0.0"] <= datetime.now(UTC)
    for secret in (PASSWORD, token):
        assert secret not in repr((installed, published, inside, refused, options)) + kept


def test_go_and_cargo_fetch_only_in_a_box_that_has_them(bubblewrap, code):
    tools = [
        next(iter(bubblewrap.tools.at_hand(name)), None)
        or bubblewrap.tools.get(name, bubblewrap.tools.obtainable(name)[0])
        for name in ("go", "rust")
    ]
    path = ":".join([*tools[0].path, *tools[1].path, "${PATH}"])
    fetch = (
        "set -e; go mod init x; go mod download github.com/google/uuid@v1.6.0; cargo init; cargo add itoa; cargo fetch"
    )
    with bubblewrap.turn(code, run_id="fetch", tools=tools) as turn:
        report = turn.run(shell(fetch, env={"PATH": path}))
    assert report.ok, report.output
    hosts = {row.host for row in report.gateway}
    assert len(hosts) >= 2
    assert hosts <= set(turn.registries)
    assert set(bubblewrap.registries) < set(turn.registries)
