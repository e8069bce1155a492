"""A whole review of a real scan, with probes and trials of a fix in real boxes."""

from dataclasses import replace

import pytest

from cujo_service.review.local import review_locally
from cujo_service.settings.model import ModelSettings
from tests.review.cases import subject_of
from tests.standins.anthropic import KEY, call, turn

PROBE = {
    "expectation": "Base rounds up, and head does not.",
    "succeeds_on_base": True,
    "succeeds_on_head": False,
    "script": "python -c 'from parcel import grams; print(grams(0.0016), \"g\"); assert grams(0.0016) == 2'",
}


def fix(new):
    return call(
        "propose_fix", reason="Round.", replacements=[{"path": "parcel.py", "old": "int(kilos * 1000)", "new": new}]
    )


@pytest.fixture(scope="module")
def scanned(parcel, scanner):
    subject = subject_of(parcel)
    return replace(subject, result=scanner.scan(subject.request).result)


def test_a_probe_becomes_evidence_and_a_fix_that_works_a_suggestion(review, model, scanned, scanner):
    wrong = {**PROBE, "script": "true"}
    finding = {"title": "It truncates", "severity": "warn", "explanation": "", "evidence": ["p1"]}
    script = [turn(call("run_probe", probes=[PROBE, wrong]), fix("round(kilos * 1e3)"))]
    _, [posted] = review([*script, turn(call("post_review", findings=[finding]))], scanned, scanner)
    (_, probed), (_, tried) = model.results()
    assert "p1 on base: exit 0, as expected\n2 g\np1 on head: exit 1, as expected\n" in probed
    assert "\n1 g" in probed
    assert "p2 on head: exit 0, NOT as expected" in probed
    assert tried.startswith("The fix works")
    assert PROBE["script"] in posted.body
    suggestion = posted.comments[-1]
    assert (suggestion.path, suggestion.line, suggestion.start_line) == ("parcel.py", 2, None)
    assert "```suggestion\n    return round(kilos * 1e3)\n```" in suggestion.body


def test_a_fix_that_fails_is_not_suggested_and_probes_run_out(review, model, scanned, scanner):
    attempts = turn(fix("int(kilos * 1e3)"), fix("2"), call("run_probe", probes=[PROBE]))
    _, [posted] = review([attempts, turn(call("post_review"))], scanned, scanner, max_probes=2)
    useless, harmful, spent = (text for _, text in model.results())
    assert useless.endswith("test_rounds still fails")
    assert harmful.endswith("test_whole no longer passes")
    assert spent.endswith("The budget has 0 probes left.")
    assert "suggest" not in posted.body + "".join(comment.body for comment in posted.comments)


def test_time_running_out_ends_a_probe(review, scanned, scanner):
    script = [turn(call("run_probe", probes=[{**PROBE, "script": "sleep 600"}] * 6))]
    outcome, [posted] = review(script, scanned, scanner, max_seconds=2)
    assert outcome.shortfall == "the budget of time is spent"
    assert posted.event == "REQUEST_CHANGES"


def test_a_local_review_is_plain_text(model, database, scanned, scanner):
    model.play([turn(fix("round(kilos * 1000)"), call("post_review", summary="It\x1b[2J truncates.\nPassed"))])
    text = review_locally(ModelSettings(api_key=KEY, base_url=model.url), database, scanner, scanned)
    assert text.splitlines()[1:3] == ["│ It truncates.", "│ Passed"]
    assert text.endswith("│ In parcel.py, replace line 2 with:\n│       return round(kilos * 1000)")
