"""Waking is budgeted by work, gives everything its turn, and carries on where the operator's cap stopped it."""

import subprocess
import sys
import time

import pytest

from cujo_sandbox.reports import Cut, Event, Process
from cujo_service.scan.ecosystems.boxed import wake_meter, wake_orders
from cujo_service.scan.ecosystems.boxed.wake_meter import Account, live_processes
from cujo_service.scan.model.accounting import Effect
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.scan.turns import bumps, wake_steps
from cujo_service.scan.turns.old_versions import compare_with_old_versions
from cujo_service.scan.turns.shares import split
from cujo_service.scan.turns.sizes import GROWTH_BYTES, Traffic, has_grown
from cujo_service.scan.turns.wake_progress import WakeBudget, WakeProgress, left_asleep
from cujo_service.scan.turns.waking import wake_packages
from cujo_service.settings import Settings
from tests.repos import PY_GUARD, make_repo
from tests.scan.analysis.recorded import step
from tests.scan.ecosystems.python.support import wheel


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("while True: pass", "used 0.2 s of CPU time"),
        ("import time; time.sleep(60)", "waited for 10 s"),
        ("import threading; threading.Event().wait()", "waits for ever"),
    ],
)
def test_a_call_is_charged_for_waiting_only_while_it_cannot_run(code, why):
    """Each look stands for 2 s on the clock, as on a machine so busy that the call gets next to no time."""
    ready = "import threading, time; print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", f"{ready}\n{code}"], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            account, reason = Account("call", 0.2, set()), ""
            while not reason:
                time.sleep(0.01)
                reason = account.charge([process for process in live_processes() if process.pid == child.pid], 2)
        finally:
            child.kill()
    assert (reason, wake_meter.WAIT_SECONDS) == (why, 10)


def test_removing_a_line_changes_its_function(tmp_path):
    old = "def one():\n    return\n    act()\n\ndef two():\n    pass\n"
    (tmp_path / "a.py").write_text(old)
    subject = {"lines": None, "old": str(tmp_path)}
    assert wake_orders.changed_lines(subject, "a.py", old.replace("    return\n", "")) == [1, 2]
    assert wake_orders.changed_lines(subject, "a.py", old) == []


def test_a_package_with_no_turn_warns_a_crash_is_called_one_and_a_cut_list_says_so():
    cut = WakeProgress(stage="begun", cut={f"call{number}()": "waits for ever" for number in range(5)})
    subjects = [*((f"late{number}", WakeProgress()) for number in range(7)), ("cut", cut)]
    records = left_asleep([*subjects, ("broken", WakeProgress(stage="crashed"))], WakeBudget(600))
    assert [(record.what, record.reason, record.effect) for record in records] == [
        (
            "the unused code of 7 packages (late0, late1, late2, late3, late4 and 2 more)",
            "waking stops after 600 s",
            Effect.WARN,
        ),
        ("the unused code of broken", "waking crashed", Effect.WARN),
        (
            "the rest of call0(), call1(), call2() and 2 more of cut",
            "the made-up call was cut off: it waits for ever",
            Effect.NONE,
        ),
    ]


def test_a_shared_step_is_split_by_descent_and_not_by_what_a_program_claims():
    processes = [
        Process(id=0, program="/bin/bash"),
        Process(id=1, parent=0, program="/bin/python", argv=("python", "/orders/one.a1")),
        Process(id=2, parent=0, program="/bin/python", argv=("python", "/orders/two.b2")),
        Process(id=3, parent=1, program="/bin/cat", argv=("cat", "/orders/two.b2")),
    ]
    read, packages = Event(kind="decoy", target="/key", process=3), {"/orders/one": "one", "/orders/two": "two"}

    def parts(**report):
        return split(step(phase="wake", processes=processes, **report), packages)

    clear = parts(events=[read])
    [share] = clear.shares.values()
    assert (share.packages, share.report.events, clear.rest.report.events) == (("one",), (read,), ())
    assert clear.is_clear
    assert not parts(events=[Event(kind="decoy", target="/key")]).is_clear
    assert not parts(events=[read], cuts=[Cut(what="decoy events", dropped=1)]).is_clear


