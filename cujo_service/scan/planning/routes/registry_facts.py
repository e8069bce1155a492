"""What a plan may ask about the registries. The answers take time, so it asks only when it needs one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

NpmRelease = tuple[str, str]  # the name and the version


@dataclass(frozen=True)
class RegistryFacts:
    # The addresses that a project gets its packages from if it names none.
    defaults: Callable[[], Iterable[str]] = tuple
    # The ranges that releases ask for, by dependency.
    npm_requirements: Callable[[Sequence[NpmRelease]], Mapping[NpmRelease, Mapping[str, str]]] = lambda _: {}


NO_FACTS = RegistryFacts()
