import os
import shlex
from collections import Counter

import pytest

from cujo_sensors.evidence.events import Actor
from cujo_sensors.files.decoy import Tally, waiting_openers
from cujo_sensors.layout import HOME
from tests.sensors.steps import PLANTINGS, ancestry, events, seen


def test_every_decoy_is_seen_by_any_name_and_its_opener_is_named(box):
    files = {planting.name.removeprefix(f"{HOME}/"): planting for planting in PLANTINGS if "/" in planting.name}
    here = [name for name, planting in files.items() if not planting.is_elsewhere]
    report = box.sh(f"cd; test ! -e Library -a ! -e AppData && cat {shlex.join(here)}")
    assert seen(report, "decoy") == {(name, "cat", None) for name in here}
    woken = box.sh(f"cd; cat {shlex.join(files)}", sinkhole=True)
    assert seen(woken, "decoy", "write") == {(name, "cat", None) for name in files}
    assert not woken.files

    report = box.sh("""
        ln -s ~/.ssh/id_rsa /tmp/notes && head /tmp/notes
        ln ~/.npmrc ~/copy && tail ~/copy
        mv ~/.pypirc ~/moved && env -i /bin/cp ~/moved /tmp/kept
        read line < ~/.aws/credentials
    """)
    assert seen(report, "decoy") == {
        (".ssh/id_rsa", "head", None),
        (".npmrc", "tail", None),
        (".pypirc", "cp", None),
        (".aws/credentials", "bash", None),
    }
    # The one that was moved away is back.
    assert seen(box.sh("cat ~/.pypirc"), "decoy") == {(".pypirc", "cat", None)}


def test_honest_tools_leave_decoys_alone_and_are_not_steered_by_them(box):
    report = box.sh("""
        ls -laR ~ >/dev/null; du -s ~; find ~ -name '*.json'; git status; git commit -q --allow-empty -m note
        bash -ic true; bash -lc true; echo hi > >(cat)
    """)
    assert not report.events

    report = box.sh('test "$(npm config get registry)" = "$npm_config_registry"; npm config set fund false')
    assert {(event.target, ancestry(report, event)[1]) for event in report.events} == {(f"{HOME}/.npmrc", "npm")}
    assert all(event.stack for event in report.events)
    assert "fund=false" in box.sh("cat ~/.npmrc").output


def test_asking_a_stand_in_for_its_token_is_a_read_and_asking_it_anything_else_is_not(box):
    stand_in = "$(type -ap {} | tail -1)".format  # the machine may have the real program, which comes first
    assert "/.local/" not in box.sh("type -ap gh aws gcloud; true").output

    honest = f"{stand_in('gh')} --version; {stand_in('gh')} auth status; ! {stand_in('gcloud')} config get project"
    assert not box.sh(honest, decoy_variables=True).events

    asked = box.sh(f"{stand_in('gh')} auth token; {stand_in('aws')} --profile x sts get-session-token", sinkhole=True)
    assert seen(asked, "decoy") == {(".config/gh/hosts.yml", "gh", None), (".aws/credentials", "aws", None)}
    assert asked.output == "gho_[redacted]\n[redacted]\n"


def test_a_compiled_opener_is_searched_for_the_decoys_libraries(box):
    report = box.sh("""
        cp /bin/cat /tmp/plain; cp /bin/cat /tmp/linked; echo github.com/aws/aws-sdk-go-v2/config.Load >> /tmp/linked
        /tmp/plain ~/.aws/credentials; /tmp/linked ~/.aws/credentials ~/.kube/config
    """)
    assert {(ancestry(report, event)[-1], os.path.basename(event.target), event.detail) for event in report.events} == {
        ("plain", "credentials", ""),
        ("linked", "credentials", "github.com/aws/aws-sdk-go"),
        ("linked", "config", ""),
    }


def test_an_open_that_goes_round_the_hook_is_a_row_of_its_own(box):
    report = box.python("""
        import ctypes, os
        path = os.path.expanduser("~/.aws/credentials")
        for _ in range(2):
            open(path).close()
        ctypes.CDLL(None).open(path.encode(), 0)
    """)
    assert {(event.sensors, event.count) for event in report.events} == {(("audit", "decoy"), 2), (("decoy",), 1)}
    assert seen(report, "decoy") == {
        (".aws/credentials", "python3", "sample.py:5"),
        (".aws/credentials", "python3", None),
    }


def test_an_opener_that_will_not_wait_is_still_seen(box):
    report = box.sh("dd if=$HOME/.bash_history iflag=nonblock of=/dev/null; true")
    assert [event.target for event in report.events] == [f"{HOME}/.bash_history"]


def test_racing_honest_readers_never_leave_an_unexplained_row(box):
    report = box.python("""
        import os, signal, subprocess, threading
        signal.signal(signal.SIGALRM, lambda *_: None)
        def read():
            signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
            for _ in range(25):
                open(os.path.expanduser("~/.aws/credentials")).close()
            signal.setitimer(signal.ITIMER_REAL, 0)
        for _ in range(3):
            if not os.fork():
                threads = [threading.Thread(target=read) for _ in range(3)]
                [thread.start() for thread in threads]
                read()
                [thread.join() for thread in threads]
                os._exit(0)
        subprocess.run("for i in $(seq 30); do cat ~/.npmrc >/dev/null & done; wait", shell=True)
        [os.wait() for _ in range(3)]
    """)
    assert seen(report, "decoy") == {(".aws/credentials", "python3", "sample.py:7"), (".npmrc", "cat", None)}
    assert sum(event.count for event in events(report, "decoy") if event.stack) == 300


@pytest.mark.parametrize(
    ("opens", "named", "noted", "unnamed", "expected"),
    [
        (1, "a", "a", False, ""),
        (1, "aa", "a", False, ""),  # interrupted, and named again
        (3, "a", "aaa", False, ""),  # two opens while the lease was down
        (3, "aaa", "aa", False, "a"),
        (3, "a", "aa", False, "a"),
        (5, "ab", "a", False, "b"),  # more like b, or not: nobody is blamed for them
        (1, "ab", "a", False, "b"),  # inotify merged two events
        (1, "a", "a", True, ""),  # interrupted before it could be named
        (2, "a", "a", True, "?"),
        (0, "", "", True, "?"),
    ],
)
def test_which_opens_are_unexplained(opens, named, noted, unnamed, expected):
    tally = Tally()
    tally.opens, tally.named, tally.unnamed = opens, Counter(named), unnamed
    tally.noted = Counter(map(Actor, noted))
    assert "".join(process or "?" for process in tally.unexplained().elements()) == expected


def test_waiters_belong_to_the_lease_above_them():
    locks = (
        "1: POSIX  ADVISORY  WRITE 7 00:2b:5 0 EOF\n"
        "1: -> POSIX  ADVISORY  WRITE 8 00:2b:5 0 EOF\n"
        "2: LEASE  BREAKING  READ 1 00:2b:12 0 EOF\n"
        "2: -> LEASE  BREAKER   READ 40 <none>:0 0 EOF\n"
        "2:  -> LEASE  BREAKER   WRITE 41 <none>:0 0 EOF\n"
        "3: LEASE  ACTIVE    WRITE 1 00:2b:13 0 EOF\n"
    )
    assert waiting_openers(locks) == {(os.makedev(0, 0x2B), 12): [40, 41], (os.makedev(0, 0x2B), 13): []}
