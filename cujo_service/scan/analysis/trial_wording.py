"""Fits a result to `cujo try`, whose user has no change to merge, no `.cujo.yml`, and never saw the manifest."""

import re

from cujo_service.scan.model.causes import Cause
from cujo_service.scan.model.result import Finding, ScanResult

_SENTENCE_BREAK = re.compile(r"(?<=\.) (?=[A-Z])")
_NOWHERE = {"path": None, "line": None}


def for_trial(result: ScanResult) -> ScanResult:
    """Returns the result with no place in the made-up project, and with only the advice that its user can follow."""
    changes = {
        "findings": tuple(map(_finding, result.findings)),
        "dependencies": tuple(package.model_copy(update=_NOWHERE) for package in result.dependencies),
        "cause": _cause(result.cause),
    }
    return result.model_copy(update=changes)


def _finding(finding: Finding) -> Finding:
    changes = {"advice": _advice(finding.advice), "cause": _cause(finding.cause), "allow": ()}
    return finding.model_copy(update={**changes, **_NOWHERE})


def _cause(cause: Cause | None) -> Cause | None:
    return cause and cause.model_copy(update={"remedy": _advice(cause.remedy), "needs": "", "allow": ""})


def _advice(text: str) -> str:
    sentences = (sentence for sentence in _SENTENCE_BREAK.split(text) if ".cujo.yml" not in sentence)
    return " ".join(sentences).replace("Do not merge", "Do not install it")
