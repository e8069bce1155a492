import pytest

from cujo_service.review.diff import MAX_PATCH_BYTES
from tests.repos import make_repo
from tests.review.cases import subject_of


def numbered(changed=()):
    return "".join(f"line {number}{'!' * (number in changed)}\n" for number in range(1, 41))


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    base = {"a.py": numbered(), "same.py": "same\n", "old.py": numbered().upper(), "gone.py": "gone\n"}
    head = {
        "a.py": numbered({10, 30}),
        "old.py": None,
        "new.py": numbered({20}).upper(),
        "gone.py": None,
        "--stat *.py": "@@ -1,99 +1,99 @@\n",
        "image.png": b"\0\1",
        "huge.txt": "x\n" * MAX_PATCH_BYTES,
    }
    return subject_of(make_repo(tmp_path_factory.mktemp("diff"), base, head)).diff


@pytest.mark.parametrize(
    ("path", "first", "last", "held"),
    [
        ("a.py", 7, 13, True),
        ("a.py", 6, 6, False),
        ("a.py", 14, 14, False),
        ("a.py", 10, 30, False),
        ("new.py", 20, 20, True),
        ("new.py", 1, 1, False),
        ("old.py", 20, 20, False),
        ("--stat *.py", 1, 1, True),
        ("--stat *.py", 2, 2, False),
        ("same.py", 1, 1, False),
        ("gone.py", 1, 1, False),
        ("image.png", 1, 1, False),
        ("huge.txt", 1, 1, False),
    ],
)
def test_a_comment_goes_only_where_one_hunk_shows_its_lines(diff, path, first, last, held):
    assert diff.holds(path, first, last) is held
