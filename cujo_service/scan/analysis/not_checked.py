"""All that a scan left out: what the plan and the turns put on record, and what was planned and never answered."""

from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.failure_text import failing_alike
from cujo_service.scan.model.accounting import Effect, Planned, Skipped
from cujo_service.scan.model.observations import Observations
from cujo_service.scan.model.packages import Examined
from cujo_service.scan.model.result import NotChecked
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase
from cujo_service.text import one_line, plural

MAX_ROWS = 200
MAX_NAMED = 3  # packages in one row
MAX_TESTS = 10  # of one project, that get a row of their own


def records(seen: Observations) -> list[Skipped]:
    """The gravest first. What base's turns leave out hides nothing that head does."""
    on_record = [*seen.skipped, *(each for turn in seen.turns if turn.side == "head" for each in turn.skipped)]
    answered = {each.what for each in on_record}
    lost = [each for each in seen.planned if str(each.project) not in answered and not _has_result(seen, each)]
    remedy = "Scan again. If it repeats, it is a fault in Cujo: report it."
    on_record += [
        Skipped(str(each.project), f"its {each.kind} changed, and it has no result", Effect.INCONCLUSIVE, remedy)
        for each in lost
    ]
    return sorted(dict.fromkeys(on_record), key=lambda each: -list(Effect).index(each.effect))


def _has_result(seen: Observations, item: Planned) -> bool:
    if item.kind == "project":
        return item.project in seen.head.projects or item.project in seen.base.projects
    return any(turns.ecosystem == item.ecosystem and item.folder in turns.folders for turns in seen.dependencies)


def not_checked(facts: Facts) -> tuple[NotChecked, ...]:
    pairs = [*((each.what, each.reason) for each in records(facts.seen)), *_without_result(facts)]
    rows = [NotChecked(what=one_line(what), reason=one_line(reason)) for what, reason in dict.fromkeys(pairs)]
    if rest := rows[MAX_ROWS:]:
        return (*rows[:MAX_ROWS], NotChecked(what=f"{len(rest):,} more", reason=f"such as {rest[0].what}"))
    return tuple(rows)


def _without_result(facts: Facts) -> Iterator[tuple[str, str]]:
    """Work that was tried and gave no answer. The rules weigh these."""
    seen = facts.seen
    if seen.base.turn.commit == seen.head.turn.commit:
        yield "the change", "base and head are the same commit, so nothing was compared"
    yield from ((folder or ".", "it is past the limit on projects") for folder in seen.skipped_folders)
    yield from ((folder or ".", "it is past the limit on projects") for folder in seen.skipped_dependents)
    for pair in facts.projects:
        if not pair.head:
            continue
        tests = f"the tests{pair.where}"
        if not pair.head.install.allows_tests:
            yield tests, f"the {pair.head.install.stage} failed"
        elif pair.beyond_box:
            yield tests, pair.beyond_box.text
        elif not pair.head.tests:
            if not facts.leaves_out_tests(pair):
                yield f"the {pair.project.ecosystem} project{pair.where}", "no tests were found"
        elif not pair.head.tests.complete:
            yield tests, "they did not finish"
        elif pair.base and pair.mends_install:
            yield f"regressions{pair.where}", f"base's {pair.base.install.stage} fails, so head's results stand alone"
        yield from ((case.id, "it cannot be loaded") for case in pair.difference.still_broken_files)
        yield from _failing_on_both(failing_alike(pair, facts.origins.changed), pair.where)
        hung = pair.head.tests.hung if pair.head.tests else ()
        yield from ((f"the rest of `{one_line(command, 80)}`", "it hung, and the box stopped it") for command in hung)
        broken = (each for each in pair.head.chores if not each.ok and pair.worked_on_base(each) is False)
        yield from ((f"{each.name}{pair.where}", "it fails on base too") for each in broken)
    yield from _cut_in_sinkhole(seen)
    unexamined = (notice for notice in seen.notices if notice.rule is Rule.NOT_EXAMINED)
    yield from ((f"{notice.package} {notice.subject}", notice.why_not_examined) for notice in unexamined)
    missed = [change.examined for turns in seen.dependencies for change in turns.changed if change.examined.reason]
    yield from ((label_of(examined), examined.reason) for examined in missed if not examined.other_platform)
    if elsewhere := [examined for examined in missed if examined.other_platform]:
        yield for_other_platforms(elsewhere)


def _cut_in_sinkhole(seen: Observations) -> Iterator[tuple[str, str]]:
    """Yield a row for each step in the sinkhole that met a cap. No rule warns of it, since made-up calls may be why."""
    steps = (step for turn in seen.turns if turn.side == "head" for step in turn.steps if step.sinkhole)
    for step in steps:
        if step.report.cuts:
            yield f"some of what `{step.name}` did", f"a cap cut its {step.report.cuts[0].what}"
        elif step.report.exhausted:
            yield f"the rest of `{step.name}`", f"the box ran out of {step.report.exhausted[0]}"


def label_of(examined: Examined) -> str:
    return " ".join(filter(None, (examined.package.name, examined.package.version)))


def for_other_platforms(packages: Sequence[Examined]) -> tuple[str, str]:
    """Return what was left out and why, in one row for all. A tool may have binaries for twenty platforms."""
    if len(packages) == 1:
        return label_of(packages[0]), packages[0].reason
    names = ", ".join(examined.package.name for examined in packages[:MAX_NAMED])
    rest = f" and {len(packages) - MAX_NAMED:,} more" if len(packages) > MAX_NAMED else ""
    return f"{names}{rest}", "no install or build for Linux takes them"


def _failing_on_both(cases: Sequence[TestCase], where: str) -> Iterator[tuple[str, str]]:
    yield from ((case.id, "it fails on base too, so it can show no regression") for case in cases[:MAX_TESTS])
    if rest := cases[MAX_TESTS:]:
        yield f"{plural(len(rest), 'more test')}{where}", "they fail on base too"
