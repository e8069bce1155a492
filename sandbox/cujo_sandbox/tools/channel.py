"""The trusted side's questions to conda-forge."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cujo_sandbox.options import Options
from cujo_sandbox.tools.tool import ToolError, version_numbers

LISTING_SECONDS = 120
DOWNLOAD_SECONDS = 1800
MAX_COMPLAINT = 400  # characters
_VARIABLE = re.compile(r"PATH|HOME|TMPDIR|(XDG|SSL_CERT|RATTLER)_\w+|(HTTPS?|ALL|NO)_PROXY", re.IGNORECASE)
_ADVICE = "Check the network and the disk, or set CUJO_BOX_CONDA_CHANNEL to a mirror of conda-forge"


class Downloads(NamedTuple):
    """Where rattler keeps listings and unpacked packages."""

    folder: Path
    lock: int  # a descriptor that keeps the folder from being removed


class Channel:
    def __init__(self, options: Options) -> None:
        self._options = options

    def versions(self, name: str, downloads: Downloads) -> list[str]:
        """Newest first."""
        lines: list[str] = []
        self._ask({"name": name}, f"cannot list the versions of {name}", lines.append, LISTING_SECONDS, downloads)
        return sorted(filter(None, lines), key=version_numbers, reverse=True)

    def install(
        self,
        name: str,
        version: str,
        folder: Path,
        prefix: str,
        progress: Callable[[str], None],
        lock: int,
        downloads: Downloads,
    ) -> None:
        """The process shares `lock`, so that nobody else writes to the folder if it outlives us."""
        request = {"name": name, "version": version, "folder": str(folder), "prefix": prefix}
        self._ask(request, f"cannot download {name} {version}", progress, DOWNLOAD_SECONDS, downloads, [lock])

    def _ask(
        self,
        request: dict[str, str],
        failure: str,
        hear: Callable[[str], None],
        seconds: float,
        downloads: Downloads,
        descriptors: Sequence[int] = (),
    ) -> None:
        variables = {name: value for name, value in os.environ.items() if _VARIABLE.fullmatch(name)}
        if self._options.ca_bundle:
            variables["SSL_CERT_FILE"] = str(self._options.ca_bundle.absolute())
        variables["RATTLER_CACHE_DIR"] = str(downloads.folder)
        variables["CUJO_REQUEST"] = json.dumps(request | {"channel": self._options.conda_channel})
        with (
            tempfile.TemporaryFile("w+", errors="replace") as errors,
            subprocess.Popen(
                [sys.executable, "-P", "-m", "cujo_sandbox.tools.conda"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=variables | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
                cwd="/",
                text=True,
                pass_fds=(*descriptors, downloads.lock),
            ) as process,
        ):
            timer = threading.Timer(seconds, process.kill)
            timer.start()
            try:
                for line in process.stdout or ():
                    hear(line.strip())
                process.wait()
            finally:
                timer.cancel()
                process.kill()
            if process.returncode:
                errors.seek(0)
                cause = " ".join(re.sub(r"//[^/\s]*@", "//", errors.read()).split())[:MAX_COMPLAINT]
                raise ToolError(f"{failure} ({cause or 'it took too long, or was stopped'}). {_ADVICE}")
