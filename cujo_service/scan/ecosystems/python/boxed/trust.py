"""Has the tests trust the box's certificates as a default, which a test's own authority can replace."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import import_module

# requests puts these before a session's `verify`.
_OVERRIDING = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def trust_by_default() -> None:
    bundle = os.environ.get("SSL_CERT_FILE")
    if not bundle or not any(os.environ.get(name) == bundle for name in _OVERRIDING):
        return
    for name in _OVERRIDING:
        if os.environ.get(name) == bundle:
            del os.environ[name]
    with suppress(ImportError):
        vars(import_module("certifi"))["where"] = lambda: bundle
    # A plugin may have imported requests already.
    for module in filter(None, map(sys.modules.get, ("requests.utils", "requests.adapters"))):
        vars(module)["DEFAULT_CA_BUNDLE_PATH"] = bundle
