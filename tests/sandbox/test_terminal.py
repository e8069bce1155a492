import queue
import time

from cujo_sandbox.steps import Step


class ScriptedConsole:
    """Types each line once the text before it has been shown."""

    def __init__(self, *script):
        self.script, self.shown, self.window = list(script), b"", (24, 80)
        self._keys = queue.SimpleQueue()

    def size(self):
        return self.window

    def read(self, seconds):
        if self._keys.empty():
            time.sleep(seconds)
            return b""
        return self._keys.get()

    def show(self, output):
        self.shown += output
        while self.script and self.script[0][0] in self.shown:
            awaited, keys = self.script.pop(0)
            if awaited == b"24 80":
                self.window = (30, 100)
            self._keys.put(keys)


def test_a_step_on_a_terminal_has_its_size_its_keys_and_job_control(sandbox, code):
    console = ScriptedConsole(
        (b"ready>", b"stty size\n"),
        (b"24 80", b"stty size; sh -c 'echo wait$((1+1)); exec sleep 100'\n"),
        (b"wait2", b"\x03"),
        (b"^C", b"echo status $?; stty -icanon -echo; echo paste$((1+1)); head -c 50000 | wc -c; exit 7\n"),
        (b"paste2", b"x" * 50_000),
    )
    with sandbox.turn(code, run_id="terminal") as turn:
        report = turn.interact(Step("shell", "PS1='ready>' bash --norc -i", 60), console)
        assert turn.run(Step("after", "true", 5)).faults
    assert (report.exit_code, report.faults) == (7, ())
    for expected in (b"30 100", b"status 130", b"\n50000\r\n"):
        assert expected in console.shown
