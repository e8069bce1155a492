import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.python.tests.results import read_results
from cujo_service.scan.ecosystems.python.uv import obstacle

FILE = "/home/builder/project/test_a.py"
END = ["end", "", "", None, ""]


def read(rows, exit_code=0, current=None):
    collected = {"/r/1.jsonl": "\n".join(map(json.dumps, rows)), "/r/1.current": json.dumps(current)}
    return read_results(StepReport(exit_code=exit_code, collected=collected), "/r", "")


def test_ids_hold_no_memory_address_and_a_failure_outweighs_a_pass():
    rows = [["passed", FILE, "t[<A at 0x7f0011223344>]", 1, ""], ["failed", FILE, "t[<A at 0x7f0099887766>]", 1, ""]]
    assert [(case.id, case.status) for case in read([*rows, END]).cases] == [("test_a.py::t[<A at 0x>]", "failed")]


def test_the_running_test_is_blamed_for_a_crash_and_not_for_a_timeout():
    current = ["failed", FILE, "t", None, "died"]
    assert [case.id for case in read([], 139, current).cases] == ["test_a.py::t"]
    assert read([], None, current).cases == ()


VALUES = st.none() | st.integers() | st.text(st.characters()) | st.sampled_from(["passed", "broken", FILE, "\ud800"])


@given(st.lists(VALUES | st.lists(VALUES, min_size=5, max_size=5)))
def test_forged_rows_give_storable_cases_and_no_finished_run(rows):
    run = read(rows)
    assert not run.complete
    for case in (*run.cases, *run.collection_errors):
        assert case.status in ("passed", "failed", "skipped")
        f"{case.id}{case.message}{case.path}".encode()


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("/home/builder/.ci/python/root/venv/lib/python3.12/site-packages/yaml/loader.py", "yaml"),
        ("/v/lib/python3.12/site-packages/six.py", "six"),
        ("/v/lib/python3.12/site-packages/start.pth", "start.pth"),
        ("/home/builder/.ci/python/packages/left-trim/0a1b/site-packages/trimming/__init__.py", "left-trim"),
        ("/home/builder/.cache/uv/sdists-v9/pypi/docopt/0.6.2/Xy/src/setup.py", "docopt"),
        ("/home/builder/.cache/uv/sdists-v9/index/0a1b/left-trim/1.0/Xy/src", "left-trim"),
        (f"/tmp/pip-install-ab12/left_trim_{'0' * 32}", "left-trim"),
        ("/home/builder/project/shop/price.py", None),
    ],
)
def test_whose_code_a_path_is(path, owner):
    assert PYTHON.traits.package_at(path) == owner


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ("a.c:1:10: fatal error: lber.h: No such file or directory\n    1 | #include <lber.h>", "header lber.h"),
        ("Error: pg_config executable not found.", "pg_config"),
        ("ModuleNotFoundError: No module named 'imp'", ".python-version"),
    ],
)
def test_failures_that_are_the_boxs(output, advice):
    assert advice in str(obstacle(output))


def test_a_missing_header_of_the_projects_own_is_the_authors():
    assert obstacle('a.c:1:10: fatal error: own.h: No such file or directory\n    1 | #include "own.h"') is None
