"""What the gateway puts on record when a registry misbehaves, whatever a client then prints."""

import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.gateway.inspection import Ending
from cujo_sandbox.gateway.ledger import STALL_SECONDS
from cujo_sandbox.options import Options
from cujo_sandbox.registries import crates, go, npm, pypi
from cujo_sandbox.registries.discovery import discover
from cujo_sandbox.registries.logins import sites_at
from tests.sandbox.gateway.scripted import Reply, tar_gz


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("kit.py", content)
    return archive.getvalue()


NOISE = random.Random(0).randbytes(100_000)
ZIP, TAR = zipped(NOISE), tar_gz({"kit.js": NOISE})
TRUE_ANSWERS = {
    "/pypi/kit/": b'<html><a href="kit-1.0.tar.gz#sha256=0">kit-1.0.tar.gz</a></html>',
    "/pypi/emptied/": b"<html><h1>Links for emptied</h1></html>",
    "/pypi/json/": b'{"meta": {}, "files": []}',
    "/files/kit-1.0-py3-none-any.whl": ZIP,
    "/files/kit-1.0-py3-none-any.whl.metadata": b"Metadata-Version: 2.1\n",
    "/npm/@acme%2fkit": b'{"name": "@acme/kit", "versions": {}}',
    "/npm/kit/-/kit-1.0.0.tgz": TAR,
    "/go/example.invalid/kit/@v/list": b"",
    "/go/example.invalid/kit/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
    "/go/example.invalid/kit/@v/v1.0.0.mod": b"// a note\nmodule example.invalid/kit\n",
    "/go/example.invalid/kit/@v/v1.0.0.zip": ZIP,
    "/crates/3/k/kit": b'{"name": "kit", "vers": "1.0.0"}\n',
    "/crates/kit/1.0.0/download": TAR,
}
PAGE = "/npm/@acme%2fkit"
FALSE = ("unreachable", "it sent something else than was asked for, such as a maintenance page")


@pytest.fixture
def sites(registry):
    kinds = {"pypi": pypi, "npm": npm, "go": go, "crates": crates}
    return [site for name, kind in kinds.items() for site in sites_at([f"{registry.url}/{name}"], kind.PATHS)]