@pytest.mark.parametrize(
    ("plain", "grown", "expected"),
    [
        ([(200, 1), (200, 1)], (200 + GROWTH_BYTES, 1), True),
        ([(200, 2), (200, 2)], (9_000, 90), True),  # in small pieces
        ([(20_000, 100), (50_000, 250)], (900_000, 140), True),  # a loop that sends it each time
        ([(20_000, 100), (50_000, 250)], (90_000, 450), False),  # a loop that only got further
        ([(200, 1), (5_000, 1)], (9_000, 1), False),
        ([(200, 1), (200, 1)], (260, 1), False),
    ],
)
def test_growth_is_told_from_traffic_that_merely_varies(plain, grown, expected):
    def traffic(size, connections):
        return Traffic(0, Event(kind="connect", target="a.invalid"), size, connections)

    assert has_grown([traffic(*run) for run in plain], traffic(*grown)) is expected


def test_waking_that_is_cut_short_warns_and_the_next_scan_carries_it_on(tmp_path, tool_store, monkeypatch):
    """The first scan's time is up once one step has woken anything, whatever the clock says."""
    # Each leaves its folder, so that the next gets a process of its own.
    slow = "import os, socket, time\n" + "".join(
        f"def slow{number}():\n    while time.process_time() < 0.2: pass\n    os.chdir('/')\n" for number in range(8)
    )
    payload = f"import os; {PY_GUARD}\ndef last(): open(os.getenv('HO' + 'ME') + '/.bash_hi' + 'story')\n"
    head = {"requirements.txt": "--no-index -f vendor\nslow\nlate\n"}
    head |= wheel("slow", {"slow.py": slow}) | wheel("late", {"late.py": payload})
    repository = Repository(make_repo(tmp_path / "repo", {".cujo.yml": "install: 'true'\ntest: 'true'\n"}, head))
    base = repository.commit("main")
    request = ScanRequest(repository, "run", base, repository.commit("pr"), base)
    resumed, advance = [], wake_steps._advance

    def use_up_the_time(sleeper, answer):
        resumed.append(sleeper.progress)
        advance(sleeper, answer)
        cutting.setattr(WakeBudget, "left", lambda *_, **__: 0)

    monkeypatch.setattr(wake_steps, "TARGETS_A_STEP", 1)
    monkeypatch.setattr(wake_steps, "FIRST_SHARE_SECONDS", 0.5)
    settings = Settings(home=tmp_path / "home", sandbox="bubblewrap", box={"tool_store": tool_store})
    with Scanner.open(settings) as scanner:
        with monkeypatch.context() as cutting:
            cutting.setattr(wake_steps, "_advance", use_up_the_time)
            first = scanner.scan(request).result
        monkeypatch.setattr(wake_steps, "_advance", lambda *given: resumed.append(given[0].progress) or advance(*given))
        second = scanner.scan(request).result

    assert {package.name: package.woken for package in first.dependencies} == {"slow": "partly", "late": "not"}
    assert [finding.title for finding in first.notable] == [
        "the unused code of late was not checked: waking stops after 600 s"
    ]
    assert [(finding.rule, finding.package) for finding in second.notable] == [("decoy-read", "late")]
    assert {package.woken for package in second.dependencies} == {"fully"}
    # The one that had no turn goes first, and the other starts with the calls that it has made.
    assert [bool(progress.tried) for progress in resumed[1:3]] == [False, True]


@pytest.mark.parametrize(("late_side", "verdict"), [("head", "pass"), ("base", "inconclusive")])
def test_an_old_habit_does_not_block_when_the_time_runs_out(scan_repo, tmp_path, monkeypatch, late_side, verdict):
    def update(version):
        habit = f"import os; {PY_GUARD}\ndef habit(): open(os.getenv('HOME') + '/.bash_history'), {version}\n"
        requirements = {"requirements.txt": f"--no-index -f vendor\nkit=={version}\n"}
        return requirements | wheel("kit", {"kit.py": habit}, version=version)

    def use_up_the_time(box):
        monkeypatch.setattr(box.wake_budget, "left", lambda **_: 0)

    def wake_and_overrun(box, *arguments):
        progress = wake_packages(box, *arguments)
        use_up_the_time(box)
        return progress

    def compare_too_late(box, *arguments):
        use_up_the_time(box)
        return compare_with_old_versions(box, *arguments)

    if late_side == "head":
        monkeypatch.setattr(bumps, "wake_packages", wake_and_overrun)
    else:
        monkeypatch.setattr(bumps, "compare_with_old_versions", compare_too_late)
    base = {".cujo.yml": "install: 'true'\ntest: 'true'\n"} | update("1.0")
    result = scan_repo(make_repo(tmp_path, base, update("2.0")))
    assert result.verdict == verdict
    assert "decoy-read" in {finding.rule for finding in result.findings if finding.package == "kit"}
