import os

import pytest

from cujo_service.errors import CujoError
from cujo_service.github import mirrors
from cujo_service.github.app import App
from cujo_service.github.fetch import fetch_url
from cujo_service.github.mirrors import FetchError, Mirrors
from cujo_service.github.remote import Remote
from cujo_service.scan.repository.git import TooLargeError
from tests.repos import git
from tests.standins.github import GitHub

NO_APP = {"CUJO_GITHUB_APP_ID": ""}


def fetched(settings, url, **refs):
    with fetch_url(settings, url, **refs) as code:
        return code.base, code.head, code.policy


def test_a_public_repository_needs_no_credential(settings_with, repository):
    repository.private = False
    settings, main, pr = settings_with(**NO_APP), repository.tip("main"), repository.tip("pr")
    assert fetched(settings, f"{repository.url}.git") == (main, main, main)
    assert fetched(settings, f"{repository.url}/tree/pr/") == (main, pr, main)
    assert fetched(settings, repository.url, base="pr", head=main) == (pr, main, pr)


def test_a_private_fork_pull_request_needs_a_token_or_the_app(github, settings_with, repository):
    release = repository.commit("release", {"VERSION": "1\n"})
    pull = repository.open_pull(base="release", fork=True)
    with pytest.raises(CujoError, match="set GITHUB_TOKEN"):
        fetched(settings_with(**NO_APP), pull.url)
    with pytest.raises(CujoError, match="set GITHUB_TOKEN"):
        fetched(settings_with(**NO_APP), repository.url)
    expected = (release, pull.head, repository.tip("main"))
    assert fetched(settings_with(CUJO_GITHUB_TOKEN=github.personal_token(repository), **NO_APP), pull.url) == expected
    assert fetched(settings_with(), f"{pull.url}/files#diff-1") == expected


@pytest.mark.parametrize(
    "url",
    ["https://elsewhere.invalid/octo/parcel", "git@elsewhere.invalid:o/p.git", "http://[", "{}/octo", "{}/octo/.."],
)
def test_other_hosts_and_pages_are_refused_without_a_request(github, settings_with, url):
    with pytest.raises(CujoError, match=github.url):
        fetched(settings_with(), url.format(github.url))
    assert github.requests == []


def test_a_mirror_has_history_and_tags_and_keeps_no_token(github, settings_with, repository):
    git(repository.path, "tag", "-a", "v1", "-m", "One", "main")
    git(repository.path, "tag", "gone", "main")
    token = github.personal_token(repository)
    with Mirrors(settings_with()).open(repository.name) as mirror:
        [head] = mirror.fetch(["refs/heads/pr"], token)
        git(repository.path, "tag", "-d", "gone")
        (mirror.path / "packed-refs.lock").touch()  # as after a power cut
        assert [request for request in github.requests if b"command=fetch" in request.body]
        github.requests.clear()
        mirror.fetch(["refs/heads/pr"], token)
        assert not [request for request in github.requests if b"command=fetch" in request.body]
        assert list(mirror.tags(head)) == ["v1"]
        assert mirror.commit(f"{head}^") == repository.tip("main")
        assert github.url not in (mirror.path / "config").read_text()
        newer = repository.commit("pr", {"NEWS": ""})
        mirror.require(newer, token, "refs/pull/1/head")  # a ref that GitHub has not made yet
        assert mirror.has(newer)
        with pytest.raises(FetchError):
            mirror.require("1" * 40, token)


def test_a_download_is_stopped_at_the_limit_and_spoils_no_other(github, settings_with, repository, monkeypatch):
    monkeypatch.setattr(mirrors, "MAX_MIRROR_BYTES", 2**17)
    huge = repository.commit("huge", {f"noise-{number}": os.urandom(2**16) for number in range(8)})
    token = github.personal_token(repository)
    with Mirrors(settings_with()).open(repository.name) as mirror:
        with pytest.raises(TooLargeError):
            mirror.require(huge, token, "refs/heads/huge")
        assert not mirror.has(huge)
        assert mirror.fetch(["refs/heads/pr"], token) == [repository.tip("pr")]


def test_a_rejected_credential_is_named(settings_with, repository):
    stale, pull = settings_with(CUJO_GITHUB_TOKEN="expired"), repository.open_pull()
    with pytest.raises(CujoError, match="Renew GITHUB_TOKEN"):
        fetched(stale, pull.url)
    with pytest.raises(CujoError, match="GitHub refused access"):
        fetched(stale, repository.url)
    with pytest.raises(CujoError, match="Check CUJO_GITHUB_APP_ID"):
        fetched(settings_with(CUJO_GITHUB_APP_ID="9"), pull.url)


def test_a_redirect_to_another_host_is_not_followed(github, settings_with, repository, tmp_path):
    with GitHub(tmp_path / "elsewhere") as elsewhere:
        target = f"{elsewhere.url}/octo/other.git/info/refs?service=git-upload-pack"
        github.fail("info/refs", 301, times=9, headers={"Location": target})
        with pytest.raises(CujoError, match="301"):
            fetched(settings_with(), repository.url)
    assert elsewhere.requests == []


def test_mirrors_past_the_limit_go_unless_in_use(settings_with, repository):
    settings = settings_with(CUJO_GITHUB_MIRRORS_GB="1e-9")
    with fetch_url(settings, repository.url) as code:
        Mirrors(settings).trim()
        assert code.repository.find(code.head)
    assert not code.repository.path.exists()


def test_a_renamed_repository_is_followed_by_git_and_by_the_api(github, settings_with, repository):
    pull, old_url, old_name = repository.open_pull(), repository.url, repository.name
    repository.rename("other/packet")
    assert fetched(settings_with(), f"{old_url}/pull/1")[1] == pull.head
    app = App(settings_with().github)
    remote = Remote(app, app.find(old_name))
    assert remote.repository().full_name == "other/packet"
    remote.create_check({"name": "Cujo", "head_sha": pull.head, "status": "queued"})
    assert len(pull.checks) == 1
