"""Notices a full disk."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from cujo_service.service.context import Service

MIN_FREE_BYTES = 2**20


def full_folder(service: Service) -> Path | None:
    """Returns a folder that the service writes to and that has no room left, if there is one."""
    folders = [service.settings.home, *([service.db.file.parent] if service.db.file else [])]
    for folder in (*folders, Path(tempfile.gettempdir())):
        with suppress(FileNotFoundError):
            if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
                return folder
    return None
