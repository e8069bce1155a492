"""The supported Python interface. docs/python-api.md describes it."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable

from pydantic import ValidationError

from cujo_service.authority.chain import BrokenError
from cujo_service.errors import CujoError
from cujo_service.report.summary import Summary
from cujo_service.scan.model.result import Finding, ScanResult, Severity, Verdict
from cujo_service.settings import Settings, load_settings

__all__ = [
    "BrokenError",
    "CujoError",
    "Finding",
    "ScanResult",
    "Settings",
    "Severity",
    "Summary",
    "Verdict",
    "read_result",
    "scan",
    "verify_bundle",
]


def scan(
    target: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    use_cache: bool = True,
    settings: Settings | None = None,
) -> ScanResult:
    """What `cujo scan` does, except that it prints nothing and records no run."""
    from cujo_service.cli.target import request_for
    from cujo_service.scan.scanner import Scanner

    settings = settings or load_settings(os.environ)
    with (
        request_for(settings, os.fspath(target), base, head, use_cache) as (request, _),
        Scanner.open(settings) as scanner,
    ):
        return scanner.scan(request).result


def read_result(text: str | bytes) -> ScanResult:
    """What `cujo scan --json` or `cujo show --json` printed, in this version or an earlier one."""
    try:
        return ScanResult.model_validate_json(
            text.removeprefix(BOM_UTF8) if isinstance(text, bytes) else text.lstrip("\ufeff")
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the text"
        raise CujoError(f"This is not the result of a scan: {where}: {problem['msg']}.") from None


def verify_bundle(content: bytes, expected: Iterable[str] = ()) -> ScanResult:
    """What `cujo verify` does. Raises `BrokenError` if the bundle is not sound."""
    from cujo_service.authority import bundle

    return bundle.verify(content, expected).result
