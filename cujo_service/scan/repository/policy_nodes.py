"""Reads the values of `.cujo.yml` from YAML nodes, which know the line of a mistake."""

from collections.abc import Collection
from difflib import get_close_matches

import yaml


class PolicyMistakeError(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(problem)
        self.line = node.start_mark.line + 1


def key_of(node: yaml.Node) -> str:
    return str(node.value).lower() if isinstance(node, yaml.ScalarNode) else "?"


def key_hint(key: str, known: Collection[str]) -> str:
    """Return what to tell someone who wrote a key that does not exist."""
    near = get_close_matches(key, known, n=1)
    return f"did you mean `{near[0]}`" if near else f"the keys are {', '.join(known)}"


def is_empty(node: yaml.Node) -> bool:
    if isinstance(node, yaml.ScalarNode):
        return not node.value.strip() or (not node.style and node.value in ("~", "null"))
    return not node.value


def text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or "\0" in node.value:
        raise PolicyMistakeError(node, "expected text; put it in quotes if it holds `: ` or starts with `[` or `{`")
    if "\xa0" in node.value:
        raise PolicyMistakeError(node, "it holds a no-break space, as text pasted from a page can; type a plain one")
    return str(node.value).strip()


def items_of(node: yaml.Node, most: int) -> list[yaml.Node]:
    """Return the entries of a list. A single value is a list of one."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if len(items) > most:
        raise PolicyMistakeError(node, f"it has {len(items)} entries, and the limit is {most}")
    return items