@pytest.mark.parametrize("framing", ["length", "close"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_true_answers_pass_unchanged_and_leave_no_trouble(visitor, registry, sites, framing, is_compressed):
    with visitor.step(sites):
        for path, body in TRUE_ANSWERS.items():
            sent, headers = (gzip.compress(body), {"Content-Encoding": "gzip"}) if is_compressed else (body, {})
            registry.replies[path] = Reply(sent, headers=headers, framing=framing)
            assert visitor.ask(registry.url + path)[::2] == (200, sent)
        assert visitor.ask(f"{registry.url}/npm/no-such-package")[0] == 404
    assert visitor.troubles == []


@pytest.mark.parametrize(
    ("reply", "trouble"),
    [
        (Reply(b"<html><a href='/status'>Back soon</a></html>", headers={"Content-Type": "text/html"}), FALSE),
        (Reply(b'{"error": "maintenance"}', headers={"Content-Type": "application/octet-stream"}), FALSE),
        (Reply(status=403), ("unreachable", "it answered with status 403")),
    ],
    ids=["maintenance page", "maintenance note", "403"],
)
def test_a_bad_answer_is_the_registrys_trouble_and_is_not_kept(visitor, registry, sites, reply, trouble):
    registry.replies = dict.fromkeys(TRUE_ANSWERS, reply)
    with visitor.step(sites):
        for path in TRUE_ANSWERS:
            visitor.ask(registry.url + path)
    assert (visitor.troubles, visitor.kept()) == ([trouble], [])
    # Go guesses at modules' names with `list` and `.info`, and some proxies say no with 403.
    guesses = 2 if reply.status == 403 else 0
    assert [row.count for row in visitor.rows if row.cause] == [len(TRUE_ANSWERS) - guesses]


@pytest.mark.parametrize(
    ("own_list", "absent", "is_trouble"),
    [(200, 403, False), (403, 403, True), (200, 404, True)],
    ids=["its way to say no", "closed to us", "it usually says 404"],
)
def test_an_extra_indexs_403_is_no_trouble_if_that_is_how_it_says_no(
    visitor, registry, storage, own_list, absent, is_trouble
):
    storage.replies = {f"/extra/{name}/": Reply(status=absent) for name in ("pip", "cujo-asks-for-no-such-package")}
    storage.replies |= {"/extra/": Reply(status=own_list, login="Basic bWU6cHc="), "/extra/kit/": Reply(status=403)}
    extra = f"{storage.url.replace('//', '//me:pw@')}/extra"
    found = discover(Options(registries={"pypi": (f"{registry.url}/simple", extra), "npm": ("https://npm.invalid",)}))
    with visitor.step(found.sites):
        assert visitor.ask(f"{storage.url}/extra/kit/")[0] == 403
    assert (bool(visitor.troubles), found.by_kind["pypi"].complete) == (is_trouble, own_list == 200)


@pytest.mark.parametrize("framing", ["close", "chunked"])
@pytest.mark.parametrize("path", ["/files/kit-1.0-py3-none-any.whl", "/npm/kit/-/kit-1.0.0.tgz", PAGE, "/pypi/kit/"])
def test_an_answer_with_no_length_is_seen_to_be_cut_off(visitor, registry, sites, path, framing):
    registry.replies[path] = Reply(TRUE_ANSWERS[path][: len(TRUE_ANSWERS[path]) * 2 // 3], framing=framing)
    with visitor.step(sites):
        visitor.ask(registry.url + path)
    assert (visitor.troubles, visitor.kept()) == ([("unreachable", "its answer broke off")], [])


@given(st.sampled_from([ZIP, TAR]), st.integers(2, len(NOISE)), st.integers(1_000, 70_000))
def test_a_cut_is_seen_wherever_it_is_and_however_the_pieces_fall(archive, cut, piece):
    for content in (archive, archive[:cut]):
        ending = Ending({})
        for start in range(0, len(content), piece):
            ending.feed(content[start : start + piece])
        assert ending.is_cut_off == (content != archive)


def test_a_stall_is_on_record_though_the_client_gives_up_first(visitor, registry, sites):
    path = "/npm/kit/-/kit-1.0.0.tgz"
    registry.replies[path] = Reply(framing="stall")
    with visitor.step(sites), pytest.raises(TimeoutError):
        visitor.ask(registry.url + path, patience=STALL_SECONDS + 1)
    assert visitor.troubles == [("unreachable", "it stopped answering")]
    registry.replies[path] = Reply(TAR)
    with visitor.step(sites):
        assert visitor.ask(registry.url + path)[2] == TAR  # not held up by the first download


def test_a_client_that_loses_interest_is_no_trouble(visitor, registry, sites):
    registry.replies[PAGE] = Reply(framing="stall")
    with visitor.step(sites), pytest.raises(TimeoutError):
        visitor.ask(registry.url + PAGE, patience=0.1)
    assert visitor.troubles == []


def test_trouble_that_a_retry_overcomes_is_forgotten(visitor, registry, sites):
    with visitor.step(sites):
        for reply in (Reply(status=503), Reply(TRUE_ANSWERS[PAGE])):
            registry.replies[PAGE] = reply
            visitor.ask(registry.url + PAGE)
    assert visitor.troubles == []


def test_a_redirect_to_a_maintenance_page_is_trouble_too(visitor, registry, sites):
    registry.replies = {
        PAGE: Reply(status=302, headers={"Location": "/down/now.html"}),
        "/down/now.html": Reply(b"Soon"),
    }
    with visitor.step(sites):
        visitor.ask(visitor.ask(registry.url + PAGE)[1]["Location"])
    assert visitor.troubles == [FALSE]
    registry.replies[PAGE].headers["Location"] = "https://status.invalid/"
    with visitor.step(sites):
        assert visitor.ask(registry.url + PAGE)[0] == 502
    assert visitor.troubles == [("unreachable", "it redirects to status.invalid, which a box may not reach")]
