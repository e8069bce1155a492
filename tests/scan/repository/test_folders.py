import pytest
from hypothesis import given

from cujo_service.scan.repository.folders import ancestors, matches_glob
from tests.scan.shapes import quickly, soup


def test_ancestors_end_at_the_root():
    assert [list(ancestors(path)) for path in ("a/b/c", "a", "", "/a")] == [["a/b", "a", ""], [""], [], [""]]


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("./libs/*/", "libs/.a", "libs/a/b"),
        ("libs/**", "libs/a/b", "libs2/a"),
        ("{apps,libs}/web-?", "apps/web-1", "docs/web-1"),
    ],
)
def test_a_glob_has_an_inside_and_an_outside(glob, inside, outside):
    assert (matches_glob(inside, glob), matches_glob(outside, glob)) == (True, False)


@pytest.mark.parametrize(
    ("path", "glob"),
    [
        ("a" * 200, "*a" * 30 + "b"),
        ("a/" * 100 + "a", "**/a/" * 30 + "b"),
        ("/".join(["a" * 50] * 20), "*a*/" * 19 + "b"),
        ("a", "{a,b}" * 50),
        ("a", "{1..999999999}"),
    ],
    ids=range(5),
)
def test_no_glob_costs_much(path, glob):
    with quickly():
        assert not matches_glob(path, glob)


@given(soup(*"*?[]{},/!\\-.az"))
def test_any_glob_can_be_tried(glob):
    assert matches_glob("a/z", glob) in (True, False)
