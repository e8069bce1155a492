"""Where boxes get packages: the operator's settings, or else what the package managers on this host would use."""

import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from urllib.parse import urljoin

from cujo_sandbox.gateway.logins import Login, login_for
from cujo_sandbox.gateway.policy import Endpoint, endpoint_of
from cujo_sandbox.host_settings import npm, pip
from cujo_sandbox.host_settings.logins import logins_for, public_urls
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options

CACHE_SECONDS = 24 * 3600
TOOL_SECONDS = 30
INDEX_SECONDS = 5
MAX_INDEX_PAGE = 2**16  # bytes read; the first links are enough
_NPM_KEYS = ("registry", "userconfig", "globalconfig")
# What npm, and the version managers that start it, are configured by. Our own secrets are not for them.
_TOOL_VARIABLE = re.compile(
    r"PATH|HOME|PREFIX|LD_LIBRARY_PATH|NPM_CONFIG_(REGISTRY|PREFIX|\w+CONFIG)|(XDG|NVM|FNM|VOLTA|ASDF|NODENV)_.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Registries:
    """URLs without credentials."""

    python: tuple[str, ...] = ()  # the main index first
    npm: str | None = None
    files: tuple[str, ...] = ()  # where the indexes keep their files, and the other registries that are served
    complete: bool = True  # false if a tool or an index did not answer
    npm_scopes: Mapping[str, str] = field(default_factory=dict, hash=False)
    unread: tuple[str, ...] = ()  # the operator's further hosts, whose traffic passes as it is
    crates: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)  # that point Go at its registries
    settings_files: Mapping[str, str] = field(default_factory=dict, hash=False)  # the path in a box to the text
    logins: tuple[Login, ...] = field(default=(), repr=False, compare=False)

    @property
    def served(self) -> tuple[Endpoint, ...]:
        """Those whose requests the gateway reads."""
        urls = (*self.python, self.npm, *self.npm_scopes.values(), self.crates, *self.files)
        return tuple(dict.fromkeys(endpoint_of(url) for url in urls if url))

    @property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return tuple(dict.fromkeys((*self.served, *map(endpoint_of, self.unread))))

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(endpoint.host for endpoint in self.endpoints))


@dataclass
class Answer:
    """What a tool or a registry said. It is kept on the disk, so it holds no login."""

    urls: list[str] = field(default_factory=list)
    configuration: list[str] = field(default_factory=list)  # the files that the tool reads, or would
    complete: bool = True


def discover(options: Options, npm_default: Callable[[], str | None]) -> Registries:
    with ThreadPoolExecutor(1) as pool:
        question = [*public_urls([options.npm_registry or ""]), options.image, _npm_question()]
        asking_npm = pool.submit(cached, options, "npm", question, lambda: _ask_npm(options, npm_default))
        main, *extra = options.python_indexes or pip.configured_indexes()
        configured = [main or pip.default_index(), *extra]
        indexes, logins = public_urls(configured), list(logins_for(configured, "pypi"))
        files = cached(options, "pip", indexes, lambda: _file_hosts(indexes, logins, options))
        answer = asking_npm.result()

    settings = npm.read_settings(answer.configuration)
    scopes = {scope: url for scope, address in npm.scopes(settings).items() for url in public_urls([address])}
    logins += logins_for([options.npm_registry or settings.get("registry", ""), *npm.scopes(settings).values()], "npm")
    # A repository's own `.npmrc` may name a registry for which the host has only the login.
    npm_logins = [login for login in npm.logins(settings, [*answer.urls, *scopes.values()]) if public_urls([login.url])]
    return Registries(
        python=tuple(indexes),
        npm=next(iter(answer.urls), None),
        files=(*files.urls, *public_urls(login.url for login in npm_logins)),
        complete=files.complete and answer.complete,
        npm_scopes=scopes,
        unread=tuple(public_urls(f"https://{host}" for host in options.registry_hosts)),
        logins=(*logins, *npm_logins),
    )


