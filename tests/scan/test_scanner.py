import dataclasses
import threading
import uuid

import pytest

from cujo_service.errors import CancelledError
from cujo_service.scan.model.observations import Observations
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.rule_book import judge
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, commit, git, make_repo


@pytest.fixture
def request_of(tmp_path):
    def make(head):
        # Its own base commit, so that no other test has filled the cache for it.
        repository = Repository(make_repo(tmp_path, UNITTEST_PROJECT | {"id": uuid.uuid4().hex}, head))
        base = repository.commit("main")
        return ScanRequest(repository, uuid.uuid4().hex, base, repository.commit("pr"), base)

    return make


def test_base_is_cached_but_nothing_blocks_on_the_cache(scanner, request_of, tmp_path):
    first = request_of({"README.md": "Weights.\n"})
    git(tmp_path, "switch", "pr")
    breaking = dataclasses.replace(first, head=commit(tmp_path, BROKEN_ROUNDING))
    results = [
        scanner.scan(each).result for each in (first, first, dataclasses.replace(first, use_cache=False), breaking)
    ]
    assert [(result.verdict, result.turns[0].cached) for result in results] == [
        ("pass", False),
        ("pass", True),
        ("pass", False),
        ("block", False),
    ]


def test_stored_observations_give_the_same_result_and_hold_no_token(scanner, request_of):
    token = "ghp_" + "a1" * 18
    scan = scanner.scan(request_of({"parcel.py": f"def grams(kilos):\n    raise ValueError('{token}')\n"}))
    stored = scan.observations.model_dump_json()
    assert judge(Observations.model_validate_json(stored)) == scan.result
    assert "ValueError" in stored
    assert token not in stored


def test_a_cancel_ends_a_step_that_would_run_for_minutes(scanner, request_of):
    cancel = threading.Event()

    def cancel_in_the_tests(progress):
        if progress.turn == "head" and "unittest" in progress.doing:
            cancel.set()

    request = request_of({"parcel.py": "import time\ntime.sleep(590)\n"})
    with pytest.raises(CancelledError):
        scanner.scan(request, progress=cancel_in_the_tests, cancel=cancel)


def test_probes_run_on_both_sides(scanner, request_of):
    scripts = ["python -c 'import parcel; print(parcel.grams(0.0016))'", "exit 4"]
    value, failure = scanner.probe(request_of(BROKEN_ROUNDING), scripts)
    assert (value.base.output, value.head.output, failure.head.exit_code) == ("2\n", "1\n", 4)


@pytest.mark.parametrize(
    ("body", "reason"),
    [("round(kilos * 1000)", ""), ("kilos * 1000", "test_rounds still fails"), ("2", "test_whole no longer passes")],
)
def test_a_fix_must_mend_the_regression_and_break_nothing(scanner, request_of, body, reason):
    files = {"parcel.py": f"def grams(kilos):\n    return {body}\n"}
    trial = scanner.try_fix(request_of(BROKEN_ROUNDING), files, ["tests/test_parcel.py::Grams::test_rounds"])
    assert (trial.works, trial.reason.rpartition("::")[2]) == (not reason, reason)
