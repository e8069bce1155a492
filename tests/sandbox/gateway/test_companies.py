"""Real clients in a real box, against loopback servers that act as companies' registries are documented to."""

import hashlib
import json
import subprocess

import pytest

from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from tests.repos import make_repo
from tests.sandbox.gateway.scripted import Reply, scripted_registry, tar_gz
from tests.sandbox.helpers import shell
from tests.scan.ecosystems.python.support import wheel

pytestmark = pytest.mark.sandbox

PATH_TOKEN, NPM_TOKEN, CARGO_TOKEN = "Zk3qP9xW2mTb7RvA", "npm-hunter2", "cargo-hunter2"
PATH_WORDS = "correct-horse-battery"
HTML = {"Content-Type": "text/html"}
COMMANDS = {
    "uv": "uv venv -q && uv pip install -q near far",
    "npm": "echo {} > package.json; npm install --silent @acme/money && rm -r node_modules ~/.npm && npm ci --silent",
    "cargo": "cargo new -q shop && cd shop && echo 'ledger = \"1\"' >> Cargo.toml && cargo fetch",
    "git": 'git clone -q "${PIP_INDEX_URL%/*/*/*}/acme/tools.git" && test -f tools/README',
}


def as_python_index(server, files):
    """Its address holds a token. It has no `pip`, and keeps one package's files on another host, by signed links."""
    for name, host, start in (("near", server, f"/{PATH_WORDS}/{PATH_TOKEN}/files"), ("far", files, "/blobs")):
        [(path, content)] = wheel(name).items()
        path = path.replace("vendor", start) + ("?expires=1&signature=x" if host is files else "")
        host.replies[path] = Reply(content)
        link = f"{host.url}{path.replace('&', '&amp;')}#sha256={hashlib.sha256(content).hexdigest()}"
        page = Reply(f'<a href="{link}">{name}</a>'.encode(), headers=HTML)
        server.replies[f"/{PATH_WORDS}/{PATH_TOKEN}/simple/{name}/"] = page


def as_github_packages(server, storage):
    """An archive's address has no ending, wants the token, and redirects to a signed one on another host."""
    manifest = {"name": "@acme/money", "version": "1.0.0"}
    archive = tar_gz({"package/package.json": json.dumps(manifest).encode()})
    digest, login = hashlib.sha1(archive).hexdigest(), f"Bearer {NPM_TOKEN}"
    path = f"/download/@acme/money/1.0.0/{digest}"
    version = manifest | {"dist": {"tarball": server.url + path, "shasum": digest}}
    page = {"name": "@acme/money", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    server.replies["/@acme%2fmoney"] = Reply(json.dumps(page).encode(), login=login)
    server.replies[path] = Reply(status=302, headers={"Location": f"{storage.url}/npm?signature=x"}, login=login)
    storage.replies["/npm?signature=x"] = Reply(archive)


def as_cargo_mirror(server, downloads):
    """Every request wants the token, also on the host that the template for downloads names."""
    manifest = b'[package]\nname = "ledger"\nversion = "1.0.0"\n'
    archive = tar_gz({"ledger-1.0.0/Cargo.toml": manifest, "ledger-1.0.0/src/lib.rs": b""})
    digest = hashlib.sha256(archive).hexdigest()
    settings = {"dl": downloads.url + "/dl/{lowerprefix}/{crate}/{sha256-checksum}", "auth-required": True}
    row = {"name": "ledger", "vers": "1.0.0", "deps": [], "cksum": digest, "features": {}, "yanked": False}
    server.replies[f"/{PATH_WORDS}/cargo/config.json"] = Reply(json.dumps(settings).encode(), login=CARGO_TOKEN)
    server.replies[f"/{PATH_WORDS}/cargo/le/dg/ledger"] = Reply(json.dumps(row).encode(), login=CARGO_TOKEN)
    downloads.replies[f"/dl/le/dg/ledger/{digest}"] = Reply(archive, login=CARGO_TOKEN)


def as_git_host(server, repository):
    def upload_pack(request):
        is_first = request.command == "GET"
        command = ["git", "upload-pack", "--stateless-rpc", *(["--advertise-refs"] if is_first else []), repository]
        body = b"001e# service=git-upload-pack\n0000" * is_first + subprocess.check_output(command, input=request.body)
        kind = "advertisement" if is_first else "result"
        return Reply(body, headers={"Content-Type": f"application/x-git-upload-pack-{kind}"})

    for path in ("info/refs?service=git-upload-pack", "git-upload-pack"):
        server.replies[f"/acme/tools.git/{path}"] = upload_pack


def test_each_client_installs_and_no_secret_enters_the_box(
    sandbox, code, tool_store, registry, storage, tmp_path, monkeypatch
):
    npmrc = f"@acme:registry={registry.url}\n{registry.url.removeprefix('http:')}/:_authToken={NPM_TOKEN}\n"
    (tmp_path / "npmrc").write_text(npmrc)
    index = f"{registry.url}/{PATH_WORDS}/cargo/"
    mirror = f'[source.crates-io]\nreplace-with = "acme"\n[registries.acme]\nindex = "sparse+{index}"\n'
    (tmp_path / "config.toml").write_text(mirror)
    (tmp_path / "credentials.toml").write_text(f'[registries.acme]\ntoken = "{CARGO_TOKEN}"\n')
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    addresses = {"pypi": (f"{registry.url}/{PATH_WORDS}/{PATH_TOKEN}/simple",), "npm": ("https://npm.invalid",)}
    options = Options(home=tmp_path / "home", tool_store=tool_store, registries=addresses)
    with scripted_registry() as files:
        as_python_index(registry, files)
        as_github_packages(registry, storage)
        as_cargo_mirror(registry, storage)
        as_git_host(registry, make_repo(tmp_path / "tools", {"README": "Tools"}))
        with Sandbox.open(sandbox.kind, options) as company:
            tools = company.tools
            rust = next(iter(tools.at_hand("rust")), None) or tools.get("rust", tools.obtainable("rust")[0])
            with company.turn(code, run_id="member", tools=[rust], logins=True) as turn:
                path = {"PATH": ":".join([*rust.path, "${PATH}"])}
                reports = {name: turn.run(shell(command, env=path)) for name, command in COMMANDS.items()}
                inside = turn.run(
                    shell('env; cat /.cargo/config.toml package-lock.json; curl -s "$PIP_INDEX_URL/near/"')
                )

    assert {name: report.output for name, report in reports.items() if not report.ok} == {}
    assert [row for report in reports.values() for row in report.gateway if row.cause] == []
    assert "near-1.0" in inside.output
    assert {login for _, path, login in (*storage.asked, *files.asked) if "signature" in path} == {None}
    kept = [path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()]
    for secret in (PATH_TOKEN, PATH_WORDS, NPM_TOKEN, CARGO_TOKEN):
        assert secret not in repr((reports, inside, kept))
