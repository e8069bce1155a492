"""A result as SARIF 2.1.0, for code scanning."""

import json
from importlib.metadata import version
from urllib.parse import quote

from cujo_service.scan.result import Finding, ScanResult, Severity

_LEVELS = {Severity.CRITICAL: "error", Severity.WARN: "warning"}


def to_sarif(result: ScanResult) -> str:
    rules = [{"id": rule, "shortDescription": {"text": rule}} for rule in sorted({f.rule for f in result.notable})]
    run = {
        "tool": {"driver": {"name": "Cujo", "version": version("cujo"), "rules": rules}},
        "invocations": [{"executionSuccessful": not any(finding.inconclusive for finding in result.findings)}],
        "results": [_result(finding) for finding in result.notable],
        "properties": {"verdict": result.verdict, "runId": result.run_id, "base": result.base, "head": result.head},
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding) -> dict[str, object]:
    # In a SARIF message, square brackets make a link and braces a placeholder.
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    text = f"{finding.title}. {finding.advice}".strip().translate(str.maketrans(escapes))
    # GitHub refuses a result with no location, so one about the whole change points at the repository's root.
    location = {"artifactLocation": {"uri": quote(finding.path or ".")}, "region": {"startLine": finding.line or 1}}
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"cujoFinding/v1": finding.fingerprint},
    }
