"""Runs a long-standing release of each package whose acts would block, to see whether it did the same.

It runs in a box that holds nothing of the repository, even where the change brings in that very release: a setting
or a neighbour could otherwise steer an honest package, and the result would pass for its habit.
"""

import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from cujo_sandbox.scratch import scratch_folder
from cujo_service.scan.ecosystems.catalogue import ecosystem_named
from cujo_service.scan.model.observations import Observations, PrecedentSeen
from cujo_service.scan.model.result import Finding
from cujo_service.scan.repository.made_up_commit import commit_files, empty_repository
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.redaction import redacted
from cujo_service.scan.turns.repeats import prove_leaks
from cujo_service.scan.turns.suspects import Suspect, find_suspects
from cujo_service.scan.turns.waking import wake_packages

PACKAGE_AGE = timedelta(days=365)
RELEASE_AGE = timedelta(days=30)
MAX_PRECEDENTS = 24  # packages in one scan; the acts of the rest block

_FINAL_VERSION = re.compile(r"\d{1,12}(\.\d{1,12})*", re.ASCII)
_VERSION = re.compile(r"\w[\w.+!-]{0,99}", re.ASCII)


def with_precedents(boxes: Boxes, seen: Observations, findings: Sequence[Finding]) -> Observations:
    """Return the observations with a precedent for each package that has one and needs it, or else the same object."""
    suspects = list(find_suspects(boxes, seen, findings))[: MAX_PRECEDENTS - len(seen.precedents)]
    if not suspects:
        return seen
    releases = [suspect.release for suspect in suspects]
    unanswered: set[tuple[str, str, str]] = set()
    histories = boxes.sandbox.histories(releases, logins=boxes.request.registry_logins, on_outage=unanswered.add)
    undated = tuple(each.name for each in suspects if each.release in unanswered and _can_have_precedent(each))
    now = datetime.now(UTC)
    with boxes.threads.side_by_side() as start:
        turns = [
            start(partial(_run_release, boxes, suspect, version, history[version], now))
            for suspect in suspects
            if (history := histories.get(suspect.release))
            if (version := established_release(history, suspect.version, now))
        ]
    found = tuple(filter(None, (turn.result() for turn in turns)))
    if not found and undated == seen.undated:
        return seen
    seconds = round(time.monotonic() - boxes.began, 2)
    return seen.model_copy(update={"precedents": (*seen.precedents, *found), "undated": undated, "seconds": seconds})


def _can_have_precedent(suspect: Suspect) -> bool:
    project = ecosystem_named(suspect.project_id.ecosystem).one_package
    return bool(project and project.as_of)


def established_release(history: Mapping[str, datetime], version: str, now: datetime) -> str | None:
    """Return the release that speaks for this one: itself if it is old enough, or else the nearest that is.

    None if the package is too young to have habits.
    """
    if now - min(history.values()) <= PACKAGE_AGE:
        return None
    old = [name for name, uploaded in history.items() if now - uploaded > RELEASE_AGE and _VERSION.fullmatch(name)]
    if version in old:
        return version
    earlier = [name for name in old if _FINAL_VERSION.fullmatch(name) and _numbers(name) <= _numbers(version)]
    return max(earlier, key=_numbers) if earlier else max(old, key=history.__getitem__, default=None)


def _numbers(version: str) -> list[int]:
    start = _FINAL_VERSION.match(version)
    return [int(part) for part in start[0].split(".")] if start else []


def _run_release(
    boxes: Boxes, suspect: Suspect, version: str, uploaded: datetime, now: datetime
) -> PrecedentSeen | None:
    ecosystem = suspect.project_id.ecosystem
    part, project = ecosystem_named(ecosystem).dependencies, ecosystem_named(ecosystem).one_package
    if not (part and project and project.as_of and re.fullmatch(project.name_pattern, suspect.name)):
        return None
    files, variables = {**project.empty, **project.requiring(suspect.name, version)}, project.as_of(now - RELEASE_AGE)
    with scratch_folder() as scratch:
        repository = empty_repository(scratch)
        tree = repository.tree(commit_files(scratch, files))
        code = repository.pack(tree.commit, scratch / "code.pack")
        with boxes.open_apart(f"precedent: {suspect.name} {version}", code, variables) as box:
            box.enter(suspect.project_id)
            resolution = part.resolve(box, tree, "")
            packages = [package for package in resolution.packages if package.name == suspect.name and not package.via]
            resolution.examine(packages)
            if boxes.plan.policy.wake:
                prove_leaks(box, lambda: ())
            if suspect.was_woken:
                wake_packages(box, resolution, dict.fromkeys(packages))
            days = (now - uploaded).days
            return redacted(
                PrecedentSeen(ecosystem=ecosystem, package=suspect.name, version=version, days=days, turn=box.seen())
            )
