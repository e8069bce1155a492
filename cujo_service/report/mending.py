"""The lines for `.cujo.yml` that would mend what a backtest could not run, and the trials that show whether they do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import yaml

from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import ScanResult
from cujo_service.text import one_line

MAX_TRIALS = 5  # scans, in one backtest
STAND_IN = "placeholder"  # the value that is tried for a missing variable
_TRIED_KEYS = ("services", "env", "timeout")


def causes_of(result: ScanResult) -> list[Cause]:
    return [finding.cause for finding in result.findings if finding.cause]


@dataclass
class Mending:
    """Hosts are never tried: only a person may open a host to the code that asks for it."""

    policy: Policy
    longer_timeout: int
    _mended: Policy = field(init=False)
    _left: list[Cause] = field(default_factory=list)  # what no line that was tried mends
    _notes: list[str] = field(default_factory=list)
    _useless: list[Cause] = field(default_factory=list)
    _trials: int = 0

    def __post_init__(self) -> None:
        self._mended = self.policy

    def mend(self, result: ScanResult, scan_again: Callable[[Policy], ScanResult]) -> None:
        """Try the settings that a commit's causes ask for, and then those that its trial brings to light."""
        causes = causes_of(result)
        while self._trials < MAX_TRIALS and (asking := [cause for cause in causes if self._is_worth_trying(cause)]):
            self._trials += 1
            trial = scan_again(self._with(asking))
            causes = causes_of(trial)
            useless = [cause for cause in asking if _need(cause) in map(_need, causes)]
            before, self._mended = self._mended, self._with([cause for cause in asking if cause not in useless])
            if useless:
                lines = _settings(self._mended, self._with(useless))
                self._notes.append(f"Tried on {result.head[:10]}, and of no use: {'; '.join(lines)}")
                self._useless += useless
            if lines := _settings(before, self._mended):
                keys = ", ".join(f"`{line.partition(':')[0]}`" for line in lines)
                self._notes.append(f"Tried {keys} on {result.head[:10]}, whose verdict is then: {trial.verdict}")
        self._left += [cause for cause in causes if self._with([cause]) != self._mended or not _is_triable(cause)]

    def lines(self) -> list[str]:
        """Return the lines. A list keeps what the policy has, so that its line can replace the one there."""
        useless = list(map(_need, self._useless))
        left = [cause for cause in self._left if not (cause.kind is CauseKind.HOST and cause.needs)]
        advice = (cause.text if _need(cause) in useless else str(cause) for cause in left)
        comments = (f"# {one_line(text, 600)}" for text in (*advice, *self._notes) if text.strip())
        return [*dict.fromkeys(comments), *_settings(self.policy, self._mended), *self._host_lines()]

    def _host_lines(self) -> Iterator[str]:
        refused = [cause for cause in self._left if cause.kind is CauseKind.HOST and cause.needs]
        if refused:
            yield "# Not tried, since that would open hosts. Check that each is meant:"
        if hosts := [cause.needs for cause in refused if not cause.allow]:
            yield _line("allow_hosts", list(dict.fromkeys([*self.policy.allow_hosts, *hosts])))
        if entries := [cause.allow for cause in refused if cause.allow]:
            yield "allow:"
            yield from (
                f"  {line}" for line in dict.fromkeys([*(f"- {entry}" for entry in self.policy.allow), *entries])
            )

    def _is_worth_trying(self, cause: Cause) -> bool:
        return self._with([cause]) != self._mended and _need(cause) not in map(_need, self._useless)

    def _with(self, causes: Sequence[Cause]) -> Policy:
        """Return the policy as it is mended so far, with the settings that these causes ask for."""
        policy = self._mended
        for cause in filter(_is_triable, causes):
            if cause.kind is CauseKind.SERVICE:
                update: dict[str, object] = {"services": tuple(dict.fromkeys([*policy.services, cause.needs]))}
            elif cause.kind is CauseKind.VARIABLE:
                update = {"env": {cause.needs: STAND_IN, **policy.env}}
            else:
                update = {"timeout": self.longer_timeout}
            policy = policy.model_copy(update=update)
        return policy


def _is_triable(cause: Cause) -> bool:
    return cause.kind is CauseKind.TIMEOUT or (
        bool(cause.needs) and cause.kind in (CauseKind.SERVICE, CauseKind.VARIABLE)
    )


def _need(cause: Cause) -> tuple[CauseKind, str]:
    return cause.kind, cause.needs


def _settings(before: Policy, after: Policy) -> list[str]:
    """Return a line for each key that differs."""
    values = after.model_dump(mode="json")
    return [_line(key, values[key]) for key in _TRIED_KEYS if getattr(before, key) != getattr(after, key)]


def _line(key: str, value: object) -> str:
    return f"{key}: {yaml.safe_dump([value], default_flow_style=True, width=1_000_000).strip()[1:-1]}"
