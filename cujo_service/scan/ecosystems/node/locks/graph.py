"""What a lock file pins, in one form for every package manager."""

import posixpath
import re
from dataclasses import dataclass, field

from cujo_service.scan.ecosystems.node.manifests.package_json import NpmRequirement

_NAME = re.compile(r"(@[\w.~!*'()-]+/)?[\w~!*'()-][\w.~!*'()-]*", re.ASCII)
_LOCAL = re.compile(r"(?:file|link|portal):(.*)|(\.{1,2}(?:/.*)?|/.*|[^:@]*\.(?:tgz|tar|tar\.gz))", re.DOTALL)


@dataclass(eq=False)
class Pin:
    name: str
    version: str | None
    # Empty for the registry. A local one is "file:" and a path from the repository's root.
    url: str = ""
    integrity: str = ""
    checksum: str = ""  # Yarn's, of its own repacking: it shows a change, and cannot check a download
    edges: dict[str, "Pin"] = field(default_factory=dict, repr=False)  # by the name that each is imported under
    inside: "Pin | None" = None  # the package whose archive bundles this one
    platform: dict[str, list[str]] = field(default_factory=dict)  # os, cpu and libc, as package.json has them
    optional: bool = False
    path: str | None = None
    line: int | None = None
    problem: str = ""  # why it cannot be installed

    @property
    def registry_file(self) -> bool:
        """Whether the URL is where some registry would keep this name and version."""
        ending = f"/{self.name}/-/{self.name.rpartition('/')[2]}-{self.version}.tgz"
        return self.url.startswith(("https://", "http://")) and self.url.endswith(ending)


@dataclass
class Graph:
    pins: list[Pin] = field(default_factory=list)
    # The declarations that the lock file answers. One that it records with another range is not among them.
    roots: dict[NpmRequirement, Pin] = field(default_factory=dict)


def is_name(name: str) -> bool:
    return len(name) <= 214 and _NAME.fullmatch(name) is not None


def split_spec(text: str) -> tuple[str, str]:
    """`@scope/name@range` into the name and the range."""
    name, _, spec = text[1:].partition("@")
    return text[:1] + name, spec


def real_name(alias: str, spec: str) -> str:
    target = spec.removeprefix("npm:")
    name, version = split_spec(target)
    aliased = spec.startswith("npm:") and is_name(name) and (version or re.match(r"@|[a-z]{2}", name))
    return name if aliased else alias


def local_url(spec: str, folder: str) -> str:
    """A path relative to a folder as a `Pin.url`; empty if the spec is no path."""
    found = _LOCAL.fullmatch(spec)
    return f"file:{posixpath.normpath(posixpath.join(folder, found[1] or found[2] or '.'))}" if found else ""


def platform_of(entry: dict[str, object]) -> dict[str, list[str]]:
    values = {key: entry.get(key) for key in ("os", "cpu", "libc")}
    listed = {key: value if isinstance(value, list) else [value] for key, value in values.items() if value}
    return {key: [item for item in value if isinstance(item, str)] for key, value in listed.items()}


def yaml_key_lines(text: str) -> dict[str, int]:
    """The first line of each key in the two outer levels of a lock file as pnpm and Yarn write it."""
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.startswith("   "):
            lines.setdefault(line.strip().removesuffix(" {}").removesuffix(":").strip("'\""), number)
    return lines
