"""Measures and wakes JavaScript and TypeScript: the repository's own, and that of changed packages."""

import re
from collections.abc import Sequence

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.boxed.wake_worlds import WORLDS
from cujo_service.scan.ecosystems.descriptor import LineCoverage
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.ecosystems.node.scripts import helpers
from cujo_service.scan.ecosystems.waking import FOLDER, Driver

PACKAGE_ENDINGS = (".js", ".cjs", ".mjs")

_COMMENT = re.compile(r"\s*(//|/\*|\*( |/|$)|#!)")
_NO_CODE = re.compile(r"\W*((else|try|finally|do)\W*)?|\s*(export |declare |import )*(type|interface) .*|\s*import .*")


class NodeLanguage(LineCoverage):
    def statements(self, text: str) -> dict[int, range] | None:
        """By the look of each line. For a file that the tests load, the tracer then says which of these are code."""
        lines = enumerate((line[:200] for line in text.split("\n")), 1)
        code = (number for number, line in lines if not _COMMENT.match(line) and not _NO_CODE.fullmatch(line))
        return {number: range(number, number + 1) for number in code}

    def tracer(self, folder: str, paths: Sequence[str]) -> Shell:
        [source] = helpers("coverage.cjs").values()
        targets = "\0".join(f"{CHECKOUT}/{path}" for path in ("", *paths))
        env = {name: f"${{{name}}} --require={folder}/coverage.cjs" for name in ("NODE_OPTIONS", "CI_NODE_OPTIONS")}
        return Shell(env, {f"{folder}/coverage.cjs": source, f"{folder}/targets": targets})

    def driver(self) -> Driver:
        sources = helpers("wake.cjs", "wake-loader.cjs", "made-up.cjs", "world.cjs", "waits.cjs", "page.cjs")
        files = {f"{FOLDER}/{path.rpartition('/')[2]}": text for path, text in sources.items()}
        return Driver(("node", f"{FOLDER}/wake.cjs"), files, worlds=tuple(WORLDS), files_a_task=32)
