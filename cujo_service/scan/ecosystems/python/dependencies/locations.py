"""Tells from a path in a box whose code it is."""

import re

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.scripts import PACKAGES

_EXAMINED = re.compile(rf"{re.escape(PACKAGES)}/([^/]+)/")
_INSTALLED = re.compile(r"/(?:site|dist)-packages/(?:__pycache__/)?([^/]+)")
_BEING_BUILT = re.compile(
    r"/sdists-v\d+/(?:pypi|index/[^/]+)/([^/]+)/"  # uv
    r"|/pip-(?:install|wheel|download)-[^/]+/([^/]+)_[0-9a-f]{32}(?:/|$)"
)


def package_at(path: str) -> str | None:
    if match := _EXAMINED.match(path):
        return match[1]
    if match := _INSTALLED.search(path):
        return match[1] if match[1].endswith(".pth") else match[1].partition(".")[0]
    if match := _BEING_BUILT.search(path):
        return canonicalize_name(match[1] or match[2])
    return None
