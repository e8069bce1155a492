"""Runs the steps of workflows and hooks in one box, and looks for secrets in their logs and in what they scramble."""

import binascii
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from cujo_sandbox.reports import Event, StepReport
from cujo_sensors.evidence.leaks import FRAGMENT, Secrets
from cujo_sensors.made_up import PADDING_CHARACTERS
from cujo_sensors.network.sinkhole import unpacked
from cujo_service.scan.ecosystems.automation import Cue
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import JOB_LOG
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.sizes import Sender, padding, prove_by_size, recognised, traffic_in
from cujo_service.text import plural

MAX_GROWN = 4  # of one step's secrets, that are followed by size

_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}")
_FROM_URL_SAFE = str.maketrans("-_", "+/", "\r\n")


def encoded_in(log: str, secrets: Mapping[str, str]) -> set[str]:
    """Return the names of the secrets that a log holds in a form which a runner does not mask."""
    for value in secrets.values():
        log = log.replace(value, "***")
    squeezed = re.sub(r"[^0-9a-z]", "", log.lower())
    in_pieces = {name for name, value in secrets.items() if value in squeezed}
    # An error message may quote how a value begins.
    for value in secrets.values():
        log = re.sub(f"{value[:FRAGMENT]}[{value}]{{0,{len(value) - FRAGMENT}}}", "***", log, flags=re.IGNORECASE)
    finder = Secrets({name: [value] for name, value in secrets.items()})
    # The finder sees through one encoding, and taking off another shows what was encoded twice.
    runs = _BASE64.findall(log.translate(_FROM_URL_SAFE))
    pieces = (run[shift:] for run in runs for shift in range(4))
    decoded = b" ".join(binascii.a2b_base64(piece + "A" * (-len(piece) % 4)) for piece in pieces)
    return in_pieces | finder.found_in(log) | finder.found_in((decoded + unpacked(decoded)).decode("latin-1"))


class CueRunner:
    def __init__(self, box: BoxRunner, secrets: Mapping[str, str]) -> None:
        self.box, self._secrets = box, secrets
        self._cues: dict[int, Cue] = {}
        self._left: list[Cue] = []

    def perform(self, cue: Cue) -> StepReport | None:
        """Run a step and put it on record. Return None if the time for waking is up."""
        if cue.phase is Phase.WAKE and self.box.wake_budget.left() <= 0:
            self._left.append(cue)
            return None
        report = self._run(cue)
        self._cues[len(self.box.steps) - 1] = cue
        log = cue.public_part(report.earlier_output + report.output)
        leaked = sorted(encoded_in(log, self._secrets))
        leaks = [Event(kind="leak", target=name, detail=JOB_LOG, process=0) for name in leaked]
        step = self.box.steps[-1]
        with_leaks = step.report.model_copy(update={"events": (*step.report.events, *leaks)})
        self.box.steps[-1] = step.model_copy(update={"report": with_leaks})
        if report.dropped_bytes and log:
            reason, where = "the step printed more than Cujo keeps", cue.written
            self.box.skip(
                Skipped(f"the start of the log of `{cue.name}`", reason, Effect.WARN, "", where.path, where.line)
            )
        return report

    def record_what_was_left(self) -> None:
        if self._left:
            what, where = f"{plural(len(self._left), 'step')}, from `{self._left[0].name}` on", self._left[0].written
            remedy = "Split the change, or have the operator raise `scan.max_wake_seconds`."
            self.box.skip(Skipped(what, self.box.wake_budget.reason, Effect.WARN, remedy, where.path, where.line))

    def prove_scrambled_leaks(self, usual_domains: Collection[str]) -> None:
        """Repeat each step that called somewhere new with its secrets grown, to see whether what it sends grows."""
        for index, cue in self._cues.items():
            first = traffic_in(self.box, [index] if cue.phase is Phase.WAKE else [])
            suspects = {
                sender: [name for name in cue.written.secrets if name not in known][:MAX_GROWN]
                for sender, traffic in first.items()
                if sender.domain not in usual_domains and len(known := recognised(self.box, sender, traffic)) < 2
            }
            if not prove_by_size(self.box, first, suspects, partial(self._repeat, cue)):
                what = f"whether `{cue.name}` scrambles what it sends"
                self.box.skip(Skipped(what, self.box.wake_budget.reason, Effect.NONE))

    def _repeat(self, cue: Cue, _senders: Collection[Sender], grown: Sequence[str]) -> list[int] | None:
        if self.box.wake_budget.left(following_up=True) <= 0:
            return None
        files = dict(cue.files)
        for value in (self._secrets[name] for name in grown):
            longer = value + padding(PADDING_CHARACTERS)
            files = {path: text.replace(value, longer) for path, text in files.items()}
        self._run(replace(cue, files=files))
        return [len(self.box.steps) - 1]

    def _run(self, cue: Cue) -> StepReport:
        packages = [cue.package] if cue.package else []
        report = self.box.run(cue.phase, cue.name, cue.command, files=cue.files, collect=cue.collect, packages=packages)
        self.box.steps[-1] = self.box.steps[-1].model_copy(update={"written": cue.written})
        return report
