"""Registers the App by GitHub's manifest flow."""

from urllib.parse import quote

from pydantic import SecretStr

from cujo_service.github.api import Api
from cujo_service.github.payloads import Identified
from cujo_service.settings.github import GitHubSettings

PERMISSIONS = {
    "metadata": "read",
    "contents": "read",
    "checks": "write",
    "pull_requests": "write",
    "issues": "read",  # comments on pull requests arrive as `issue_comment`
    "merge_queues": "read",
}
# Every App gets the installation events without asking.
SUBSCRIPTIONS = ("pull_request", "issue_comment", "merge_group", "check_run", "check_suite")


class Registered(Identified):
    pem: SecretStr
    webhook_secret: SecretStr


def manifest(name: str, webhook_url: str, redirect_url: str, *, public: bool) -> dict[str, object]:
    return {
        "name": name,
        "description": "Reviews a pull request by running it in throwaway boxes.",
        "url": webhook_url.removesuffix("/webhook"),
        "hook_attributes": {"url": webhook_url, "active": True},
        "redirect_url": redirect_url,
        "public": public,
        "default_permissions": PERMISSIONS,
        "default_events": SUBSCRIPTIONS,
    }


def registration_page(settings: GitHubSettings, organisation: str | None, state: str) -> str:
    """Where a browser posts the manifest."""
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{settings.web_url}{owner}/settings/apps/new?state={state}"


def convert(settings: GitHubSettings, code: str) -> Registered:
    """The code works once, within an hour."""
    return Api(settings).call(Registered, "POST", f"/app-manifests/{quote(code, safe='')}/conversions")
