import re

import pytest

from cujo_service.review.tools.reading import Reading
from cujo_service.review.tools.server import MAX_RESULT_CHARS, ToolServer
from tests.repos import make_repo
from tests.review.cases import subject_of, use

STEP = {"name": "test", "phase": "test", "command": "pytest", "exit_code": 1, "started": 0, "seconds": 1}
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "c2VjcmV0\n" * 3 + "-----END PRIVATE KEY-----\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    head = {"long.py": "".join(f"value = {n}\n" for n in range(1, 3001)), "a/b/c.py": "~" * 10**6, "image": b"\0"}
    base = {"long.py": "before\n", "a/key.pem": PRIVATE_KEY, "a/old.txt": "moved\n"}
    head |= {"a/key.pem": None, "a/old.txt": None, "a/new.txt": "moved\n"}
    subject = subject_of(
        make_repo(tmp_path_factory.mktemp("reading"), base, head),
        evidence=[{"id": "e1", "turn": "head", "step": 0, "kind": "test", "target": "test_a"}],
        turns=[
            {"name": "head", "side": "head", "commit": "b", "steps": [{**STEP, "output": "." * 10**5 + "1 failed"}]}
        ],
    )
    return ToolServer(Reading(subject).tools, [])


@pytest.mark.parametrize("tool", ["read_file", "read_diff"])
def test_pages_are_bounded_and_lose_no_line(server, tool):
    values, more = [], [0]
    while more:
        [(_, page)] = use(server, (tool, {"path": "long.py", "offset": int(more[0])}))
        assert len(page) <= MAX_RESULT_CHARS
        values += map(int, re.findall(r"value = (\d+)", page))
        more = re.findall(r"offset=(\d+)", page)
    assert values == list(range(1, 3001))


@pytest.mark.parametrize(
    ("tool", "arguments", "is_error", "ending"),
    [
        ("read_file", {"path": "long.py", "side": "base"}, False, "1\tbefore"),
        ("read_file", {"path": "."}, False, "a/\nimage\nlong.py"),
        ("read_file", {"path": "a/b/c.py"}, False, "~~…"),
        ("read_file", {"path": "long.py", "offset": 10**30}, False, "[There are 3,000 lines.]"),
        ("read_file", {"path": "image"}, True, "image is not text."),
        ("read_diff", {"path": "none.py"}, True, "none.py did not change."),
        ("read_diff", {"path": "a/b/"}, False, "~~…"),
        ("read_diff", {"path": "./a/old.txt"}, False, "rename to a/new.txt\n"),
        ("read_diff", {"path": "a/key.pem"}, False, "@@\n-[redacted]\n"),
        ("get_evidence", {"ids": ["e1"]}, False, "...1 failed"),
        ("list_findings", {}, False, "Verdict: pass\n[There are 0 findings.]"),
    ],
)
def test_answers(server, tool, arguments, is_error, ending):
    [(failed, text)] = use(server, (tool, arguments))
    assert (failed, text[-len(ending) :]) == (is_error, ending)
