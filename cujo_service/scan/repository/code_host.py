"""How a scan asks for other repositories' code, which the trusted side fetches from one configured host."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from cujo_service.scan.repository.commits import Repository


class HostedRepository(Protocol):
    """Its methods raise `CujoError` if the host does not answer."""

    @property
    def refs(self) -> Mapping[str, str]:
        """The commit of `HEAD` and of each branch and tag, by its full name, as the host has them now."""

    def with_files(self, commit: str) -> Repository:
        """Return a repository that holds the files of this commit."""

    def with_history(self) -> Repository:
        """Return a repository that holds every branch and tag with its commits, and perhaps no files."""


class CodeHost(Protocol):
    def name_at(self, url: str) -> str | None:
        """Return `owner/name` for the address of one of its repositories."""

    def open(self, name: str) -> AbstractContextManager[HostedRepository]:
        """Raises `CujoError` if there is no such repository, or this scan may not read it."""
