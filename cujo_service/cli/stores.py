"""The folders of things that Cujo can get or work out again, and how each is emptied beside a running scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cujo_sandbox.disk import files_below, used_bytes
from cujo_sandbox.registries.questions import HISTORIES, MAX_HISTORIES_MB
from cujo_sandbox.tools.channel import Channel
from cujo_sandbox.tools.store import Store
from cujo_service.github.mirrors import Mirrors
from cujo_service.settings import Settings


@dataclass(frozen=True)
class DiskStore:
    name: str
    folder: Path
    cap: str
    clean: Callable[[], None]

    def used_bytes(self) -> int:
        return used_bytes(self.folder)


def stores(settings: Settings) -> list[DiskStore]:
    home, options = settings.home.absolute(), settings.box.options(settings.home)
    tools = (options.tool_store or home / "tools").absolute()

    def of_plain_files(name: str, cap: str) -> DiskStore:
        return DiskStore(name, home / name, cap, partial(_remove_files, home / name))

    return [
        DiskStore("tools", tools, f"{options.tool_store_mb:,} MB", Store(tools, Channel(options), 0).clean),
        of_plain_files("archives", f"{options.archive_cache_mb:,} MB"),
        DiskStore("mirrors", home / "mirrors", f"{settings.github.mirrors_gb:,} GB", Mirrors(settings).clean),
        of_plain_files("reports", f"{settings.scan.cache_days} days"),
        of_plain_files(HISTORIES, f"{MAX_HISTORIES_MB} MB"),
    ]


def _remove_files(folder: Path) -> None:
    """Whoever has a file open can read on, and one that is gone is a miss. The folders stay, for those who write."""
    for path, _ in files_below(folder):
        path.unlink(missing_ok=True)
