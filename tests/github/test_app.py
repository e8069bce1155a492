import time

import pytest
from pydantic import ValidationError

from cujo_service.errors import CujoError
from cujo_service.github.api import GitHubError, UnavailableError
from cujo_service.github.app import App
from cujo_service.settings.github import GitHubSettings


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.octo.ghe.com/", "https://octo.ghe.com"),
        ("HTTPS://Git.Example.invalid:8443/api/v3/", "https://git.example.invalid:8443"),
        ("https://api.example.invalid/api/v3", "https://api.example.invalid"),
        ("http://[::1]:9000", "http://[::1]:9000"),
    ],
)
def test_the_git_host_follows_from_the_api(api, web):
    assert GitHubSettings(api_url=api).web_url == web


@pytest.mark.parametrize(
    "url",
    ["http://git.example.invalid", "http://127.0.0.1.invalid", "https://u:p@x.invalid", "x.invalid", "https://x:y"],
)
def test_an_api_that_would_expose_a_token_is_refused(url):
    with pytest.raises(ValidationError):
        GitHubSettings(api_url=url)


def test_a_missing_or_wrong_key_is_named():
    with pytest.raises(CujoError, match="cujo setup"):
        App(GitHubSettings())
    with pytest.raises(CujoError, match="does not hold an RSA key"):
        App(GitHubSettings(app_id=1, private_key="not a key at all"))


def test_a_key_saved_on_windows_works(github, remote_with, tmp_path):
    (tmp_path / "saved.pem").write_bytes(github.pem.replace("\n", "\r\n").encode("utf-8-sig"))
    assert remote_with(CUJO_GITHUB_PRIVATE_KEY_FILE=str(tmp_path / "saved.pem")).repository().default_branch == "main"


def test_a_token_is_kept_until_github_refuses_it(github, remote):
    remote.repository()
    remote.repository()
    assert len(github.tokens) == 1
    github.tokens.clear()
    with pytest.raises(UnavailableError):
        remote.repository()
    assert remote.repository().full_name == "octo/parcel"


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (403, {"retry-after": "600"}, "slow down"),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 86_400)}, "exceeded"),
        (403, {}, "You have exceeded a secondary rate limit"),
        (429, {}, ""),
    ],
)
def test_a_rate_limit_pauses_every_request_of_the_installation(github, remote, status, headers, message):
    github.fail("GET /repos/octo/parcel$", status, headers=headers, message=message)
    with pytest.raises(UnavailableError) as limited:
        remote.repository()
    assert limited.value.wait >= 60
    sent = len(github.requests)
    with pytest.raises(UnavailableError, match="rate limit lasts"):
        remote.branch_head("main")
    assert len(github.requests) == sent


def test_a_plain_refusal_is_final(github, remote):
    github.fail("GET /repos/octo/parcel$", 403, message="Resource not accessible by integration")
    with pytest.raises(GitHubError, match="not accessible"):
        remote.repository()
    with pytest.raises(GitHubError, match="not installed on octo/other"):
        remote.app.find("octo/other")


def test_a_role_belongs_to_a_person_and_not_to_a_login(remote):
    assert [remote.role(login) for login in ("admin", "maintainer", "writer", "x")] == [
        "admin",
        "maintain",
        "write",
        "none",
    ]
    assert remote.role("admin", user_id="1") == "none"
