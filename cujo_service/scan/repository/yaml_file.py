"""Reads YAML from a repository, within limits that a bomb cannot pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from cujo_service.errors import CujoError
from cujo_service.scan.repository.fields import mapping
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_DEPTH = 64
MAX_VALUES = 2_000_000  # with aliases expanded; a lock file of 10,000 packages has about 200,000
# A long text counts as several values, or an alias could repeat it for nothing.
_CHARACTERS_A_VALUE = 100
MAX_SETTINGS_BYTES = 512 * 2**10
MAX_SETTINGS_VALUES = 50_000


def load_documents(text: str | bytes, name: str) -> list[Any]:
    """Every document, as lists, dictionaries and strings. Nothing is converted, so version 1.10 stays "1.10"."""
    with _checked(text, name):
        return list(yaml.load_all(text, Loader=yaml.CBaseLoader))


class LinedMapping(dict[str, Any]):
    """A mapping of a YAML file that knows where it was written. Lines count from 1."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.key_lines: dict[str, int] = {}


def line_of(value: object, key: str = "") -> int | None:
    """Return the line of a mapping from `load_settings_file`, or that of one of its keys."""
    return value.key_lines.get(key, value.line) if isinstance(value, LinedMapping) else None


def load_settings_file(tree: Tree, path: str) -> dict[str, Any]:
    """Return the keys of a file that people write by hand, such as a workflow; none if it is missing.

    Every mapping in it is a `LinedMapping`, with YAML's `<<` keys merged.
    """
    content = tree.read(path) or b""
    if len(content) > MAX_SETTINGS_BYTES:
        raise CujoError(f"{path} is larger than {MAX_SETTINGS_BYTES // 2**10} KB, which is Cujo's limit.")
    with _checked(content, path, MAX_SETTINGS_VALUES):
        document = _with_lines(next(iter(yaml.compose_all(content, Loader=yaml.CBaseLoader)), None), path, 0)
    return document if isinstance(document, dict) else {}


def _with_lines(node: yaml.Node | None, path: str, depth: int) -> object:
    if depth > MAX_DEPTH:  # an alias can stand inside its own anchor
        raise CujoError(f"{path} is past Cujo's limit for YAML: {MAX_DEPTH} levels.")
    if isinstance(node, yaml.SequenceNode):
        return [_with_lines(item, path, depth + 1) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value if node else None
    fields = LinedMapping(node.start_mark.line + 1)
    for key, value in node.value:
        if isinstance(key, yaml.ScalarNode):
            fields[key.value] = _with_lines(value, path, depth + 1)
            fields.key_lines[key.value] = key.start_mark.line + 1
    merged = fields.pop("<<", [])
    for shared in merged if isinstance(merged, list) else [merged]:
        for name, value in mapping(shared).items():
            fields.setdefault(name, value)
    return fields


def compose(text: str | bytes, name: str) -> yaml.Node | None:
    """The only document, as nodes that know their lines."""
    with _checked(text, name):
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.CBaseLoader)
        return node


@contextmanager
def _checked(text: str | bytes, name: str, most: int = MAX_VALUES) -> Iterator[None]:
    try:
        _measure(text, name, most)
        yield
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CujoError(f"{name}{line}: this is not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise CujoError(f"{name}: this is not valid YAML: {one_line(str(error))}. Save it as UTF-8.") from error


def _measure(text: str | bytes, name: str, most: int) -> None:
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    values = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _CHARACTERS_A_VALUE
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent | yaml.ScalarEvent) else 1
        if len(opened) > MAX_DEPTH or values > most:
            raise CujoError(f"{name} is past Cujo's limit for YAML: {MAX_DEPTH} levels and {most:,} values.")
