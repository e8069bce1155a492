"""The rules. Each is a function from facts to findings, and has a heading in docs/rules.md."""

from collections.abc import Callable, Iterator

from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules import (
    accounting,
    behaviour,
    egress,
    gaps,
    installs,
    registries,
    regressions,
    routes,
    waking,
)

RULES: tuple[Callable[[Facts], Iterator[Draft]], ...] = (
    behaviour.decoy_leak,
    waking.proven_leaks,
    behaviour.decoy_read,
    waking.woken_reads,
    registries.registry_write,
    behaviour.sensor_tamper,
    behaviour.sensitive_write,
    egress.unknown_egress,
    egress.noted_egress,
    behaviour.startup_hook,
    behaviour.lingering_process,
    waking.woken_deeds,
    registries.fresh_release,
    routes.routes,
    installs.installs,
    installs.chores,
    regressions.regressions,
    regressions.smoke,
    regressions.new_test_failing,
    regressions.new_test_skipped,
    regressions.tests_removed,
    gaps.report_invalid,
    gaps.sensor_unarmed,
    gaps.step_incomplete,
    gaps.not_examined,
    accounting.left_out,
    gaps.evidence_truncated,
    waking.unwatched_waking,
    gaps.tests_cut_short,
    gaps.no_tests,
    gaps.policy_changed,
    accounting.nothing_compared,
)


def apply_rules(facts: Facts) -> list[Draft]:
    drafts = [draft for rule in RULES for draft in rule(facts)]
    return [*drafts, *accounting.failed_steps(facts, drafts)]
