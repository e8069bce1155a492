"""The rules. Each is a function from facts to findings, and has a heading in docs/rules.md."""

from collections.abc import Callable, Iterator

from cujo_service.scan.facts import Facts
from cujo_service.scan.result import Finding
from cujo_service.scan.rules import behaviour, checks, coverage, egress

RULES: tuple[Callable[[Facts], Iterator[Finding]], ...] = (
    behaviour.decoy_leak,
    behaviour.decoy_read,
    behaviour.sensor_tamper,
    behaviour.sensitive_write,
    egress.unknown_egress,
    egress.noted_egress,
    behaviour.startup_hook,
    behaviour.lingering_process,
    checks.installs,
    checks.regressions,
    checks.smoke,
    checks.new_test_failing,
    checks.tests_removed,
    coverage.report_invalid,
    coverage.sensor_unarmed,
    coverage.step_incomplete,
    coverage.not_examined,
    coverage.evidence_truncated,
    coverage.tests_cut_short,
    coverage.no_tests,
    coverage.policy_changed,
)
