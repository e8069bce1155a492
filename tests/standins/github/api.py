"""The API's routes. Bodies are checked with githubkit's models, and then by the rules that those leave out."""

import json
import re
import secrets
import subprocess
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.message import Message
from urllib.parse import parse_qsl, unquote, urlencode

import jwt
from githubkit_schemas.latest import models
from pydantic import ValidationError

from tests.repos import git
from tests.standins.github.repository import Pull, timestamp, user

MAX_BODY = 65_536
ROUTES = []


class RefusedError(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes
    status: int | None = None

    @property
    def token(self):
        return self.headers.get("Authorization", "").partition(" ")[2]

    def json(self, model=None):
        fields = json.loads(self.body or "{}")
        if model:
            try:
                checked = model.model_validate(fields).model_dump(by_alias=True, exclude_unset=True)
            except ValidationError as error:
                raise RefusedError(422, f"Invalid request. {error}") from None
            require(_keys(fields) == _keys(checked), f"Not permitted: {_keys(fields) - _keys(checked)}")
            require(len(fields.get("body", "")) <= MAX_BODY, "Body is too long (maximum is 65536 characters)")
        return fields


def _keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(_keys, value.values()))
    return set().union(*map(_keys, value)) if isinstance(value, list) else set()


def require(condition, message="Not Found", status=None):
    if not condition:
        raise RefusedError(status or (404 if message == "Not Found" else 422), message)
    return condition


def route(method, pattern, need):
    """`need` is "app" for the App's own token, "" for none, or a permission on the repository."""
    prefix = "/repos/([^/]+/[^/]+)" if ":" in need else ""
    return lambda handler: ROUTES.append((method, re.compile(prefix + pattern), need, handler))


def dispatch(github, request, path):
    """A former name is redirected to the repository's id, in a way that keeps the method."""
    if (named := re.match(r"/repos/([^/]+/[^/]+)(.*)", path)) and (moved := github.moved(named[1])):
        target = f"{github.api_url}/repositories/{moved.id}{named[2]}?{urlencode(request.query)}"
        raise RefusedError(301 if request.method == "GET" else 307, "Moved Permanently", {"Location": target})
    if numbered := re.match(r"/repositories/(\d+)(.*)", path):
        by_id = {str(each.id): each for each in github.repositories.values()}
        path = f"/repos/{require(by_id.get(numbered[1])).name}{numbered[2]}"
    for method, pattern, need, handler in ROUTES:
        if method == request.method and (found := pattern.fullmatch(path)):
            subject, arguments = github, [unquote(group) for group in found.groups()]
            if need == "app":
                _authenticate_app(github, request.token)
            elif need:
                subject = github.repositories.get(arguments.pop(0).lower())
                authorize(github, request.token, subject, *need.split(":"))
            reply = handler(subject, request, *arguments)
            headers, reply = _page(github, request, reply) if isinstance(reply, list) else ({}, reply)
            return (201 if method == "POST" else 200), headers, json.dumps(reply).encode()
    raise RefusedError(404, "Not Found")


