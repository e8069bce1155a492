from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.ecosystems.python.boxed.recorder import MAX_MESSAGE, shorten
from cujo_service.text import excerpt

LINES = st.lists(st.text("ab :", min_size=1, max_size=90).map(lambda line: f"<{line}>"), max_size=60)


@given(LINES, LINES, LINES)
def test_an_excerpt_keeps_the_assertion_and_the_error_in_whole_lines(before, between, after):
    lines = [*before, ">   assert total() == 0", *between, "E   ValueError: no rate", *after]
    shown = excerpt("\n".join(lines)).split("\n")
    assert {">   assert total() == 0", "E   ValueError: no rate"} <= set(shown) <= {*lines, "…"}
    assert len(shown) <= 13


@given(LINES)
def test_a_recorded_failure_is_cut_at_line_ends(lines):
    kept = shorten("\n".join(["first", *lines, "SyntaxError: last"]))
    assert len(kept) <= MAX_MESSAGE
    assert {"first", "SyntaxError: last"} <= set(kept.split("\n")) <= {"first", *lines, "SyntaxError: last", "…"}
