"""What setup.cfg and setup.py say in so many words. What setup.py computes is learnt by building it in a box."""

import ast
import posixpath
import warnings
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.manifests.declared import Group, PipRequirement, declare, inside
from cujo_service.scan.ecosystems.python.manifests.ini import IniFile
from cujo_service.scan.ecosystems.python.manifests.requirements import RequirementsReader

MAX_SETUP_PY = 2**20  # characters; a longer one is only built


def read_setup_cfg(file: IniFile, reader: RequirementsReader) -> Iterator[Group]:
    def group(empty: Group, section: str, key: str) -> Group:
        values = file.values(section, key)
        if values and values[0].startswith("file:"):
            for name in values[0].removeprefix("file:").split(","):
                empty.include(reader.file(inside(posixpath.dirname(file.path), name.strip())))
        else:
            # "%(name)s" repeats another key, which is read in its own right.
            empty.requirements = file.lines.declare((each for each in values if "%(" not in each), key)
        return empty

    yield group(Group("runtime", ""), "options", "install_requires")
    yield group(Group("build", ""), "options", "setup_requires")
    yield group(Group("group", "test"), "options", "tests_require")
    if file.parser.has_section("options.extras_require"):
        for name in file.parser.options("options.extras_require"):
            yield group(Group("extra", canonicalize_name(name)), "options.extras_require", name)


def is_build_script(text: str) -> bool:
    """Applications have a setup.py of other kinds."""
    return "setuptools" in text or "distutils" in text or "skbuild" in text


class SetupPy:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.is_build_script = is_build_script(text)
        self._names: dict[str, ast.expr] = {}
        self._arguments: dict[str | None, ast.expr] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(text if len(text) <= MAX_SETUP_PY else "")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return
        for node in ast.walk(module):
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._names.setdefault(name, value)
                case ast.Call(func=ast.Name(id="setup" | "dict") | ast.Attribute(attr="setup"), keywords=keywords):
                    for keyword in keywords:
                        self._arguments.setdefault(keyword.arg, keyword.value)

    def string(self, argument: str) -> str:
        node = self._named(self._arguments.get(argument))
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def groups(self) -> Iterator[Group]:
        yield Group("runtime", "", self._requirements(self._arguments.get("install_requires")))
        yield Group("build", "", self._requirements(self._arguments.get("setup_requires")))
        yield Group("group", "test", self._requirements(self._arguments.get("tests_require")))
        if isinstance(extras := self._named(self._arguments.get("extras_require")), ast.Dict):
            for key, value in zip(extras.keys, extras.values, strict=True):
                # A key with a colon is an old way to write a marker.
                if isinstance(key, ast.Constant) and isinstance(key.value, str) and ":" not in key.value:
                    yield Group("extra", canonicalize_name(key.value), self._requirements(value))

    def _named(self, node: ast.expr | None) -> ast.expr | None:
        return self._names.get(node.id) if isinstance(node, ast.Name) else node

    def _requirements(self, root: ast.expr | None) -> list[PipRequirement]:
        found, pending, seen = [], [root], set()
        while pending:
            node = self._named(pending.pop())
            if node in seen:
                continue
            seen.add(node)
            match node:
                case ast.List(elts=items) | ast.Tuple(elts=items):
                    pending += reversed(items)
                case ast.BinOp(left=left, op=ast.Add(), right=right) if not isinstance(left, ast.Constant):
                    pending += [right, left]
                case ast.Constant(value=str(text), lineno=line):
                    found.append(declare(text, self.path, line))
        # A string that is no requirement is most likely a piece of one. The build has the last word.
        return [each for each in found if not each.problem]