def _file_hosts(indexes: list[str], logins: list[Login], options: Options) -> Answer:
    """Where the indexes send those who want a package that every mirror has."""
    answer = Answer()
    for index in indexes:
        try:
            url, text = read_page(f"{index.rstrip('/')}/pip/", logins, options)
            links = re.findall(r"""href=["']([^"'#?]{1,2000}\.(?:whl|tar\.gz))["'#?]""", text)
            answer.urls += public_urls(urljoin(urljoin(url, link), "/") for link in ("", *links))
        except (OSError, ValueError):
            answer.complete = False
    return answer


def read_page(url: str, logins: Iterable[Login], options: Options) -> tuple[str, str]:
    """Where a registry's page was found, and how it starts. Raises OSError if the registry is down."""
    import httpx

    trust = ssl.create_default_context(cadata=certificates(options))
    login = login_for(url, logins)
    headers = {"Authorization": login.authorization} if login else {}  # httpx drops it on a redirect to another host
    try:
        with httpx.stream(
            "GET", url, headers=headers, verify=trust, timeout=INDEX_SECONDS, follow_redirects=True
        ) as response:
            if response.status_code in (401, 404):  # a private index need not have the page
                return url, ""
            return str(response.url), next(response.raise_for_status().iter_text(MAX_INDEX_PAGE), "")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise OSError(f"{url} does not answer") from error


def _ask_npm(options: Options, default: Callable[[], str | None]) -> Answer:
    if options.npm_registry:
        return Answer(public_urls([options.npm_registry]))
    if not shutil.which("npm"):
        urls = public_urls([default() or ""])
        return Answer(urls, complete=bool(urls))
    quiet = ("npm", "--offline", "--no-update-notifier", "--logs-max=0")
    # npm will not print a URL that holds a password, but does pass it to scripts.
    script = "; ".join(f'echo "{key}=$npm_config_{key}"' for key in _NPM_KEYS)
    printed = _run(*quiet, "config", "get", *_NPM_KEYS) or _run(*quiet, "exec", "--call", script)
    values = dict(line.split("=", 1) for line in printed.splitlines() if "=" in line)
    urls = public_urls([values.pop("registry", "")])
    return Answer(urls, configuration=list(values.values()), complete=bool(urls))


def _run(*command: str) -> str:
    # npm reads configuration from the working folder, which may be the repository under review.
    try:
        return subprocess.check_output(
            command,
            cwd="/",
            env=_tool_variables(),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=TOOL_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""


def _tool_variables() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if _TOOL_VARIABLE.fullmatch(name)}


def _npm_question() -> str:
    return repr({name: public_urls([value]) or value for name, value in _tool_variables().items()})


def cached(options: Options, tool: str, question: list[str], ask: Callable[[], Answer]) -> Answer:
    """A hiccup must not leave a file host unknown: it would look like a stranger to every install."""
    path = options.home / "boxes" / f"registries-{tool}-v2.json" if options.home else None
    earlier = None
    with suppress(OSError, ValueError, TypeError, KeyError):
        if path:
            stored = json.loads(path.read_text())
            answer = Answer(**stored["answer"])
            earlier = answer if stored["key"] == _key(question, answer) else None
            if earlier and time.time() - path.stat().st_mtime < CACHE_SECONDS:
                return earlier
    answer = ask()
    if not answer.complete:
        answer = earlier or ask()
    if path and answer.complete and answer is not earlier:
        with suppress(OSError):
            path.write_text(json.dumps({"key": _key(question, answer), "answer": asdict(answer)}))
    return answer


def _key(question: list[str], answer: Answer) -> str:
    """A digest of all that an answer depends on."""
    changed = [os.path.exists(name) and os.stat(name).st_ctime_ns for name in answer.configuration]
    return hashlib.sha256(repr((question, changed)).encode()).hexdigest()
