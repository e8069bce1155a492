"""The whole table of decoys, the shared rows with each ecosystem's, and who has honest business with each."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from cujo_sandbox.credentials import CREDENTIALS, Credential
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.traits import Traits

_UNKNOWN = Credential("unknown", is_strict=True)


class DecoyOwners:
    def __init__(self, traits: Mapping[str, Traits]) -> None:
        self._traits = traits
        rows = (*CREDENTIALS, *(credential for ecosystem in traits.values() for credential in ecosystem.credentials))
        self.credentials = [replace(row, linked_readers=tuple(self._linked_readers(row))) for row in rows]
        self._by_decoy = {decoy: credential for credential in self.credentials for decoy in credential.decoys}

    def credential_of(self, decoy: str) -> Credential:
        """The row that has this path or variable."""
        return self._by_decoy.get(decoy) or replace(_UNKNOWN, name=decoy)

    def is_reader(self, library: PackageId | None, decoy: str) -> bool:
        """Whether the library is one of the decoy's owners."""
        if not library or library.ecosystem not in self._traits:
            return False
        patterns = self._traits[library.ecosystem].credential_readers.get(self.credential_of(decoy).name, ())
        return any(fnmatchcase(library.name, pattern) for pattern in patterns)

    def is_hidden_reader(self, package: PackageId | None, decoy: str) -> bool:
        """Whether the package owns the decoy, and is of a kind whose libraries no hook can name."""
        return bool(package and self.is_reader(package, decoy) and self._traits[package.ecosystem].library_files)

    def linked_reader(self, name: str, decoy: str) -> PackageId | None:
        """The owning library that a sensor means, when it says that it found this name in a program."""
        return self._linked_readers(self.credential_of(decoy)).get(name)

    def _linked_readers(self, credential: Credential) -> dict[str, PackageId]:
        return {
            sign: PackageId(ecosystem, pattern.rstrip("*"))
            for ecosystem, traits in self._traits.items()
            for pattern in traits.credential_readers.get(credential.name, ())
            for sign in _signs(traits, pattern, credential)
        }


def _signs(traits: Traits, pattern: str, credential: Credential) -> tuple[str, ...]:
    """Return what shows that a program has one of these packages."""
    if traits.links_libraries:
        return (pattern.rstrip("*"),)
    # The owners of an ecosystem's own decoy are its build tools, whose files every test has open.
    is_own = any(credential.name == own.name for own in traits.credentials)
    return traits.library_files(pattern) if traits.library_files and not is_own else ()
