"""What a plan may ask about the registries. The answers take time, so it asks only when it needs one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cujo_sandbox.registries.interface import Release


@dataclass(frozen=True)
class RegistryFacts:
    # The addresses that a project gets its packages from if it names none.
    defaults: Callable[[], Iterable[str]] = tuple
    # The ranges that releases ask for, by dependency.
    requirements: Callable[[Sequence[Release]], Mapping[Release, Mapping[str, str]]] = lambda _: {}

    def requirements_in(
        self, ecosystem: str, versions: Sequence[tuple[str, str]]
    ) -> dict[tuple[str, str], Mapping[str, str]]:
        """The same, for names and versions of one ecosystem."""
        answers = self.requirements([(ecosystem, name, version) for name, version in versions])
        return {(name, version): ranges for (_, name, version), ranges in answers.items()}


NO_FACTS = RegistryFacts()
