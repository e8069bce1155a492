"""A package that a project depends on, and whether it could be examined."""

from dataclasses import dataclass

from cujo_sandbox.reports import FreeText


@dataclass(frozen=True)
class Package:
    name: str  # normalised, and the real name behind an alias
    version: str | None
    # The URL, path or hash that tells two builds of one version apart. The same on both sides if nothing changed.
    source: FreeText = ""
    via: tuple[str, ...] = ()  # its parents, the declared one first
    path: str | None = None  # the manifest and line that bring it, or its first parent, in
    line: int | None = None


@dataclass(frozen=True)
class Examined:
    package: Package
    # Empty if it was installed and its import was tried. An import that raises has still been examined.
    reason: FreeText = ""
    other_platform: bool = False
    modules: tuple[str, ...] = ()  # what `Traits.package_at` answers for its files, where that is not its name
    only_warns: bool = False  # no install needs it, so a scan that could not examine it still has a verdict

    @property
    def is_missed(self) -> bool:
        """Whether an install on this platform needs it, and it could not be had."""
        return bool(self.reason) and not self.other_platform and not self.only_warns
