import http.server
import os
import socket
import threading

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cujo_sandbox.environment import box_environment
from cujo_sandbox.gateway.policy import Endpoint, endpoint_of
from cujo_sandbox.gateway.sites import Paths
from cujo_sandbox.options import Options
from cujo_sandbox.registries import inquiry
from cujo_sandbox.registries.discovery import discover
from cujo_sandbox.registries.logins import sites_at
from tests.sandbox.gateway.scripted import Reply, scripted_registry

NO_NPM = {"npm": ("https://npm.invalid",)}


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            b'<a href="https://help.invalid/">Help</a><a href="../../pip-1.tar.gz">1</a>'
            b'<a href="https://files.invalid/a/pip-2-py3-none-any.whl#sha256=0">2</a>'
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def index():
    with http.server.HTTPServer(("127.0.0.1", 0), Index) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home whose files are all that pip and npm are configured with."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "NPM_CONFIG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    (tmp_path / "boxes").mkdir()
    return tmp_path


def test_a_mirror_needs_no_setting_and_its_password_goes_nowhere(user, index, monkeypatch):
    (user / "pip.conf").write_text(
        f"[global]\nindex-url = http://me:hunter2@{index.host}/simple\nextra-index-url = file:///wheels\n"
    )
    (user / "npmrc").write_text("registry=https://me:hunter2@NPM.invalid:8443/all/\n")
    # The repository under review is often the working folder.
    (user / "repo").mkdir()
    (user / "repo/package.json").write_text("{}")
    (user / "repo/.npmrc").write_text("registry=https://planted.invalid/\n")
    monkeypatch.chdir(user / "repo")

    registries = discover(Options(home=user))
    assert registries.endpoints == (
        Endpoint("127.0.0.1", index.server_port, tls=False),
        Endpoint("files.invalid", 443),
        Endpoint("npm.invalid", 8443),
    )
    variables = box_environment(registries)
    assert variables["UV_DEFAULT_INDEX"] == variables["PIP_INDEX_URL"] == f"http://{index.host}/simple"
    assert variables["npm_config_registry"] == "https://npm.invalid:8443/all"
    assert "hunter2" not in repr(variables) + "".join(path.read_text() for path in (user / "boxes").iterdir())


def test_the_answer_is_cached_until_the_configuration_changes(user, index):
    options = Options(home=user, registries=NO_NPM)
    (user / "pip.conf").write_text(f"[global]\nindex-url = http://{index.host}/old\nextra-index-url =\n")
    assert discover(options) == discover(options)
    (user / "pip.conf").write_text(f"[install]\nindex-url = http://{index.host}/new\nextra-index-url =\n")
    assert discover(options).main_addresses["pypi"] == f"http://{index.host}/new/"
    assert index.asked == ["/old/pip/", "/new/pip/"]


def test_an_index_that_is_down_is_still_used_and_asked_again_next_time(user):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        options = Options(home=user, registries={"pypi": (url,), **NO_NPM})
        registries = discover(options)
    assert (registries.main_addresses["pypi"], registries.complete) == (f"{url}/", False)
    assert not list(user.glob("boxes/*pypi*"))


def test_a_host_without_npm_takes_the_images_default(docker_sandbox, user, monkeypatch):
    from cujo_sandbox.container import Docker

    monkeypatch.setenv("PATH", str(user))
    assert discover(Options(), Docker(Options()).output_of).main_addresses["npm"].startswith("https://")


@given(st.text("htps:/@[]#?.a1 %\\", max_size=20))
@example("[::%@]")
def test_any_url_is_dropped_or_usable_and_without_credentials(rest):
    urls = [site.url for site in sites_at([rest, f"https://{rest}", f"https://me:hunter2@{rest}"], Paths())]
    assert "hunter2" not in repr(urls)
    assert all(host and 0 < port < 2**16 for host, port, _ in map(endpoint_of, urls))


def test_a_maintenance_page_is_not_remembered_as_an_index_without_file_hosts(user):
    with scripted_registry() as index:
        index.replies["/simple/pip/"] = Reply(b"<html>Back soon</html>")
        assert not discover(Options(home=user, registries={"pypi": (f"{index.url}/simple",), **NO_NPM})).complete
    assert not list(user.glob("boxes/*pypi*"))


@pytest.mark.parametrize(("address", "is_served"), [("1.1.1.1", False), ("10.0.0.1", True)])
def test_only_a_private_index_opens_a_file_host_at_a_private_address(user, index, monkeypatch, address, is_served):
    """The addresses are only on record: nothing connects to them."""
    monkeypatch.setattr(inquiry, "_addresses", lambda url: ["10.0.0.2" if "files.invalid" in url else address])
    registries = discover(Options(registries={"pypi": (f"http://{index.host}/simple",), **NO_NPM}))
    assert ("files.invalid" in registries.hosts) == is_served
