"""Today's rules: analysis, together with what it is told of each ecosystem."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from cujo_service.scan.analysis.verdict import judge_with
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.observations import Observations
from cujo_service.scan.model.result import ScanResult


def judge(seen: Observations) -> ScanResult:
    return judge_with(seen, {ecosystem.name: ecosystem.traits for ecosystem in ECOSYSTEMS})


@cache
def rule_book_digest() -> str:
    """The SHA-256 of all the code that plans, watches and judges a scan. Nobody has to remember to raise a number."""
    digest = hashlib.sha256()
    for package in ("cujo_service.scan", "cujo_sandbox", "cujo_sensors"):
        for path in sorted(Path(str(files(package))).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest()
