from contextlib import suppress

import pytest
from hypothesis import given

from cujo_service.scan.workflows.expressions import UnknownError, fill, holds
from tests.scan.shapes import quickly, soup

CONTEXT = {
    "matrix": {"python-version": "3.10", "go": "23", "db": {"name": "pg"}, "slow": "false", "tags": ["a", "b"]},
    "env": {"Region": "eu", "BIG": "x" * 20_000},
    "github": {"event_name": "pull_request"},
    "steps": {"cache": {"outputs": {"cache-hit": ""}}},
}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.python-version", "3.10"),
        ("matrix['db'].name", "pg"),
        ("ENV.region", "eu"),
        ("matrix.missing", ""),
        ("'it''s }} here'", "it's }} here"),
        ("matrix.slow && 'a' || 'b'", "b"),
        ("matrix.go < 24 && 'old' || ''", "old"),
        ("matrix.go >= 100", "false"),
        ("matrix.db.name > 1", "false"),
        ("matrix.python-version == 3.10", "true"),
        ("matrix.missing == false", "true"),
        ("matrix.go == false", "false"),
        ("!(env.Region != 'EU')", "true"),
        ("startsWith(matrix.python-version, '3.') && endsWith('ab', 'B')", "true"),
        ("contains(fromJSON('[\"3.10\", 3.11]'), '3.1')", "false"),
        ("contains(fromJSON('[3.10]'), matrix.python-version)", "true"),
        ("contains('abc', 'B') && contains(matrix.tags, 'b')", "true"),
        ("format('{{{0}}}-{1}', 'py', matrix.go)", "{py}-23"),
        ("vars.PASSWORD || 'test'", "test"),
        ("env.Region || secrets.REGION", "eu"),
        ("matrix.slow && secrets.KEY", "false"),
        ("join(matrix.tags, '+')", "a+b"),
        ("matrix.tags[1]", "b"),
        ("toJSON(matrix.db)", '{"name": "pg"}'),
        ("case(matrix.slow, 'a', matrix.go == 23, 'b', 'c')", "b"),
    ],
)
def test_an_expression_has_githubs_value(expression, value):
    assert fill(f"<${{{{ {expression} }}}}>", CONTEXT) == f"<{value}>"


@pytest.mark.parametrize(
    ("expression", "needed"),
    [
        ("secrets.TOKEN", "secrets.TOKEN"),
        ("secrets.TOKEN || ''", "secrets.TOKEN"),
        ("env.Region && format('{0}', steps.a.outputs.b)", "steps.a.outputs.b"),
        ("!github.actor", "github.actor"),
        ("hashFiles('a')", "hashFiles()"),
        ("fromJSON('[')", "fromJSON()"),
        ("__import__('os')", "__import__()"),
        ("1 +", "1 +"),
        ("format('{0}{0}', env.BIG)", "a value past Cujo's limit"),
        ("env.BIG }} ${{ env.BIG", "a value past Cujo's limit"),
        ("(" * 199 + "1", "(" * 199 + "1"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_known_is_named(expression, needed):
    with pytest.raises(UnknownError) as raised:
        fill(f"${{{{ {expression} }}}}", CONTEXT)
    assert raised.value.name == needed


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("", True),
        ("false", False),
        ("${{ !cancelled() }}", True),
        ("failure()", False),
        ("steps.cache.outputs.cache-hit == 'true'", False),
        ("steps.filter.outputs.source == 'true'", True),
        ("vars.RUN_TESTS == 'yes'", True),
        ("github.event_name == 'push' || github.head_repo != github.repository", True),
        ("github.repository == 'acme/shop' && github.event_name == 'push'", False),
        ("what is this", True),
    ],
)
def test_a_condition_holds_unless_it_is_known_not_to(condition, expected):
    assert holds(condition, CONTEXT) == expected


@pytest.mark.parametrize("piece", ["${{", "${{'", "'' ", "${{ env.none }}"])
def test_the_cost_follows_the_length(piece):
    context = {"env": dict.fromkeys(map(str, range(10_000)), "")}
    with quickly(), suppress(UnknownError):
        holds(piece * 5_000, context)
        fill(piece * 5_000, context)


@given(soup(*"()[].,'!<*1", "&&", "||", "==", "matrix", "tags", "db", "secrets", "format(", "fromJSON(", "contains("))
def test_any_text_has_a_value_or_is_unknown(text):
    assert holds(text, CONTEXT) in (True, False)
    with suppress(UnknownError):
        assert isinstance(fill(f"${{{{{text}}}}}", CONTEXT), str)
