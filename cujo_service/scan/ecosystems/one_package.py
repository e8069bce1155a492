"""The part of a descriptor that `cujo try` and precedent need: a project whose only dependency is one package."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from cujo_service.scan.ecosystems.interface import Runner

type Files = Mapping[str, str]  # texts by path


@dataclass(frozen=True, eq=False)
class OnePackageProject:
    """A version of None stands for the newest."""

    example: str  # a package and a version, as a person writes them
    name_pattern: str  # only a name that matches it whole is ever put in a file or a command
    empty: Files  # the project with no dependency
    # The files that make it depend on a name and a version.
    requiring: Callable[[str, str | None], Files] = lambda _name, _version: {}
    # The same, where only the ecosystem's tool can write them. It runs in a box that holds the project so far.
    locking: Callable[[Runner, str, str | None], Files] | None = None
    # The variables under which nothing is resolved that was published after a moment. Precedent needs them, or a
    # dependency that was hijacked yesterday would act in the name of an old release.
    as_of: Callable[[datetime], Mapping[str, str]] | None = None