def _page(github, request, items):
    size, page = min(int(request.query.get("per_page", 30)), github.page_size), int(request.query.get("page", 1))
    following = f"{github.url}{request.path}?{urlencode(request.query | {'page': page + 1})}"
    link = {"Link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
    return link, items[(page - 1) * size : page * size]


def _authenticate_app(github, token):
    try:
        claims = jwt.decode(token, github.key.public_key(), ["RS256"], issuer=str(github.app_id))
    except jwt.InvalidTokenError:
        raise RefusedError(401, "A JSON web token could not be decoded") from None
    require(claims["exp"] - datetime.now(UTC).timestamp() <= 600, "'exp' is too far in the future", 401)


def _covers(granted, name, level):
    return granted.get(name) in ("write", level)


def authorize(github, token, repository, name, level):
    require(repository)
    if not token:
        require(level == "read" and not repository.private)
        return
    repositories, permissions = require(github.tokens.get(token), "Bad credentials", 401)
    require(repository in repositories)
    require(name == "metadata" or _covers(permissions, name, level), "Resource not accessible by integration", 403)


@route("GET", "/app", "app")
def app(github, request):
    return {"id": github.app_id, "slug": github.slug}


@route("GET", "/repos/([^/]+/[^/]+)/installation", "app")
def installation(github, request, name):
    require(require(github.repositories.get(name.lower())).installed)
    return {"id": github.installation_id}


@route("POST", r"/app/installations/(\d+)/access_tokens", "app")
def access_token(github, request, number):
    require(int(number) == github.installation_id)
    fields = request.json(models.AppInstallationsInstallationIdAccessTokensPostBody)
    chosen = [repository for repository in github.repositories.values() if repository.installed]
    if named := [*fields.get("repository_ids", []), *fields.get("repositories", [])]:
        chosen = [each for each in chosen if each.id in named or each.name.lower().partition("/")[2] in named]
        require(len(chosen) == len(named), "There is at least one repository that does not exist or is not accessible")
    permissions = fields.get("permissions", github.granted)
    granted = all(_covers(github.granted, *permission) for permission in permissions.items())
    require(granted, "The permissions requested are not granted to this installation.")
    token = f"ghs_{github.app_id}_{secrets.token_hex(12)}.{secrets.token_hex(24)}.{secrets.token_hex(12)}"
    github.tokens[token] = chosen, permissions
    return {"token": token, "expires_at": timestamp(datetime.now(UTC) + timedelta(hours=1)), "permissions": permissions}


@route("GET", "/app/hook/deliveries", "app")
def deliveries(github, request):
    return [{key: value for key, value in attempt.items() if key != "payload"} for attempt in github.attempts[::-1]]


@route("POST", r"/app/hook/deliveries/(\d+)/attempts", "app")
def redeliver(github, request, number):
    threading.Thread(target=github.redeliver, args=[_by_id(github.attempts, number)], daemon=True).start()
    return {}


def register_app(github, request):
    """The page that a browser posts a manifest to. Its owner agrees at once."""
    manifest = json.loads(dict(parse_qsl(request.body.decode()))["manifest"])
    require(manifest["url"] and manifest["hook_attributes"]["url"], "Invalid GitHub App configuration")
    require(manifest["name"].lower() != "cujo", "Name is reserved for the account @cujo")
    require(len(manifest["name"]) <= 34, "Name is too long (maximum is 34 characters)")
    models.AppPermissions.model_validate(manifest["default_permissions"])
    github.manifests[code := secrets.token_hex(10)] = manifest
    return 302, {"Location": f"{manifest['redirect_url']}?{urlencode({'code': code, **request.query})}"}, b""


@route("POST", r"/app-manifests/(\w+)/conversions", "")
def convert_manifest(github, request, code):
    github.registered = require(github.manifests.pop(code, None))
    page = f"{github.url}/apps/{github.slug}"
    return {
        "id": github.app_id,
        "slug": github.slug,
        "html_url": page,
        "pem": github.pem,
        "webhook_secret": github.secret,
    }


@route("GET", "", "metadata:read")
def repository(repository, request):
    return repository.json()


@route("GET", "/branches/(.+)", "contents:read")
def branch(repository, request, name):
    return {"name": name, "commit": {"sha": require(_commit(repository, f"refs/heads/{name}"))}}


@route("GET", "/collaborators/([^/]+)/permission", "metadata:read")
def permission(repository, request, login):
    role = repository.roles.get(login, "none" if repository.private else "read")
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": user(login),
    }


@route("GET", r"/pulls/(\d+)", "pull_requests:read")
def pull(repository, request, number):
    return _pull(repository, number).json()


@route("GET", r"/pulls/(\d+)/commits", "pull_requests:read")
def list_commits(repository, request, number):
    """An address belongs to the account of its name, if that has a role."""
    pull = _pull(repository, number)
    log = git(repository.path, "log", "--reverse", "--format=%H %al %cl", f"{pull.base}..{pull.head}")
    accounts = {login: user(login) for login in repository.roles}
    return [
        {"sha": sha, "author": accounts.get(author), "committer": accounts.get(committer)}
        for sha, author, committer in map(str.split, log.splitlines()[:250])
    ]


@route("POST", "/check-runs", "checks:write")
def create_check(repository, request):
    completed = request.json().get("status") == "completed"
    model = models.ReposOwnerRepoCheckRunsPostBodyOneof0 if completed else models.ReposOwnerRepoCheckRunsPostBodyOneof1
    fields = request.json(model)
    require(_commit(repository, fields["head_sha"]), f"No commit found for SHA: {fields['head_sha']}")
    number = next(repository.github.ids)
    check = {"id": number, "html_url": f"{repository.url}/runs/{number}", "app": {"slug": repository.github.slug}}
    check["details_url"] = "https://home-page-of-the-app.invalid"
    repository.checks.append(_shown(check | {"status": "queued", "conclusion": None}, fields))
    return repository.checks[-1]


