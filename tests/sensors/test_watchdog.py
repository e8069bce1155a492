"""The watchdog for hangs, in a real box."""

import os

from cujo_sensors import watchdog

PATIENCE = 0.5


def test_the_process_that_hangs_is_stopped_and_the_rest_goes_on(box):
    report = box.sh("setsid sleep 998 & sh -c 'sleep 999; echo next'; kill $!", patience=PATIENCE)
    assert report.hung == ("sleep 999",)
    assert "next" in report.output


def test_work_output_and_results_are_each_a_sign_of_life(box):
    steps = """
        timeout 1.2 sh -c 'while :; do :; done'
        python3 -uc 'import time\nfor _ in range(8): print(); time.sleep(0.15)'
        python3 -c 'import time\nfor _ in range(8): open("/tmp/results", "w").close(); time.sleep(0.15)'
    """
    assert box.sh(steps.replace("\n        ", "\n"), patience=PATIENCE, collect=("/tmp/results",)).hung == ()


def test_a_process_that_gets_no_turn_on_a_busy_machine_has_not_hung(monkeypatch):
    def signals_sent(state):
        sent = []
        monkeypatch.setattr(watchdog.procfs, "pids", lambda: [os.getpid()])
        monkeypatch.setattr(watchdog, "_stat_fields", lambda _folder: [state, *[b"0"] * 30])
        monkeypatch.setattr(watchdog.os, "kill", lambda _pid, number: sent.append(number))
        watching = watchdog.Watchdog(1e-9, 0, lambda: 0)
        for _ in range(100):
            watching.look()
        return sent

    assert signals_sent(b"R") == []
    assert signals_sent(b"S")[:2] == [watchdog.WARNING, 9]
