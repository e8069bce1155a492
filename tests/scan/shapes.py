"""Input as people save it, and as nobody should write it."""

import json
import time
from contextlib import contextmanager

from hypothesis import settings
from hypothesis import strategies as st

# For a property whose every example makes a commit.
few = settings(max_examples=15)


def as_on_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def shapes(*words):
    """Nested lists and mappings, with a format's own words as keys and as values."""
    word = st.sampled_from(words)
    return st.recursive(
        word | st.text(max_size=5) | st.integers() | st.booleans(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
        max_leaves=12,
    )


def fields(*words):
    """A mapping that has each of the words as a key, or lacks it."""
    return st.fixed_dictionaries({}, optional=dict.fromkeys(words, shapes(*words)))


def soup(*words):
    """Text made of a format's own words."""
    return st.lists(st.sampled_from([*words, " ", "\n"]) | st.text(max_size=2), max_size=20).map("".join)


def as_toml(table):
    return "".join(f"{_inline(key)} = {_inline(value)}\n" for key, value in table.items())


def _inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


@contextmanager
def quickly(seconds=3):
    """By the processor's time, which other work on the machine does not stretch."""
    start = time.process_time()
    yield
    assert time.process_time() - start < seconds
