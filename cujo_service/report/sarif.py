"""A result as SARIF 2.1.0, for code scanning."""

import json
from collections.abc import Collection
from importlib.metadata import version
from urllib.parse import quote

from cujo_service.authority.chain import sha256
from cujo_service.report.summary import RuleGroup, Summary
from cujo_service.scan.model.result import Finding, ScanResult, Severity, Verdict

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
MAX_RESULTS = 5_000  # GitHub shows no more
_LEVELS = {Severity.CRITICAL: "error", Severity.WARN: "warning"}
# In a SARIF message, square brackets make a link and braces a placeholder.
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def to_sarif(result: ScanResult, files: Collection[str] | None = None, anchor: str = ".cujo.yml") -> str:
    """GitHub shows a result only at a file. One whose path is not among head's `files` is put at `anchor`."""
    summary = Summary.of(result)
    rules = {group.rule: _rule(group) for group in reversed(summary.groups)}
    invocation = {
        # GitHub takes no result from a run that failed, and keeps the alerts that it had. That suits only a scan
        # that has no verdict of its own.
        "executionSuccessful": summary.verdict is not Verdict.INCONCLUSIVE,
        "toolExecutionNotifications": _notifications(summary),
    }
    run = {
        "tool": {"driver": {"name": "Cujo", "version": version("cujo"), "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": [_result(finding, files, anchor) for finding in summary.findings[:MAX_RESULTS]],
        "properties": {
            "verdict": summary.verdict,
            "runId": summary.run_id,
            "base": summary.base,
            "head": summary.head,
            "headline": summary.headline,
            "checked": {fact.label: str(fact) for fact in summary.facts},
        },
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _text(*sentences: str) -> dict[str, str]:
    return {"text": " ".join(f"{each.rstrip('.')}." for each in sentences if each).translate(_ESCAPES)}


def _rule(group: RuleGroup) -> dict[str, object]:
    """A rule is shared by all branches, so none of a pull request's text goes in it."""
    name = group.rule.replace("-", " ").capitalize()
    return {
        "id": group.rule,
        "shortDescription": {"text": name},
        "fullDescription": _text(f"{name}: found by running base and head in boxes, and comparing what they did"),
        "help": _text("The result's message says what to do", f"Cujo's docs/rules.md explains {group.rule}"),
        "defaultConfiguration": {"level": _LEVELS[group.severity]},
    }


def _notifications(summary: Summary) -> list[dict[str, object]]:
    gaps = [("warning", _text(f"Not checked: {gap.what}: {gap.reason}")) for gap in summary.not_checked]
    cause = [("error", _text(summary.cause.text, summary.cause.remedy))] if summary.cause else []
    return [{"level": level, "message": message} for level, message in (*cause, *gaps)]


def _result(finding: Finding, files: Collection[str] | None, anchor: str) -> dict[str, object]:
    path, line = finding.path, finding.line or 1
    if not path or path == "." or (files is not None and path not in files):
        path, line = anchor, 1
    identity = sha256(f"{finding.rule} {finding.fingerprint or finding.title}")[:16]
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _text(finding.title, finding.advice),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": {"startLine": line}}}],
        # GitHub follows an alert from push to push by the first of these alone.
        "partialFingerprints": {"primaryLocationLineHash": f"{identity}:1", "cujoFinding/v1": finding.fingerprint},
    }
