"""What the test session of a noxfile installs and runs, as far as its literal arguments tell."""

import ast
from collections.abc import Iterator

from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.manifests.declared import PastLimitError
from cujo_service.scan.repository.tree import Tree

MAX_NOXFILE = 256 * 2**10  # characters
_USUAL_NAMES = ("tests", "test", "pytest", "unit")


def read_nox(tree: Tree, path: str, folder: str) -> list[Command]:
    text = tree.text(path) or ""
    if len(text) > MAX_NOXFILE:
        raise PastLimitError(f"it is longer than {MAX_NOXFILE:,} characters")
    try:
        module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    sessions = [each for each in module.body if isinstance(each, ast.FunctionDef) and each.decorator_list]
    for session in sorted(sessions, key=lambda each: each.name not in _USUAL_NAMES):
        commands = list(_commands(session, folder))
        if any(tasks.is_pytest(tasks.unwrapped(each)) for each in commands):
            # Its pytest arguments are mostly computed, so only what it installs is taken.
            return commands
    return []


def _commands(session: ast.FunctionDef, folder: str) -> Iterator[Command]:
    calls = (node for node in ast.walk(session) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda each: each.lineno):
        if isinstance(call.func, ast.Attribute):
            values = (each.value if isinstance(each, ast.Constant) else None for each in call.args)
            words = tuple(each if isinstance(each, str) else "$unknown" for each in values)
            if call.func.attr == "install":
                yield Command(("pip", "install", *words), folder)
            elif call.func.attr in ("run", "run_install", "run_always"):
                yield Command(words, folder)
