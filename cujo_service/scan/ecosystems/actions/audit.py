"""Has zizmor read the changed workflows and actions on both sides, and keeps the grave weaknesses that are new."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import AliasPath, BaseModel, Field, TypeAdapter, ValidationError

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.examining import step_failure
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.rules import Rule
from cujo_service.text import one_line

ZIZMOR_VERSION = "1.32.0"

_TOOL, _FOLDER = f"{SCRATCH}/tools/zizmor", f"{SCRATCH}/audit"
_INSTALL = f"uv pip install --quiet --no-config --no-deps --only-binary :all: --target {_TOOL} zizmor=={ZIZMOR_VERSION}"
# A pull request could switch audits off, by a file of settings or by a comment.
_AUDIT = f"{_TOOL}/bin/zizmor --offline --no-config --no-ignores --no-exit-codes --min-severity high --format json-v1"
_USES_LINE = re.compile(r"""([\s-]*uses:\s*["']?[\w./-]+)@(?:([0-9a-f]{40})|[\w./-]+)["']?\s*(?:#.*)?""")
_UNPINNED = "unpinned-uses"


class _Location(BaseModel):
    kind: str = Field(validation_alias=AliasPath("symbolic", "kind"))
    path: str = Field(validation_alias=AliasPath("symbolic", "key", "Local", "verbatim_path"))
    annotation: str = Field(validation_alias=AliasPath("symbolic", "annotation"))
    route: list[dict[str, str | int]] = Field(validation_alias=AliasPath("symbolic", "route", "route"))
    row: int = Field(validation_alias=AliasPath("concrete", "location", "start_point", "row"))
    start: int = Field(validation_alias=AliasPath("concrete", "location", "offset_span", "start"))
    end: int = Field(validation_alias=AliasPath("concrete", "location", "offset_span", "end"))


class _Reported(BaseModel):
    ident: str
    desc: str
    locations: list[_Location]


_REPORT = TypeAdapter(list[_Reported])


@dataclass(frozen=True)
class Weakness:
    audit: str
    description: str
    path: str
    line: int
    keys: tuple[str, ...]  # those that lead to it in the file, without places in lists
    text: str


def needs_audit(old: str | None, new: str) -> bool:
    """Return whether a file changed in more than its actions' versions, or lost a pin."""
    before, after = (old or "").splitlines(), new.splitlines()
    if len(before) != len(after):
        return True
    pairs = (pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
    matches = ((_USES_LINE.fullmatch(was), _USES_LINE.fullmatch(now)) for was, now in pairs)
    return not all(was and now and was[1] == now[1] and (now[2] or not was[2]) for was, now in matches)


def new_weaknesses(before: Sequence[Weakness], after: Sequence[Weakness]) -> list[Weakness]:
    """Return those of head's that base lacks. One that moved, or whose text was edited in place, is not new."""
    likenesses: list[Callable[[Weakness], Hashable]] = [
        lambda weakness: (weakness.audit, weakness.path, weakness.keys, weakness.text),
        lambda weakness: (weakness.audit, weakness.text),
        lambda weakness: (weakness.audit, weakness.description, weakness.path, weakness.keys),
    ]
    old, new = list(before), list(after)
    for likeness in likenesses:
        old, new = _unmatched(old, new, likeness), _unmatched(new, old, likeness)
    return new


def _unmatched(
    these: list[Weakness], those: list[Weakness], likeness: Callable[[Weakness], Hashable]
) -> list[Weakness]:
    partners, left = Counter(map(likeness, those)), []
    for weakness in these:
        partners[likeness(weakness)] -= 1
        if partners[likeness(weakness)] < 0:
            left.append(weakness)
    return left


@dataclass(frozen=True)
class WorkflowAudit:
    """Both sides' texts are by head's paths. `unpinned` names the actions that base already uses without a pin."""

    base: Mapping[str, str]
    head: Mapping[str, str]
    unpinned: Collection[str]

    def __call__(self, runner: Runner) -> Iterator[Notice | Skipped]:
        sides = {"base": self.base, "head": self.head}
        files = {f"{_FOLDER}/{side}/{path}": text for side, texts in sides.items() for path, text in texts.items()}
        commands = [
            f"(cd {side} && {_AUDIT} -- {shlex.join(texts)} >../{side}.json 2>../{side}.log)"
            for side, texts in sides.items()
            if texts
        ]
        command = f"cd {_FOLDER} && {_INSTALL} && {{ {'; '.join(commands)}; true; }}"
        answers = [f"{_FOLDER}/{side}.{ending}" for side in sides for ending in ("json", "log")]
        report = runner.run(Phase.INSTALL, "audit with zizmor", command, files=files, collect=answers)
        before, read_before = _read(report.collected, "base", self.base)
        after, read_after = _read(report.collected, "head", self.head)
        for path in self.head.keys() - read_after:
            reason = "zizmor cannot read it" if report.ok else step_failure("installing zizmor", report)
            was_unreadable = report.ok and path in self.base and path not in read_before
            effect = Effect.NONE if was_unreadable else Effect.WARN
            yield Skipped(f"the weaknesses of {path}", reason, effect, "Review it by hand.", path)
        for weakness in new_weaknesses(before, after):
            if weakness.audit != _UNPINNED or weakness.text.strip("'\"").partition("@")[0].lower() not in self.unpinned:
                yield _notice(weakness)


def _read(collected: Mapping[str, str], side: str, texts: Mapping[str, str]) -> tuple[list[Weakness], set[str]]:
    """Return one side's weaknesses, and the files that were audited. zizmor passes over one that it cannot parse."""
    try:
        reported = _REPORT.validate_json(collected.get(f"{_FOLDER}/{side}.json", ""))
    except ValidationError:
        return [], set()
    completed = re.findall(r" completed (.+)", collected.get(f"{_FOLDER}/{side}.log", ""))
    contents = {path: text.encode() for path, text in texts.items()}
    weaknesses = []
    for finding in reported:
        for place in [place for place in finding.locations if place.kind == "Primary"][:1]:
            path = posixpath.normpath(place.path)
            text = " ".join(contents.get(path, b"")[place.start : place.end].decode(errors="replace").split())
            keys = tuple(str(part["Key"]) for part in place.route if "Key" in part)
            description = f"{finding.desc}: {place.annotation}"
            weaknesses.append(Weakness(finding.ident, description, path, place.row + 1, keys, text))
    return weaknesses, set(map(posixpath.normpath, completed))


def _notice(weakness: Weakness) -> Notice:
    audit = one_line(weakness.audit, 60)
    return Notice(
        rule=Rule.WORKFLOW_RISK,
        subject=one_line(f"{audit} {weakness.text}", 200),
        path=weakness.path,
        line=weakness.line,
        title=one_line(f"{weakness.path} gains a weakness at `{one_line(weakness.text, 60)}`: {weakness.description}"),
        advice=f"zizmor rates this high. https://docs.zizmor.sh/audits/#{audit} says how to mend it.",
    )
