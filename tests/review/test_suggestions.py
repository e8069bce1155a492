import pytest

from cujo_service.errors import CujoError
from cujo_service.review.suggestions import Replacement, plan
from tests.repos import make_repo
from tests.review.cases import Page, subject_of

LONG = "".join(f"line {number}.\n" for number in range(1, 21))


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    head = {"long.py": LONG + "end\n", "a.py": "one\ntwo\nthree", "dos.py": "one\r\ntwo\r\n", "latin.py": b"caf\xe9\n"}
    subject = subject_of(make_repo(tmp_path_factory.mktemp("fix"), {"long.py": LONG}, {**head, "x.py": "aaa\n"}))
    tree = subject.request.repository.tree(subject.result.head)
    return lambda *edits: plan([Replacement(path=p, old=old, new=new) for p, old, new in edits], tree, subject.diff)


@pytest.mark.parametrize(
    ("edit", "span", "shown", "text"),
    [
        (("a.py", "w", "W"), (2, 2), "tWo\n", "one\ntWo\nthree"),
        (("a.py", "ne\ntw", "-"), (1, 2), "o-o\n", "o-o\nthree"),
        (("a.py", "two\n", ""), (2, 2), "", "one\nthree"),
        (("a.py", "two\n", "2"), (2, 2), "2\n", "one\n2\nthree"),
        (("a.py", "three", "```\n@octo"), (3, 3), "```\n@octo\n", "one\ntwo\n```\n@octo"),
        (("dos.py", "one\ntwo", "1\n2"), (1, 2), "1\n2\n", "1\r\n2\r\n"),
    ],
)
def test_what_is_tried_is_what_accepting_the_suggestion_makes(planned, edit, span, shown, text):
    [suggestion], files = planned(edit)
    assert (suggestion.first, suggestion.last) == span
    assert Page(suggestion.markdown()).text == shown + "\n"
    assert files == {edit[0]: text}


def test_replacements_in_one_file_do_not_shift_each_other(planned):
    assert planned(("a.py", "one", "0\n1"), ("a.py", "three", "3"))[1] == {"a.py": "0\n1\ntwo\n3"}


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ([("a.py", "four", "4")], "exactly once"),
        ([("a.py", "e", "E")], "exactly once"),
        ([("x.py", "aa", "b")], "exactly once"),
        ([("long.py", "line 2.", "")], "not in one hunk"),
        ([("a.py", "tw", "T"), ("a.py", "wo", "O")], "Two replacements"),
        ([("../a.py", "one", "1")], "not a regular file"),
        ([("latin.py", "caf", "tea")], "not UTF-8"),
        ([("a.py", "one", "o\u202ene")], "invisible"),
    ],
)
def test_refusals_name_the_cause(planned, edits, reason):
    with pytest.raises(CujoError, match=reason):
        planned(*edits)
