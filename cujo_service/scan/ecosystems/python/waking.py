"""Measures and wakes Python code: the repository's own, and that of changed packages."""

import ast
import re
import shlex
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.descriptor import LineCoverage
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.dependencies.graph import Node, closure, fingerprint
from cujo_service.scan.ecosystems.python.dependencies.installations import Installations
from cujo_service.scan.ecosystems.python.scripts import home_of, script
from cujo_service.scan.ecosystems.waking import FOLDER, Driver, WakeTarget, boxed_program, downloads
from cujo_service.scan.model.result import Phase

_VERSION = re.compile(r"[\w.+!]{1,100}")
_MARKER = re.compile(r" ?;.*?(?= --hash=|$)", re.MULTILINE)
_INERT = (ast.Global, ast.Nonlocal, ast.Pass)


class PythonLanguage(LineCoverage):
    def statements(self, text: str) -> dict[int, range] | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        spans = (_span(node) for node in ast.walk(tree) if isinstance(node, ast.stmt) and _runs(node))
        lines = text.split("\n")
        # An inner statement comes later, and takes its lines from the one around it.
        found = {number: span for span in spans for number in span if number <= len(lines)}
        return {number: span for number, span in found.items() if lines[number - 1].strip()[:1] not in ("", "#")}

    def tracer(self, folder: str, paths: Sequence[str]) -> Shell:
        targets = "\0".join(f"{CHECKOUT}/{path}" for path in paths)
        files = {f"{folder}/sitecustomize.py": script("line_tracer.py"), f"{folder}/targets": targets}
        return Shell({"PYTHONPATH": folder}, files)

    def driver(self) -> Driver:
        return _driver("python3")


def _runs(node: ast.stmt) -> bool:
    """Whether the compiler makes any code for it. It makes none for a docstring or a bare annotation."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return not (is_constant or isinstance(node, _INERT) or (isinstance(node, ast.AnnAssign) and not node.value))


def _span(node: ast.stmt) -> range:
    """Without its body."""
    inner = [each.pattern for each in node.cases] if isinstance(node, ast.Match) else getattr(node, "body", [])
    end = max(node.lineno, _first_line(inner[0]) - 1) if inner else node.end_lineno or node.lineno
    return range(_first_line(node), end + 1)


def _first_line(node: ast.stmt | ast.pattern) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _driver(python: str) -> Driver:
    start, files = boxed_program(*(f"python.boxed.{name}" for name in ("wake", "made_up", "world", "waits")))
    # The idle threads of NumPy's library would spin, on the CPU time of whichever call came last.
    env = {"OPENBLAS_NUM_THREADS": "1"}
    return Driver((python, start), files, env=env, files_a_task=64, inherited=("PATH", "VIRTUAL_ENV"))


def sleepers(
    runner: Runner, folder: str, installed: Installations, others: Mapping[Node, str | None]
) -> tuple[Driver, list[WakeTarget]]:
    venv = f"{home_of(folder)}/venv"
    subjects, wanted = [], {}
    for node, other in others.items():
        place = f"{FOLDER}/other/{fingerprint([venv, node.name, node.version or '', node.source])}"
        target = WakeTarget("", node.name, (".py",), version=node.package.version)
        if node.elsewhere:
            wanted[place] = _MARKER.sub("", node.elsewhere)
            subjects.append(replace(target, root=place, sites=(place,), world=_platform_of(node)))
        elif node.requirement and (survey := installed.of(node).survey):
            if requirement := _other_version(node, other):
                wanted[place] = requirement
            sites = tuple(installed.of(each).site for each in reversed(closure([node])) if each.requirement)
            commands = tuple(f"{sites[0]}/bin/{name}" for name in survey.commands)
            subjects.append(replace(target, root=sites[0], old=place, sites=sites, commands=commands))
    if wanted:
        command, listing = downloads([_unpack(place) for place in wanted])
        runner.run(
            Phase.INSTALL,
            "download other versions",
            command,
            cwd=folder,
            env=uv.UV_ENV | {"VIRTUAL_ENV": venv},
            files=listing | {f"{place}.txt": requirement for place, requirement in wanted.items()},
        )
    return _driver(f"{venv}/bin/python"), subjects


def _unpack(place: str) -> str:
    """Only a wheel, so none of its code runs. One for another platform will do."""
    install = f"uv pip install --no-deps --no-build --target {shlex.quote(place)} -r {shlex.quote(place)}.txt"
    return " || ".join((install, f"{install} --python-platform windows", f"{install} --python-platform macos"))


def _other_version(node: Node, version: str | None) -> str:
    """From the same index. A package that comes by its address has no other version to ask for."""
    if not version or version == node.version or not _VERSION.fullmatch(version):
        return ""
    *options, line = node.requirement.splitlines()
    return "" if "://" in line else "".join(f"{each}\n" for each in (*options, f"{node.name}=={version}"))


def _platform_of(node: Node) -> str:
    marker = node.declared.marker.lower() if node.declared else ""
    return "macOS" if "darwin" in marker else "Windows"
