"""The files of asdf and mise, which name the versions of several tools at once."""

from collections.abc import Iterator

import tomli

from cujo_sandbox.tools.dialects import tool_named
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.version_files import nearest
from cujo_service.scan.repository.fields import listed, mapping, text
from cujo_service.scan.repository.tree import Tree

_MISE = ("mise.toml", ".mise.toml", ".config/mise.toml", "mise/config.toml", ".config/mise/config.toml")


def preferences(tree: Tree, folder: str) -> Iterator[Need]:
    for names, read in ((_MISE, _mise), ((".tool-versions",), _asdf)):
        if path := nearest(tree, folder, *names):
            for name, version in read(tree.text(path) or ""):
                yield Need(tool_named(name.removeprefix("core:")), version, path, is_preference=True)


def _asdf(content: str) -> Iterator[tuple[str, str]]:
    for line in content.splitlines():
        if len(words := line.partition("#")[0].split()) > 1:
            yield words[0], words[1].removeprefix("latest:")


def _mise(content: str) -> Iterator[tuple[str, str]]:
    try:
        tools = mapping(tomli.loads(content).get("tools"))
    except (ValueError, RecursionError):
        return
    for name, value in tools.items():
        first = (listed(value) or [value])[0]
        yield name, text(first) or text(mapping(first).get("version"))
