"""When versions were published, by the registries' own word."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from packaging.utils import canonicalize_version, parse_sdist_filename, parse_wheel_filename

from cujo_sandbox.gateway.logins import login_for
from cujo_sandbox.options import Options
from cujo_sandbox.registries import Registries
from cujo_sandbox.registry_pages import UNANSWERED, Read, Release, ask, pages_of

_ACCEPT = {"pypi": "application/vnd.pypi.simple.v1+json", "npm": "application/json", "crates": "*/*"}


def upload_times(releases: Iterable[Release], registries: Registries, options: Options) -> dict[Release, datetime]:
    """An empty version stands for the first. A release is left out if its registry does not say, or not in time."""

    def look_up(release: Release, read: Read) -> datetime | None:
        for url in pages_of(release, registries):
            has_login = bool(login_for(url, registries.logins))
            key = hashlib.sha256(repr((url, release[2], has_login)).encode()).hexdigest()
            kept = options.home / "upload-times" / key if options.home else None
            with suppress(OSError, ValueError):
                if kept:
                    return datetime.fromisoformat(kept.read_text())
            with suppress(*UNANSWERED):
                moment = _time_in(read(url, _ACCEPT[release[0]]), release)
                with suppress(OSError):
                    if kept:
                        kept.parent.mkdir(exist_ok=True)
                        kept.write_text(moment.isoformat())
                return moment
        return None

    return ask(releases, look_up, registries, options)


def _time_in(page: bytes, release: Release) -> datetime:
    ecosystem, _, version = release
    if ecosystem == "npm":
        stamps = [stamp for key, stamp in json.loads(page)["time"].items() if version in ("", key)]
    elif ecosystem == "crates":
        stamps = [row["pubtime"] for row in map(json.loads, page.splitlines()) if version in ("", row["vers"])]
    else:
        files = json.loads(page)["files"]
        stamps = [file["upload-time"] for file in files if not version or _is_of_version(file, version)]
    moments = map(datetime.fromisoformat, stamps)
    return min(moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in moments)


def _is_of_version(file: dict[str, Any], version: str) -> bool:
    name = file["filename"]
    try:
        parsed = parse_wheel_filename(name) if name.endswith(".whl") else parse_sdist_filename(name)
    except ValueError:
        return False
    return canonicalize_version(parsed[1]) == canonicalize_version(version)
