"""Reads the entries under `allow` in `.cujo.yml`."""

import posixpath
from datetime import date

import yaml

from cujo_service.errors import CujoError
from cujo_service.scan.model.allowance import ACTORS, TARGETS, Allowance
from cujo_service.scan.repository import yaml_file
from cujo_service.scan.repository.host_names import check_host
from cujo_service.scan.repository.policy_nodes import PolicyMistakeError, is_empty, items_of, key_hint, key_of, text_of
from cujo_service.text import one_line

MAX_ALLOWANCES = 500
MAX_VALUE = 1_000  # characters
_EXAMPLE = "{package: electron, host: github.com, reason: It downloads its binary}"


def parse_allowances(text: str) -> list[Allowance]:
    """Return the entries of a YAML list that stands by itself."""
    root = yaml_file.compose(text, "allow")
    try:
        return read_allowances(root) if root else []
    except PolicyMistakeError as mistake:
        raise CujoError(f"`allow`: {mistake}.") from None


def read_allowances(node: yaml.Node) -> list[Allowance]:
    return [_read_entry(item) for item in items_of(node, MAX_ALLOWANCES) if not is_empty(item)]


def _read_entry(node: yaml.Node) -> Allowance:
    if not isinstance(node, yaml.MappingNode):
        raise PolicyMistakeError(node, f"expected an entry such as `{_EXAMPLE}`")
    values: dict[str, object] = {}
    for key_node, value_node in node.value:
        key = key_of(key_node)
        if key not in Allowance.model_fields:
            is_cut_text = is_empty(value_node) and node.flow_style
            hint = "put text that holds a comma in quotes" if is_cut_text else key_hint(key, Allowance.model_fields)
            raise PolicyMistakeError(key_node, f"an entry has no key `{one_line(key, 40)}` ({hint})")
        if key in values:
            raise PolicyMistakeError(key_node, f"this entry gives `{key}` twice; write an entry for each")
        if not is_empty(value_node):
            values[key] = _read_value(key, value_node)
    counts = sum(key in values for key in ACTORS), sum(key in values for key in TARGETS)
    if counts != ((0, 0) if "test" in values else (1, 1)):
        problem = "an entry names `test` alone, or one of `package` and `path` with one of `host`, `read` and `write`"
        raise PolicyMistakeError(node, problem)
    if "reason" not in values:
        raise PolicyMistakeError(node, "this entry needs a `reason`, for whoever reads it later")
    return Allowance.model_validate(values)


def _read_value(key: str, node: yaml.Node) -> str | date:
    if isinstance(node, yaml.SequenceNode):
        raise PolicyMistakeError(node, f"`{key}` takes one value; write an entry for each")
    text = text_of(node)
    if len(text) > MAX_VALUE:
        raise PolicyMistakeError(node, f"`{key}` is longer than {MAX_VALUE:,} characters")
    try:
        if key == "host":
            return check_host(text)
        if key == "until":
            return date.fromisoformat(text)
    except ValueError as error:
        problem = str(error) if key == "host" else "`until` takes a day, such as 2027-06-01"
        raise PolicyMistakeError(node, problem) from error
    return posixpath.normpath(text) if key in ("path", "read", "write") else text
