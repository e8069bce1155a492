"""Builds observations by hand, and judges them."""

from cujo_sandbox.reports import SENSORS, Health, Hello, StepReport
from cujo_service.scan.model import testing
from cujo_service.scan.model.observations import Observations, ProjectSeen, SideSeen, StepSeen, TurnSeen
from cujo_service.scan.rule_book import judge

ARMED = Hello(health=[Health(sensor=name, armed=True) for name in SENSORS])
PASSING = testing.TestRun(exit_ok=True, complete=True, cases=(testing.TestCase("a::b", "passed"),))
FAILING = testing.TestRun(exit_ok=False, complete=True, cases=(testing.TestCase("a::b", "failed"),))


def step(name="step", phase="test", hosts=(), packages=(), rerun=False, **report):
    report = StepReport(**{"exit_code": 0} | report)
    return StepSeen(name=name, phase=phase, command=name, report=report, hosts=hosts, packages=packages, rerun=rerun)


def side(name, phase="test", hello=ARMED, tests=PASSING, installed=True, then=(), **report):
    install = installed if isinstance(installed, testing.Readiness) else testing.Readiness(installed)
    suite = ProjectSeen(install=install, install_step=0, tests=tests if install.allows_tests else None, test_step=0)
    turn = TurnSeen(name=name, side=name, commit=name, hello=hello, steps=[step(phase=phase, **report), *then])
    return SideSeen(turn=turn, projects={"x:": suite})


def judged(base=None, others=None, **head):
    sides = {"base": side("base", **(base or {})), "head": side("head", **head)}
    seen = Observations(run_id="r", **sides, **(others or {}))
    result = judge(seen)
    assert result == judge(Observations.model_validate_json(seen.model_dump_json()))
    return result
