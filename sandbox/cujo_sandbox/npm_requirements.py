"""What published npm packages ask for, by the registry's own word."""

import json
from collections.abc import Iterable
from contextlib import suppress

from cujo_sandbox.options import Options
from cujo_sandbox.registries import Registries
from cujo_sandbox.registry_pages import UNANSWERED, Read, Release, ask, pages_of

_ACCEPT = "application/vnd.npm.install-v1+json, application/json; q=0.8"


def npm_requirements(
    releases: Iterable[tuple[str, str]], registries: Registries, options: Options
) -> dict[tuple[str, str], dict[str, str]]:
    """For each name and version that the registry knows, its dependencies' ranges. Its users choose its peers."""

    def look_up(release: Release, read: Read) -> dict[str, str] | None:
        for url in pages_of(release, registries):
            with suppress(*UNANSWERED):
                manifest = json.loads(read(url, _ACCEPT))["versions"][release[2]]
                ranges = manifest.get("dependencies", {}) | manifest.get("optionalDependencies", {})
                peers = manifest.get("peerDependencies", {})
                return {name: spec for name, spec in ranges.items() if isinstance(spec, str) and name not in peers}
        return None

    answers = ask((("npm", name, version) for name, version in releases), look_up, registries, options)
    return {(name, version): ranges for (_, name, version), ranges in answers.items()}