@route("PATCH", r"/check-runs/(\d+)", "checks:write")
def update_check(repository, request, number):
    check = _by_id(repository.checks, number)
    completed = request.json().get("status") == "completed"
    require(completed or check["status"] != "completed", "A completed check run cannot be started again")
    name = f"ReposOwnerRepoCheckRunsCheckRunIdPatchBodyAnyof{0 if completed else 1}"
    return _shown(check, request.json(getattr(models, name)))


def _shown(check, fields):
    require(len(fields.get("output", {}).get("summary", "").encode()) < MAX_BODY, "Only 65535 bytes are allowed")
    check.update(fields)
    return check


@route("GET", r"/commits/(\w+)/check-runs", "checks:read")
def list_checks(repository, request, sha):
    named = [check for check in repository.checks_of(sha) if request.query.get("check_name") in (None, check["name"])]
    return {"total_count": len(named), "check_runs": named[::-1][: None if request.query.get("filter") == "all" else 1]}


@route("GET", r"/pulls/(\d+)/reviews", "pull_requests:read")
def list_reviews(repository, request, number):
    return _pull(repository, number).reviews


@route("POST", r"/pulls/(\d+)/reviews", "pull_requests:write")
def create_review(repository, request, number):
    pull, fields = _pull(repository, number), request.json(models.ReposOwnerRepoPullsPullNumberReviewsPostBody)
    sha = require(
        _commit(repository, fields.get("commit_id", pull.head)), "The commitOID is not part of the pull request"
    )
    states = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", None: "PENDING"}
    require(fields.get("body") or fields.get("event") in ("APPROVE", None), "Body can't be blank")
    for comment in fields.get("comments", []):
        first, last = comment.get("start_line"), comment["line"]
        require(first is None or first < last, "Start line must precede the end line")
        require(len(comment["body"]) <= MAX_BODY, "Body is too long (maximum is 65536 characters)")
        inside = any(last in hunk and (first or last) in hunk for hunk in pull.hunks(sha, comment["path"]))
        require(inside, "Line could not be resolved")
    review_id = next(repository.github.ids)
    review = {"id": review_id, "user": user(f"{repository.github.slug}[bot]"), "state": states[fields.get("event")]}
    pull.reviews.append({"comments": [], **fields, **review, "html_url": f"{pull.url}#pullrequestreview-{review_id}"})
    return pull.reviews[-1]


@route("PUT", r"/pulls/(\d+)/reviews/(\d+)/dismissals", "pull_requests:write")
def dismiss_review(repository, request, number, review_id):
    fields = request.json(models.ReposOwnerRepoPullsPullNumberReviewsReviewIdDismissalsPutBody)
    review = _by_id(_pull(repository, number).reviews, review_id)
    require(review["state"] in ("CHANGES_REQUESTED", "APPROVED"), f"Can not dismiss a {review['state']} review")
    review.update(state="DISMISSED", dismissal=fields["message"])
    return review


@route("GET", r"/issues/(\d+)/comments", "metadata:read")
def list_comments(repository, request, number):
    return _issue(repository, request, number, "read").comments


@route("POST", r"/issues/(\d+)/comments", "metadata:write")
def create_comment(repository, request, number):
    fields = request.json(models.ReposOwnerRepoIssuesIssueNumberCommentsPostBody)
    return _issue(repository, request, number, "write").add_comment(fields["body"], f"{repository.github.slug}[bot]")


def _issue(repository, request, number, level):
    issue = require(repository.issues.get(int(number)))
    name = "pull_requests" if isinstance(issue, Pull) else "issues"
    authorize(repository.github, request.token, repository, name, level)
    return issue


def _pull(repository, number):
    require(isinstance(found := repository.issues.get(int(number)), Pull))
    return found


def _by_id(items, number):
    return require(next((item for item in items if item["id"] == int(number)), None))


def _commit(repository, ref):
    try:
        return repository.tip(ref)
    except subprocess.CalledProcessError:
        return None
