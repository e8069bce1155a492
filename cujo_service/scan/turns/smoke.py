"""Starts the application as the policy declares, and asks for its endpoints."""

import json
import shlex
from importlib.resources import files

from pydantic import TypeAdapter, ValidationError

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.model.observations import SmokeSeen
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.text import one_line

MAX_BOOT_SECONDS = 90

_SCRIPT, _ORDERS, _ANSWERS = (f"{SCRATCH}/smoke/{name}" for name in ("run.py", "orders.json", "answers.json"))
_PROBLEMS = TypeAdapter(list[str])


def run_smoke(runner: BoxRunner, policy: Policy, shell: Shell) -> SmokeSeen:
    checks = [f"GET {url}" for url in policy.smoke] or ["boot"]
    orders = {"boot": policy.boot, "urls": policy.smoke, "patience": min(MAX_BOOT_SECONDS, runner.timeout / 2)}
    script = files(__package__).joinpath("smoke_in_box.py").read_text()
    report = runner.run(
        Phase.SMOKE,
        one_line(f"boot: {policy.boot}", 60),
        shlex.join(["python3", "-I", _SCRIPT, _ORDERS, _ANSWERS]),
        env=shell.env,
        files={**shell.files, _SCRIPT: script, _ORDERS: json.dumps(orders)},
        collect=[_ANSWERS],
    )
    try:
        answers = _PROBLEMS.validate_json(report.collected.get(_ANSWERS, ""))
        problems = {check: one_line(problem) for check, problem in zip(checks, answers, strict=True)}
    except (ValidationError, ValueError):
        problems = dict.fromkeys(checks, "the check did not finish")
    return SmokeSeen(step=len(runner.steps) - 1, problems=problems)
