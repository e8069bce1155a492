from contextlib import suppress

import pytest
from hypothesis import given

from cujo_service.errors import CujoError
from cujo_service.scan.repository.fields import listed, load_loose_json, mapping, strings, text
from tests.scan.shapes import soup


def test_a_part_of_the_wrong_type_is_empty():
    assert (mapping([1]), listed("ab"), text(1), strings("ab")) == ({}, [], "", {})
    assert strings({1: 2, "a": "b", "c": ["d"], "e": None}) == {"1": "2", "a": "b"}


@pytest.mark.parametrize(("content", "value"), [('// a\n{"b": [1,], /* c */}', {"b": [1]}), ("[1]", {})])
def test_json_may_have_comments_and_last_commas(content, value):
    assert load_loose_json(content, "a.json") == value


@pytest.mark.parametrize("content", ["", "{} {}", "[" * 1_000, '{"a": "\\ud800"}'], ids=range(4))
def test_bad_json_is_named(content):
    with pytest.raises(CujoError, match=r"a\.json is not valid JSON"):
        load_loose_json(content, "a.json")


@given(soup(*"{}[]:,'\"\\-.e", "a", "0x", "9" * 5_000, "//", "/*", "\\u"))
def test_any_text_is_read_or_refused(content):
    with suppress(CujoError):
        assert isinstance(load_loose_json(content, "a.json"), dict)
