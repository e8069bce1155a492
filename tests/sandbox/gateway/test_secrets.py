"""What must not pass the gateway: a token in a registry's path, private modules' names, and signed links."""

import asyncio
import gzip
import json
import re
import ssl
from urllib.parse import urljoin

import pytest

from cujo_sandbox.gateway import upstream
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import with_login
from cujo_sandbox.options import Options
from cujo_sandbox.registries import npm, pypi
from cujo_sandbox.registries.discovery import Registries
from cujo_sandbox.registries.logins import sites_at
from cujo_sandbox.tools.tool import Tool
from tests.sandbox.gateway.scripted import Reply, tar_gz

TOKEN = "Zk3qP9xW2mTb7RvA"
TAR = tar_gz({"kit.js": b""})


@pytest.mark.parametrize(
    ("segment", "is_token"),
    [
        *(
            (token, True)
            for token in (TOKEN, "3f2b8c1e-9d4a-4e7b-a1c6-5b8e2d7f0a93", "2sHx-Tq9LmVw3ZpRk8Yd", "9c1f0e7ab2d4")
        ),
        *((token, True) for token in ("qwhfkzmtbrxlpdvn", "SECRETTOKEN123", "tok_abcdef0123456789")),
        *((name, False) for name in ("artifactory", "pypi-virtual-2024", "myCompanyFeed", "INTERNAL-PyPI", "48151623")),
        *((name, False) for name in ("_packaging", "feed%40Release", "+simple", "npm-eu-west-1", "repositories")),
    ],
)
def test_every_part_of_a_path_is_hidden_and_is_a_login_unless_it_reads_as_a_name(segment, is_token):
    [site] = sites_at([f"https://registry.invalid/{segment}/simple"], pypi.PATHS)
    assert (segment not in site.url, site.has_login) == (True, is_token)
    assert site.unmasked(site.url) == f"https://registry.invalid/{segment}/simple/"


def test_no_answer_brings_the_token_back(visitor, registry):
    [site] = sites_at([f"{registry.url}/{TOKEN}/npm"], npm.PATHS)
    page = json.dumps({"name": "kit", "tarball": f"{registry.url}/{TOKEN}/files/kit.tgz"}).encode()
    registry.replies = {
        f"/{TOKEN}/npm/kit": Reply(gzip.compress(page), headers={"Content-Encoding": "gzip"}),
        f"/{TOKEN}/npm/moved": Reply(status=302, headers={"Location": "kit"}),
        f"/{TOKEN}/npm/down.tgz": Reply(f"<html>/{TOKEN}/ is down</html>".encode()),
        f"/{TOKEN}/files/kit.tgz": Reply(TAR),
    }
    with visitor.step([site]):
        answers = [visitor.ask(site.url + path) for path in ("kit", "moved", "down.tgz", "missing", "missing.tgz")]
        assert visitor.ask(json.loads(answers[0][2])["tarball"])[2] == TAR
    assert [status for status, _, _ in answers] == [200, 302, 200, 404, 404]
    assert TOKEN not in repr((answers, visitor.rows))


def test_a_path_of_plain_words_serves_any_scan_and_reaches_no_box(visitor, registry):
    secret = "/repository/correct-horse-battery"
    [site, index, sibling] = [
        *sites_at([f"{registry.url}{secret}"], npm.PATHS),
        *sites_at([f"{registry.url}{secret}/simple"], pypi.PATHS),
        *sites_at([f"{registry.url}/repository/another-team"], npm.PATHS, authorization="Bearer hunter2"),
    ]
    home = "https://elsewhere.invalid/repository/kit"
    page = json.dumps({"name": "repository", "home": home, "tarball": f"{registry.url}{secret}/kit.tgz"})
    links = (f"{secret}/a.tar.gz", "../../b.tar.gz", "../../../correct-horse-battery/c.tar.gz")
    audit = "-/npm/v1/security/audits/quick"
    registry.replies = {
        f"{secret}/kit": Reply(page.encode()),
        f"{secret}/escaped": Reply(page.replace("/", "\\/").encode()),
        f"{secret}/moved": Reply(status=302, headers={"Location": "kit"}),
        f"{secret}/gone": Reply(b"correct-horse-battery has no such package", 404),
        f"{secret}/{audit}": Reply(b"{}"),
        f"{secret}/simple/kit/": Reply("".join(f'<a href="{link}">' for link in links).encode()),
        **{f"{secret}/{name}": Reply(TAR) for name in ("kit.tgz", "a.tar.gz", "b.tar.gz", "c.tar.gz")},
    }
    with visitor.step([site.without_login(), index.without_login(), sibling]):
        answers = [visitor.ask(site.url + path) for path in ("kit", "escaped", "moved", "gone", "simple/kit/")]
        answers.append(visitor.ask(site.url + audit, "POST", body=b"{}"))
        documents = [json.loads(body) for _, _, body in answers[:2]]
        hrefs = re.findall(r'href="(.*?)"', answers[4][2].decode())
        archives = [*(found["tarball"] for found in documents), *(urljoin(f"{index.url}kit/", href) for href in hrefs)]
        assert [visitor.ask(url)[2] for url in archives] == [TAR] * 5
    assert [status for status, _, _ in answers] == [200, 200, 302, 404, 200, 200]
    assert {(found["name"], found["home"]) for found in documents} == {("repository", home)}
    assert "horse" not in repr((site, index, answers, visitor.rows))


