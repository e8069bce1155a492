"""Bare copies of repositories on the trusted side, kept so that the next push costs only what is new."""

import base64
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from cujo_sandbox.disk import used_bytes
from cujo_service.errors import CujoError
from cujo_service.github.addresses import new_name
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TIMEOUT_SECONDS, GitError, TooLargeError, git
from cujo_service.settings import Settings
from cujo_service.settings.github import GitHubSettings

MAX_MIRROR_BYTES = 5 * 2**30
_KEEP_SECONDS = 30 * 86_400
_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")


class FetchError(CujoError):
    """It may work a moment later."""

    is_refusal = False  # GitHub wants a credential, or another one
    is_redirect = False


class MirrorKind(StrEnum):
    """A repository has a mirror for each use that is made of it."""

    WHOLE = ""
    PUBLIC_SUBMODULE = " as a public submodule"
    PRIVATE_SUBMODULE = " as a private submodule"
    PUBLIC_HISTORY = " as a public history"
    PRIVATE_HISTORY = " as a private history"


class Mirror(Repository):
    def __init__(self, path: Path, url: str, github: GitHubSettings | None = None) -> None:
        """With `github`, it follows a repository that was renamed or moved there."""
        super().__init__(path)
        self._github = github
        self.url = url

    def fetch(self, refs: Sequence[str], token: str | None) -> list[str]:
        """Bring these refs and all tags up to date, with their history. Returns the commit that each ref names."""
        with self._writing():
            self._fetch(token, "--no-tags", wanted=[_into_local(ref) for ref in refs])
            # Apart, because git would prune a ref that was asked for by a short name.
            self._fetch(token, "--prune", wanted=["+refs/tags/*:refs/tags/*"])
            return [self.commit(_local(ref)) for ref in refs]

    def require(self, commit: str, token: str | None, ref: str | None = None) -> None:
        """`ref` should lead to the commit, but may lag or have moved on. Git checks every object against its id."""
        with self._writing():
            if ref and not self.has(commit):
                with suppress(FetchError):
                    self._fetch(token, "--no-tags", wanted=[_into_local(ref)])
            if not self.has(commit):
                self._fetch(token, "--no-tags", wanted=[_into_local(commit)])

    def require_files(self, commit: str, token: str | None) -> None:
        """The commit without its history."""
        with self._writing():
            if not self.find(_local(commit)):
                self._fetch(token, "--no-tags", "--depth=1", wanted=[_into_local(commit)])

    def fetch_commits(self, token: str | None) -> None:
        """Bring every branch and tag up to date, without their files if the host can leave those out."""
        with self._writing():
            every = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
            self._fetch(token, "--no-tags", "--prune", "--filter=tree:0", wanted=every)

    def remote_refs(self, token: str | None) -> dict[str, str]:
        """Return the commit of the host's `HEAD` and of each of its branches and tags, by full name."""
        with self._writing():
            wanted = ("HEAD", "refs/heads/*", "refs/tags/*")
            listing = self._following(token, lambda: self._ask(token, "ls-remote", self.url, *wanted))
        rows = (row.partition("\t") for row in listing.decode(errors="replace").splitlines())
        # An annotated tag's commit follows the tag. A pattern also matches the end of a longer name.
        refs = {name.removesuffix("^{}"): object_id for object_id, _, name in rows}
        return {name: refs[name] for name in refs if name == "HEAD" or name.startswith(("refs/heads/", "refs/tags/"))}

    def fetch_objects(self, ids: Sequence[str], token: str | None) -> None:
        with self._writing():
            self._fetch(token, "--no-tags", "--no-write-fetch-head", wanted=ids)

    def has(self, commit: str) -> bool:
        """With all of its history: a fetch that was cut short can leave a commit without it."""
        try:
            git(self.path, "--git-dir=.", "rev-list", "--quiet", "--objects", commit, "--not", "--all")
        except GitError:
            return False
        return True

    def _fetch(self, token: str | None, *options: str, wanted: Sequence[str]) -> None:
        self._following(token, lambda: self._fetch_once(token, options, wanted))

    def _following[T](self, token: str | None, request: Callable[[], T]) -> T:
        """Git would follow a redirect to any host, token and all. So Cujo looks where one leads instead."""
        try:
            return request()
        except FetchError as error:
            if not (error.is_redirect and self._github and (name := new_name(self._github, self.url, token))):
                raise
            self.url = f"{self._github.web_url}/{name}.git"
            return request()

    def _ask(self, token: str | None, *command: str, stdin: bytes = b"") -> bytes:
        """Run a command of git's that talks to the host, and return its output."""
        try:
            return git(self.path, *command, stdin=stdin, env=self._env(token))
        except GitError as error:
            is_refusal = "could not read Username" in error.said
            failure = FetchError(
                f"Could not fetch {self.url}: {'GitHub refused access' if is_refusal else error.said}."
            )
            failure.is_refusal, failure.is_redirect = is_refusal, "returned error: 30" in error.said
            raise failure from error

    def _fetch_once(self, token: str | None, options: Sequence[str], wanted: Sequence[str]) -> None:
        command = ("bounded-fetch", "--quiet", "--no-recurse-submodules", *options, "--stdin", self.url)
        try:
            self._ask(token, *command, stdin="\n".join(wanted).encode())
        finally:
            size = used_bytes(self.path)
            # What one pull request left unfinished must not put the repository past the limit for all the others.
            for partial in self.path.glob("objects/pack/tmp_*"):
                partial.unlink(missing_ok=True)
            if size > MAX_MIRROR_BYTES:
                limit = f"{MAX_MIRROR_BYTES // 2**30} GB"
                raise TooLargeError(f"The repository is larger than {limit}, which is Cujo's limit.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _locked(self.path / "fetching", fcntl.LOCK_EX):
            # A fetch that was killed leaves git's own locks behind.
            for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
                stale.unlink(missing_ok=True)
            git(self.path, "init", "--quiet", "--bare", "--template=")
            yield

    def _env(self, token: str | None) -> dict[str, str]:
        """The token travels in git's environment: other users can read arguments, and a remote would be stored."""
        config = {"http.followRedirects": "false", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}
        config |= {"gc.autoDetach": "false", "gc.autoPackLimit": "250"}
        # Git has no limit on a download. So it keeps each as one file, and the kernel stops that file from growing.
        # Killing an alias leaves its command running, so the command has a deadline of its own.
        limits = f"ulimit -c 0; ulimit -f {MAX_MIRROR_BYTES // 512}; exec timeout {TIMEOUT_SECONDS}"
        config |= {"fetch.unpackLimit": "1", "alias.bounded-fetch": f"!{limits} git fetch"}
        if token:
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config["http.extraHeader"] = f"Authorization: Basic {basic}"
        if bundle := os.environ.get("GIT_SSL_CAINFO") or os.environ.get("SSL_CERT_FILE"):
            config["http.sslCAInfo"] = bundle
        env = {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
        for index, (key, value) in enumerate(config.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return env | {"GIT_CONFIG_COUNT": str(len(config)), "GIT_ALLOW_PROTOCOL": self.url.partition(":")[0]}


class Mirrors:
    """Processes that share a home share its mirrors. One that is in use is never removed."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.home.absolute() / "mirrors"
        self._settings = settings.github

    @contextmanager
    def open(self, name: str, shelf: MirrorKind = MirrorKind.WHOLE) -> Iterator[Mirror]:
        path = self._path(name, shelf)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CujoError(f"Cannot write {self._folder}: {error.strerror}. Set CUJO_HOME.") from error
        with _locked(path.with_suffix(".use"), fcntl.LOCK_SH):
            path.mkdir(exist_ok=True)
            os.utime(path)
            yield Mirror(path, self._url(name), self._settings)

    def remove(self, name: str) -> None:
        """One that is in use goes at the next `trim`."""
        for shelf in MirrorKind:
            with suppress(FileNotFoundError):
                os.utime(self._path(name, shelf), (0, 0))
        self.trim()

    def trim(self) -> None:
        """Keep the most recently used, up to the operator's limit, for a month."""
        self._keep(self._settings.mirrors_gb * 2**30)

    def clean(self) -> None:
        """Remove all that are not in use."""
        self._keep(-1)

    def _keep(self, room: float) -> None:
        if not self._folder.exists():
            return
        with _locked(self._folder / "trimming", fcntl.LOCK_EX):
            for path in sorted(self._folder.glob("*.git"), key=os.path.getmtime, reverse=True):
                size, recent = used_bytes(path), time.time() - path.stat().st_mtime < _KEEP_SECONDS
                if (recent and size <= min(room, MAX_MIRROR_BYTES)) or not _remove(path):
                    room -= size

    def _url(self, name: str) -> str:
        return f"{self._settings.web_url}/{name}.git"

    def _path(self, name: str, shelf: MirrorKind) -> Path:
        return self._folder / f"{_digest(self._url(name).lower() + shelf)}.git"


def _local(ref: str) -> str:
    """Branches `a` and `a/b` cannot both be files, and a repository may have had each in turn."""
    return f"refs/fetched/{_digest(ref)}"


def _into_local(ref: str) -> str:
    return f"+{ref}:{_local(ref)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


@contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, how)
        yield


def _remove(path: Path) -> bool:
    try:
        with _locked(path.with_suffix(".use"), fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(path, ignore_errors=True)
    except BlockingIOError:
        return False
    return True
