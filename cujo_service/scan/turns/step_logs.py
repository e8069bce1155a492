"""Decides how much of a step's output is kept: its end as evidence, and what came before that for `cujo logs`."""

from cujo_sandbox.reports import MAX_OUTPUT, StepReport
from cujo_service.redact import redact
from cujo_service.scan.model.observations import StepSeen

KEPT_OUTPUT = 8_000  # characters of a step that worked; one that failed keeps `MAX_OUTPUT`
MAX_BOX_LOGS = 32 * 2**20  # characters that came before those, in all of a box's steps
_PAST_THE_LIMIT = "[The start of this output is past Cujo's limit, and was not kept.]\n"


class StepLogs:
    """One serves one box."""

    def __init__(self) -> None:
        self._room = MAX_BOX_LOGS

    def with_report(self, step: StepSeen, report: StepReport) -> StepSeen:
        # Redaction comes first: a key that is cut in two is no longer recognised.
        whole = redact(report.earlier_output + report.output)
        if report.dropped_bytes:
            whole = _PAST_THE_LIMIT + _from_a_lines_start(whole)
        output = _end(whole, KEPT_OUTPUT if report.ok else MAX_OUTPUT)
        earlier = whole.removesuffix(output)
        if len(earlier) > self._room:
            earlier = _PAST_THE_LIMIT + _end(earlier, self._room)
        self._room = max(0, self._room - len(earlier))
        kept = report.model_copy(update={"collected": {}, "output": output, "earlier_output": earlier})
        return step.model_copy(update={"report": kept, "output_is_cut": bool(earlier)})


def _end(text: str, limit: int) -> str:
    """The last whole lines that fit."""
    return text if len(text) <= limit else _from_a_lines_start(text[len(text) - limit :])


def _from_a_lines_start(text: str) -> str:
    return text.partition("\n")[2] or text
