"""The table of rules. Each id is published, and has a heading in docs/rules.md."""

from enum import StrEnum


class Rule(StrEnum):
    # What the code did.
    DECOY_READ = "decoy-read"
    DECOY_LEAK = "decoy-leak"
    ARGUMENT_LEAK = "argument-leak"
    PAGE_TAMPER = "page-tamper"
    NEW_HOST = "new-host"
    SENSITIVE_WRITE = "sensitive-write"
    FOREIGN_WRITE = "foreign-write"
    REMOTE_CODE = "remote-code"
    REGISTRY_WRITE = "registry-write"
    UNKNOWN_EGRESS = "unknown-egress"
    NOTED_EGRESS = "noted-egress"
    SENSOR_TAMPER = "sensor-tamper"
    STARTUP_HOOK = "startup-hook"
    LINGERING_PROCESS = "lingering-process"
    # What the changed files bring in.
    LOCK_MISMATCH = "lock-mismatch"
    SOURCE_CHANGED = "source-changed"
    AUTO_RUN = "auto-run"
    FRESH_RELEASE = "fresh-release"
    WORKFLOW_RISK = "workflow-risk"
    # What broke.
    TEST_REGRESSION = "test-regression"
    INSTALL_REGRESSION = "install-regression"
    SMOKE_REGRESSION = "smoke-regression"
    FLAKY_TEST = "flaky-test"
    NEW_TEST_FAILING = "new-test-failing"
    NEW_TEST_SKIPPED = "new-test-skipped"
    TESTS_REMOVED = "tests-removed"
    TESTS_FAILING = "tests-failing"
    STEP_FAILED = "step-failed"
    # What the scan could not see.
    STEP_INCOMPLETE = "step-incomplete"
    NOT_EXAMINED = "not-examined"
    SENSOR_UNARMED = "sensor-unarmed"
    REPORT_INVALID = "report-invalid"
    EVIDENCE_TRUNCATED = "evidence-truncated"
    NO_TESTS = "no-tests"
    NOTHING_COMPARED = "nothing-compared"
    POLICY_CHANGED = "policy-changed"
    ALLOWANCE_LAPSED = "allowance-lapsed"
