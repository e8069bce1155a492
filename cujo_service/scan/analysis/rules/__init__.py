"""The rules. Each is a function from facts to findings, and has a heading in docs/rules.md."""

from collections.abc import Callable, Iterator

from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules import (
    accounting,
    allowances,
    behaviour,
    egress,
    gaps,
    installs,
    intrusions,
    job_secrets,
    registries,
    regressions,
    routes,
    updates,
    waking,
)
from cujo_service.scan.analysis.rules.uncompared import unless_uncompared

RULES: tuple[Callable[[Facts], Iterator[Draft]], ...] = (
    behaviour.decoy_leak,
    waking.proven_leaks,
    job_secrets.leaked_secrets,
    job_secrets.runner_memory,
    updates.page_leaks,
    updates.argument_leaks,
    updates.page_tampering,
    behaviour.decoy_read,
    waking.woken_reads,
    registries.registry_write,
    behaviour.sensor_tamper,
    behaviour.sensitive_write,
    intrusions.foreign_write,
    intrusions.remote_code,
    egress.unknown_egress,
    egress.noted_egress,
    updates.new_hosts,
    behaviour.startup_hook,
    behaviour.lingering_process,
    waking.woken_deeds,
    registries.fresh_release,
    routes.routes,
    installs.installs,
    installs.chores,
    regressions.regressions,
    regressions.flaky_tests,
    regressions.failing_on_both,
    regressions.smoke,
    regressions.new_test_failing,
    regressions.new_test_skipped,
    regressions.tests_removed,
    gaps.report_invalid,
    gaps.sensor_unarmed,
    gaps.step_incomplete,
    gaps.not_examined,
    accounting.skipped_work,
    gaps.evidence_truncated,
    waking.unwatched_waking,
    gaps.tests_cut_short,
    gaps.no_tests,
    gaps.policy_changed,
    allowances.lapsed,
    accounting.nothing_compared,
)


def apply_rules(facts: Facts) -> list[Draft]:
    drafts = _each_act_once([draft for rule in RULES for draft in rule(facts)])
    return [*unless_uncompared(facts, drafts), *accounting.failed_steps(facts, drafts)]


def _each_act_once(drafts: list[Draft]) -> list[Draft]:
    """Return the findings, less those of made-up calls that only repeat what the code did by itself."""
    mildest_first = sorted(drafts, key=lambda draft: -draft.severity.rank)
    told = {(draft.rule, draft.fingerprint): draft.severity.rank for draft in mildest_first if not draft.woken_by}

    def is_repeat(draft: Draft) -> bool:
        key = draft.rule, draft.fingerprint
        return bool(draft.woken_by and draft.fingerprint) and key in told and told[key] <= draft.severity.rank

    return [draft for draft in drafts if not is_repeat(draft)]
