"""Where boxes get packages: the operator's settings, or else what pip and npm on this host would use."""

import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options

CACHE_SECONDS = 24 * 3600
TOOL_SECONDS = 30
INDEX_SECONDS = 3
MAX_INDEX_PAGE = 2**16  # bytes read; the first links are enough
_NPM_KEYS = ("registry", "userconfig", "globalconfig")
# What pip and npm, and the version managers that start them, are configured by. Our own secrets are not for them.
_TOOL_VARIABLE = re.compile(
    r"PATH|HOME|PREFIX|LD_LIBRARY_PATH|(PIP|NPM_CONFIG|XDG|NVM|FNM|VOLTA|ASDF|NODENV)_.*", re.IGNORECASE
)
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Registries:
    """URLs without credentials."""

    python: tuple[str, ...] = ()  # the main index first
    npm: str | None = None
    files: tuple[str, ...] = ()  # where the indexes keep their files
    complete: bool = True  # false if a tool or an index did not answer

    @property
    def endpoints(self) -> tuple[Endpoint, ...]:
        urls = [urlsplit(url) for url in (*self.python, self.npm, *self.files) if url]
        found = (Endpoint(url.hostname or "", url.port or _PORTS[url.scheme], url.scheme == "https") for url in urls)
        return tuple(dict.fromkeys(found))

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(endpoint.host for endpoint in self.endpoints))


@dataclass
class _Answer:
    """What one tool is configured with."""

    urls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    configuration: list[str] = field(default_factory=list)  # the files that the tool reads, or would
    complete: bool = True


def discover(options: Options, npm_default: Callable[[], str | None]) -> Registries:
    with ThreadPoolExecutor(1) as pool:
        asking_npm = pool.submit(_cached, options, "npm", lambda: _ask_npm(options, npm_default))
        pip, npm = _cached(options, "pip", lambda: _ask_pip(options)), asking_npm.result()
    extra = public_urls(f"https://{host}" for host in options.registry_hosts)
    return Registries(tuple(pip.urls), next(iter(npm.urls), None), (*pip.files, *extra), pip.complete and npm.complete)


def public_urls(urls: Iterable[str]) -> list[str]:
    """The HTTP ones, each without its credentials, query and fragment."""
    kept = []
    for url in urls:
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            # What is kept is what gets checked: a bracket may have opened in the credentials.
            public = urlsplit(f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path}")
            if parts.netloc and public.scheme in _PORTS and public.hostname and public.port != 0:
                kept.append(public.geturl())
    return list(dict.fromkeys(kept))


def _ask_pip(options: Options) -> _Answer:
    printed = _run(sys.executable, "-P", str(Path(__file__).with_name("pip_settings.py")))
    if not printed:
        return _Answer(public_urls(options.python_indexes), complete=False)
    pip = json.loads(printed)
    answer = _Answer(public_urls(options.python_indexes or pip["indexes"]), configuration=pip["configuration"])
    for index in answer.urls:
        is_default = index.rstrip("/") == pip["default_index"].rstrip("/")
        files = [f"https://{pip['default_file_host']}"] if is_default else _linked_origins(index, options)
        answer.files += files
        answer.complete &= bool(files)
    return answer


def _linked_origins(index: str, options: Options) -> list[str]:
    """Where an index sends those who want a package that every mirror has. Empty if it does not answer."""
    import httpx

    trust = ssl.create_default_context(cadata=certificates(options))
    page = f"{index.rstrip('/')}/pip/"
    try:
        with httpx.stream("GET", page, verify=trust, timeout=INDEX_SECONDS, follow_redirects=True) as response:
            if response.is_server_error:
                return []
            text = next(response.iter_text(MAX_INDEX_PAGE), "")
        links = re.findall(r"""href=["']([^"'#?]{1,2000}\.(?:whl|tar\.gz))["'#?]""", text)
        return public_urls(urljoin(urljoin(str(response.url), link), "/") for link in ("", *links))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError):
        return []


def _ask_npm(options: Options, default: Callable[[], str | None]) -> _Answer:
    if options.npm_registry:
        return _Answer(public_urls([options.npm_registry]))
    if not shutil.which("npm"):
        urls = public_urls([default() or ""])
        return _Answer(urls, complete=bool(urls))
    quiet = ("npm", "--offline", "--no-update-notifier", "--logs-max=0")
    # npm will not print a URL that holds a password, but does pass it to scripts.
    script = "; ".join(f'echo "{key}=$npm_config_{key}"' for key in _NPM_KEYS)
    printed = _run(*quiet, "config", "get", *_NPM_KEYS) or _run(*quiet, "exec", "--call", script)
    npm = dict(line.split("=", 1) for line in printed.splitlines() if "=" in line)
    urls = public_urls([npm.pop("registry", "")])
    return _Answer(urls, configuration=list(npm.values()), complete=bool(urls))


def _run(*command: str) -> str:
    # Both tools read configuration from the working folder, which may be the repository under review.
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


def _cached(options: Options, tool: str, ask: Callable[[], _Answer]) -> _Answer:
    if not options.home:
        return ask()
    path = options.home / "boxes" / f"registries-{tool}-v1.json"
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = json.loads(path.read_text())
        answer = _Answer(**stored["answer"])
        if stored["key"] == _key(options, answer) and time.time() - path.stat().st_mtime < CACHE_SECONDS:
            return answer
    answer = ask()
    if answer.complete:
        with suppress(OSError):
            path.write_text(json.dumps({"key": _key(options, answer), "answer": asdict(answer)}))
    return answer


def _key(options: Options, answer: _Answer) -> str:
    """A digest of all that an answer depends on."""
    changed = [os.path.exists(name) and os.stat(name).st_ctime_ns for name in answer.configuration]
    return hashlib.sha256(repr((options, sys.prefix, _tool_variables(), changed)).encode()).hexdigest()
