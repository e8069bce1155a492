"""Reads the events of `cargo nextest run`, and names each test as `cargo test` would."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.model.testing import TestCase
from cujo_service.scan.repository.fields import mapping, text
from cujo_service.text import clip

MAX_MESSAGE = 2_000
_STATUS: dict[str, Literal["passed", "failed", "skipped"]] = {"ok": "passed", "failed": "failed", "ignored": "skipped"}
_PANIC = re.compile(r"panicked at ([^\s:'/][^\s:']{0,300}):(\d{1,7})")


def nextest_cases(log: str, folder: str) -> Iterator[TestCase]:
    """Yield the tests in one run's output, which has Cargo's messages and then nextest's events."""
    files: dict[str, str] = {}
    for event in _events(log):
        if event.get("reason") == "compiler-artifact" and mapping(event.get("profile")).get("test"):
            target = mapping(event.get("target"))
            source = posixpath.relpath(text(target.get("src_path")) or "/", f"{CHECKOUT}/{folder}")
            files[f"{_package(text(event.get('package_id')))}::{text(target.get('name'))}"] = source
        elif event.get("type") == "test" and (status := _STATUS.get(text(event.get("event")))):
            program, _, name = text(event.get("name")).partition("$")
            name = re.sub(r"#\d+$", "", name)  # the number of a retry
            message = clip(text(event.get("stdout")).strip(), MAX_MESSAGE)
            place = _PANIC.search(message)
            path = posixpath.normpath(posixpath.join(folder, place[1])) if place else None
            yield TestCase(
                f"{files.get(program, program)}::{name}", status, message, path, int(place[2]) if place else None
            )


def _package(package_id: str) -> str:
    """Return the name in `URL#name@version`, in `URL/name#version` or, from an older Cargo, in `name version (URL)`."""
    address, has_fragment, fragment = package_id.rpartition("#")
    if not has_fragment:
        return package_id.partition(" ")[0]
    return fragment.partition("@")[0] if "@" in fragment else posixpath.basename(address)


def _events(log: str) -> Iterator[dict[str, Any]]:
    for line in log.split("\n"):
        try:
            yield mapping(json.loads(line))
        except (ValueError, RecursionError):
            continue
