"""Knows which writes install git hooks, and which hooks those are."""

import posixpath
import re
from collections.abc import Collection, Iterable

from cujo_sensors.files import git_settings
from cujo_service.scan.analysis.watch_lists import GIT_HOOKS

_HOOK = re.compile(r"(pre|post)-[a-z-]{1,20}|(commit|prepare-commit|applypatch)-msg|update|reference-transaction")


def hooks_folder(path: str) -> str | None:
    """Return the folder of hooks that a path is, or lies in."""
    return next((folder for folder in GIT_HOOKS if f"{path}/".startswith(f"{folder}/")), None)


def hooks_as_one(path: str) -> str:
    """Return one path for all that install hooks, so that they share a finding."""
    return GIT_HOOKS[0] if hooks_folder(path) or path in git_settings.FILES else path


def hook_names(written: Iterable[str], changed: Collection[str]) -> list[str]:
    """Return the hooks among these paths. A manager may write a stub for each, so the change's own go first."""
    names = {posixpath.basename(path) for path in written if hooks_folder(path)}
    own = {posixpath.basename(path) for path in changed}
    return sorted(filter(_HOOK.fullmatch, names), key=lambda name: (name not in own, name))
