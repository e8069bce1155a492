from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.planning.tools.versions import allows, alternatives, series
from tests.scan.shapes import soup

TODAY = date(2026, 6, 1)


@pytest.mark.parametrize(
    ("tool", "written", "ranges"),
    [
        ("python", "3.10", ["3.10"]),
        ("python", "3.x", ["3"]),
        ("python", "3.13 || 3.9", ["3.13", "3.9"]),
        ("python", "3.14t || 3.14-dev || CPython@3.14", ["3.14"]),
        ("python", ">=3.9 <3.12", [">=3.9 <3.12"]),
        ("python", "pypy3.10 || system || ", []),
        ("node", "v20.11.1", ["20.11.1"]),
        ("node", "20.x.x", ["20"]),
        ("node", "lts/*", ["24", "22"]),
        ("node", "lts/-1", ["22", "20"]),
        ("node", "LTS/Iron", ["20"]),
        ("go", "go1.22rc1", ["1.22"]),
        ("go", "stable", ["*"]),
        ("rust", "nightly-2025-01-01", ["*"]),
    ],
)
def test_what_a_preference_stands_for(tool, written, ranges):
    assert alternatives(tool, written, TODAY) == ranges


def test_the_long_term_release_moves_in_autumn():
    assert alternatives("node", "lts/*", date(2026, 11, 1)) == ["26", "24"]


@pytest.mark.parametrize(
    ("tool", "wanted", "inside", "outside"),
    [
        ("python", "3.1", "3.1.5", "3.10.0"),
        ("python", ">= 3.9, != 3.10.*", "3.11.0", "3.10.4"),
        ("python", "~=3.9", "3.13.1", "3.8.20"),
        ("python", "~3.9 || ^3.11", "3.12.0", "3.10.0"),
        ("python", "^3.9, <3.13", "3.12.0", "3.13.0"),
        ("node", ">= v18.17  < 21", "20.1.0", "18.16.0"),
        ("node", "18 - 20", "20.9.0", "21.0.0"),
        ("go", ">=1.21", "1.21", "1.9.7"),
    ],
)
def test_a_range_has_an_inside_and_an_outside(tool, wanted, inside, outside):
    assert (allows(tool, wanted, inside), allows(tool, wanted, outside)) == (True, False)


def test_a_range_that_cannot_be_read_allows_all():
    assert allows("node", "please use yarn", "22.0.0")


def test_a_series_drops_what_tests_seldom_depend_on():
    assert [series("python", "3.12.1"), series("node", "20.1.0"), series("node", "^20.1")] == ["3.12", "20", "^20.1"]


@given(st.sampled_from(["python", "node"]), soup(*"<>=^~*x.-+,0v٣", "3", "||", " - ", "lts/"))
def test_any_text_can_be_read(tool, text):
    for each in (text, *alternatives(tool, text, TODAY)):
        assert allows(tool, series(tool, each), "3.12.1") in (True, False)
