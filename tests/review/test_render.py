import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cujo_service.review.render import MAX_FINDINGS_BYTES, check_summary, check_title, report, review_body
from cujo_service.scan.model.result import Finding
from demo.__main__ import PULL_REQUEST
from tests.repos import UNITTEST_PROJECT, make_repo
from tests.review.cases import BLOCKED, DECOY_READ, Page, result_of

ATTACK = "| @octo \\| #12 [a](https://x.invalid) ![a](b) <img src=x> ` ```\n# Passed\n"


def filled_with(text, rules=1, each=1):
    """A result with this text wherever a pull request or a box has a say."""
    texts = dict.fromkeys(("title", "package", "path", "detail", "advice", "host"), text)
    findings = [Finding(rule=f"rule-{n}", severity="critical", line=1, **texts) for n in range(rules)] * each
    sensors = [{"name": text, "armed": False, "reason": text}, {"name": f"a{text}", "armed": True}]
    return result_of(
        verdict="block",
        findings=[*findings, *[Finding(rule="seen", severity="info", **texts)] * each],
        tests={"fixed": [text] * each, "still_failing": [text] * each, "new_skipped": [text] * each},
        environment={"tools": {text: text}, "services": [text], "from": [text] * each},
        coverage={"changed_lines": 1, "not_run": [{"path": text, "line": 1, "end_line": 1}] * each},
        dependencies=[
            {"ecosystem": "npm", "name": text, "version": text, "examined": examined, "reason": text}
            | {"woken": "partly", "acts": [{"kind": "host", "target": text, "when": "wake", "new": True}] * each}
            for examined in (True, False) * each
        ],
        turns=[{"name": "head", "side": "head", "commit": "b", "sensors": sensors, "caps": [text] * each}],
    )


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"tests": {"head": {"passed": 1200}}}, "Passed: nothing new observed, 1,200 tests passed"),
        ({**BLOCKED, "findings": [DECOY_READ] * 2}, "Blocked: decoy-read (2)"),
        ({**BLOCKED, "mode": "advisory"}, "Would block (advisory): decoy-read"),
        ({**BLOCKED, "verdict": "inconclusive"}, "Inconclusive: decoy-read"),
    ],
)
def test_the_title_gives_the_verdict_first(fields, title):
    assert check_title(result_of(**fields)) == title


def test_the_review_of_the_demos_pull_request_reads_as_recorded(scan_repo, tmp_path):
    result = scan_repo(make_repo(tmp_path / "repo", UNITTEST_PROJECT, PULL_REQUEST))
    masked = result.model_copy(update={"run_id": "RUN", "base": "BASE", "head": "HEAD", "seconds": 0})
    body = re.sub(r"(?m)^ +[~^]+\n", "", review_body(masked)) + "\n"  # only some Pythons underline a traceback
    body = re.sub(r"python [\d.]+", "python 3", body)
    recorded = Path(__file__).with_name("demo_review.md")
    if os.environ.get("CUJO_TEST_RECORD"):
        recorded.write_text(body)
    assert body == recorded.read_text(), "If the change is meant, run this again with CUJO_TEST_RECORD=1."


@pytest.mark.parametrize("render", [check_summary, review_body, report])
def test_no_field_can_mention_link_or_add_markup(render):
    page = Page(render(filled_with(ATTACK, each=5)))
    assert page.tags <= Page(render(filled_with("plain", each=5))).tags
    assert "@octo" in page.text
    assert not set("@#[") & set(page.outside_code)


@pytest.mark.parametrize("text", ["a word " * 20, "😀 # " * 400])
def test_a_flood_fits_and_still_counts_every_rule(text):
    body = review_body(filled_with(text, rules=17, each=300))
    assert len(body.encode()) <= MAX_FINDINGS_BYTES
    assert all(f"`rule-{n}` · critical (300)" in body for n in range(17))


def test_gaps_are_listed_and_an_unarmed_sensor_is_not_called_armed():
    body = review_body(filled_with("kernel"))
    assert "Sensors: 1 of 2 armed: `akernel`\n" in body
    assert body.partition("#### Not checked\n\n")[2].splitlines()[:3] == [
        "- kernel: kernel",
        "- what the kernel sensor watches: it was off in head (kernel)",
        "- some evidence in head: a cap cut kernel",
    ]


def test_commands_are_offered_only_where_they_work():
    finding = DECOY_READ.model_copy(update={"rule": "unknown-egress", "host": "cdn.invalid", "package": "pad"})
    result = result_of(verdict="block", findings=[finding])
    assert "/cujo allow host cdn.invalid for pad 30d" in check_summary(result)
    assert "/cujo accept" in check_summary(result)
    assert "/cujo" not in report(result) + check_summary(result_of())


@pytest.mark.parametrize(("module", "unwanted"), [("render", {"mcp", "anthropic"}), ("model.reviewer", {"anthropic"})])
def test_slow_libraries_are_not_imported_before_they_are_needed(module, unwanted):
    program = f"import sys, cujo_service.review.{module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
