"""What every ecosystem does alike when it examines changed packages.

Dependencies come before dependents, and a package that does anything gets steps of its own, so that it has one owner.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.model.result import Phase
from cujo_service.text import last_lines, one_line

IMPORT_SECONDS = 90  # for an import that never returns. What it would do next is unknown, so it is not examined.
PATIENCE_SECONDS = 4  # for the threads and timers that an import leaves running


class SkipReason(NamedTuple):
    """The fields of `Examined` that follow its package."""

    reason: str = ""  # why it was not examined
    other_platform: bool = False


def dependencies_first[T: Hashable](roots: Iterable[T], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """The roots and all that they need. Depth first, without recursion: chains can be long and have cycles."""
    order: list[T] = []
    seen: set[T] = set()
    stack = [(root, False) for root in roots][::-1]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((child, False) for child in needs(node))]
    return order


def run_import(
    runner: Runner,
    package: str,
    drivers: Sequence[str],
    tried: str,
    *,
    before: str = "",
    cwd: str = ".",
    env: Mapping[str, str] | None = None,
    files: Mapping[str, str] | None = None,
) -> StepReport:
    """Each driver is a command that writes the file `tried` and then loads the package, which may raise or exit."""
    lines = [before, *(f"timeout -s KILL {IMPORT_SECONDS} {driver} </dev/null" for driver in drivers), "true"]
    command = "\n".join(filter(None, lines))
    return runner.run(
        Phase.IMPORT, f"import {package}", command, cwd=cwd, env=env, files=files, collect=[tried], packages=[package]
    )


def import_failure(report: StepReport, tried: str) -> str:
    """Why the step from `run_import` did not examine its package, or nothing."""
    if report.exit_code is None:
        return step_failure("its import", report)
    if report.seconds >= IMPORT_SECONDS:
        return f"its import did not finish in {IMPORT_SECONDS} s"
    return "" if tried in report.collected else "its files, or the interpreter, were gone before it could be imported"


def step_failure(what: str, report: StepReport, explanation: str = "") -> str:
    if report.exit_code is None:
        return f"{what} timed out" if report.timed_out else f"the box stopped during {what}"
    if report.exhausted:
        return f"{what} ran into the box's cap on {report.exhausted[0]}"
    return one_line(f"{what} failed: {explanation or last_lines(report.output, 3)}")