def test_a_lock_file_that_spells_the_path_out_gets_that_registrys_login():
    sites = [
        site
        for team in ("first", "second")
        for site in sites_at([f"https://registry.invalid/repository/{team}/npm"], npm.PATHS, authorization=team)
    ]
    for path in ("kit", "kit/-/kit-1.tgz"):
        url = f"{sites[1].spelt_out}{path}"
        assert with_login(url, sites) == with_login(sites[1].url + path, sites) == (url, {"Authorization": "second"})


def test_the_token_goes_only_where_it_belongs_and_only_for_a_scan_that_may_use_it(visitor, registry):
    [site] = sites_at([f"{registry.url}/{TOKEN}/npm"], npm.PATHS)
    [stand_in] = site.tokens
    with visitor.step([site]):
        visitor.ask(f"{registry.url}/stranger/{stand_in}/kit.tgz")
        visitor.ask(f"{site.url}-/npm/v1/tokens")
    with visitor.step([site.without_login()]):
        visitor.ask(f"{site.url}kit")
    assert TOKEN not in repr(registry.asked)
    assert [cause for cause, _ in visitor.troubles] == ["login-withheld"]


def test_a_linked_host_gives_only_the_archives_that_the_index_names(visitor, registry, storage):
    [site] = sites_at([f"{registry.url}/simple"], pypi.PATHS, authorization="Bearer hunter2")
    planted = f" href='{storage.url}/planted.tar.gz'"
    files = [{"url": f"{storage.url}/kit-1.tar.gz?signature=a&b#sha256=0", "yanked": planted}]
    registry.replies["/simple/kit/"] = Reply(json.dumps({"files": files}).encode())
    storage.replies["/kit-1.tar.gz?signature=a&b"] = Reply(TAR)
    with visitor.step([site]):
        [file] = json.loads(visitor.ask(f"{site.url}kit/")[2])["files"]
        link = file["url"].removesuffix("#sha256=0")
        assert visitor.ask(link)[2] == TAR
        assert visitor.ask(link.replace("kit-1", "stolen-data"))[0] == 404
        assert visitor.ask(re.sub(r"linked/....", "linked/AAAA", link))[0] == 404
    with visitor.step([site.without_login()]):
        assert visitor.ask(link)[0] == 404
    assert file["yanked"] == planted
    assert storage.asked == [("GET", "/kit-1.tar.gz?signature=a&b", None)]


@pytest.mark.parametrize("addresses", [["1.1.1.1"], ["10.0.0.1", "1.1.1.1"], []], ids=["public", "both", "unknown"])
def test_a_public_index_cannot_link_to_a_private_address(storage, monkeypatch, addresses):
    """The index's addresses are only on record: nothing connects to them."""

    async def resolve(_host):
        return addresses

    async def fetch(target):
        service = await upstream.service_for_link(Service((), "", ""), "https://index.invalid/simple/", target)
        client = upstream.Upstream(ssl.get_default_verify_paths().cafile)
        async with client._to_registries, client._to_storage:
            await client.follow(service, "GET", target, {})

    monkeypatch.setattr(upstream, "resolve", resolve)
    with pytest.raises(ValueError, match="only to a public host"):
        asyncio.run(fetch(f"{storage.url}/kit-1.tar.gz"))
    assert storage.asked == []


@pytest.mark.parametrize(("no_proxy", "is_withheld"), [("", True), ("none", False)])
def test_a_proxy_is_not_asked_for_private_modules(visitor, registry, monkeypatch, no_proxy, is_withheld):
    variables = {
        "GOENV": "off",
        "GOSUMDB": "off",
        "GOPRIVATE": "*.corp.invalid, git.invalid/Acme/",
        "GONOPROXY": no_proxy,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    registries = Registries({}).with_tools([Tool("go", "1")], Options(registries={"go": (registry.url,)}))
    private = [
        "/git.corp.invalid/pay/@v/list",
        "/git.invalid/%21acme/pay/v2/@latest",
        "/git.invalid/!acme/@v/v1.0.0.mod",
    ]
    private.append("/sumdb/sum.invalid/lookup/git.corp.invalid/pay@v1.0.0")
    public = ["/corp.invalid/kit/@v/list", "/git.invalid/!acme-fans/kit/@v/list", "/a.invalid/b.corp.invalid/@v/list"]
    with visitor.step(registries.sites):
        for path in (*private, *public):
            visitor.ask(registry.url + path)
    assert {path for _, path, _ in registry.asked} == {*public, *([] if is_withheld else private)}
    assert [cause for cause, _ in visitor.troubles] == ["private"] * is_withheld
