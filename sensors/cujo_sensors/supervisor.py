"""The box's first process: it checks out the code, runs each step under the sensors, and alone writes reports."""

import contextlib
import gc
import os
import re
import select
import signal
import time
from collections.abc import Sequence

from cujo_sensors import preload, workspace
from cujo_sensors.audit import Audit
from cujo_sensors.evidence.collect import Collector
from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.leaks import Secrets
from cujo_sensors.evidence.record import Record
from cujo_sensors.files import token_tools
from cujo_sensors.files.decoy import Decoys
from cujo_sensors.files.decoy_contents import Bait
from cujo_sensors.files.fsdiff import FsDiff
from cujo_sensors.kernel import libc, procfs
from cujo_sensors.kernel.caps import SAMPLE_SECONDS, Caps
from cujo_sensors.kernel.seccomp import Call, Trap
from cujo_sensors.kernel.witness import Kernel
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_sensors.loop import Loop
from cujo_sensors.network.proxy import Proxy
from cujo_sensors.selftest import SelfTest
from cujo_sensors.sensor import Sensor
from cujo_sensors.shell import MAX_OUTPUT, Shell, bash, raise_open_files_limit
from cujo_sensors.terminal import Terminal
from cujo_sensors.watchdog import Watchdog
from cujo_sensors.wire import Planting, Row, Setup, Step, Wire

_SELF_TEST_SECONDS = 30
_LEASE_RETRY_SECONDS = 0.002
_MAX_LAST_TURNS = 10_000
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def serve() -> None:
    # Not dumpable, its memory and descriptors are closed to the project. As process 1, it gets only the signals that
    # it has a handler for. Its name keeps it out of an honest `pkill python`.
    libc.prctl(libc.PR_SET_DUMPABLE, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    libc.prctl(libc.PR_SET_NAME, b"init")
    raise_open_files_limit()
    wire = Wire()
    setup = wire.setup()
    workspace.furnish_home()
    workspace.check_out(setup, wire.pack(setup.pack_bytes))
    loop = Loop()
    # If the trusted side dies in mid-step, the box must not run on.
    loop.watch(wire.fileno(), lambda: os._exit(0), select.EPOLLRDHUP)
    supervisor = Supervisor(loop, wire, setup)
    wire.send({"health": supervisor.arm()})
    gc.freeze()
    gc.enable()
    for step in wire.steps():
        wire.send(supervisor.run(step))


class Supervisor:
    def __init__(self, loop: Loop, wire: Wire, setup: Setup) -> None:
        self._loop, self._wire = loop, wire
        self._memory_bytes = setup.memory_bytes
        plantings = [Planting(*fields) for fields in setup.decoys]
        self._bait = Bait(plantings)
        self._self_test = SelfTest()
        self._record = record = Record(Secrets(self._bait.secrets))
        sensitive = (*setup.sensitive, self._self_test.canary)
        self._decoys = Decoys(loop, record, plantings, self._bait)
        self._proxy = Proxy(loop, record, setup.registries, setup.host_names, setup.loopback_registries)
        fsdiff = FsDiff(loop, record, self._decoys, sensitive, setup.package_folders)
        self._audit = Audit(record, self._decoys, self._proxy, sensitive)
        self._kernel = Kernel(record, self._proxy, fsdiff)
        # Decoys come first: they must be in place before the diff takes stock.
        self._sensors: Sequence[Sensor] = (self._decoys, self._proxy, fsdiff, self._audit, self._kernel)

    def arm(self) -> list[Row]:
        for sensor in self._sensors:
            sensor.attempt(sensor.arm)
            sensor.broken = sensor.fault
        step = Step("self-test", "", _SELF_TEST_SECONDS)
        self._sense(step, self._self_test.command(self._proxy.port), HOME, Collector((), HOME))
        failures = dict(self._self_test.failures(self._record.events.rows))
        for sensor in self._sensors:
            sensor.broken = sensor.broken or sensor.fault or failures.get(sensor.name, "")
        return [sensor.health() for sensor in self._sensors]

    def run(self, step: Step) -> Row:
        cwd = os.path.normpath(os.path.join(CHECKOUT, step.cwd))
        for path, content in step.files.items():
            with contextlib.suppress(OSError):  # on a full disk, the step fails for want of it and says so
                workspace.write_file(path, content, 0o755 if content.startswith("#!") else 0o644)
        collector = Collector(step.collect, cwd)
        outcome = self._sense(step, bash(step.command), cwd, collector)
        collected = collector.collect()
        if collector.dropped:
            self._record.events.cuts["collected files"] = collector.dropped
        health = [each.health() for each in self._sensors if step.kernel_witness or each is not self._kernel]
        return outcome | self._record.report() | {"collected": collected, "health": health}

    def _sense(self, step: Step, argv: Sequence[str], cwd: str, collector: Collector) -> Row:
        self._record.begin(step.command, cwd, in_sinkhole=step.sinkhole)
        working = [sensor for sensor in self._sensors if not sensor.broken]
        for sensor in working:
            sensor.fault = ""
            sensor.attempt(sensor.start, step)
        outcome = self._execute(step, argv, cwd, collector)
        # What the last processes sent may still be waiting.
        for _ in range(_MAX_LAST_TURNS):
            if not self._loop.turn(0):
                break
        for sensor in working:
            sensor.attempt(sensor.finish)
        return outcome

    def _execute(self, step: Step, argv: Sequence[str], cwd: str, collector: Collector) -> Row:
        caps = Caps(self._memory_bytes)
        shell = Shell(self._loop, lambda: self._tick(caps))
        trap = Trap(self._loop, self._answer, witness=step.kernel_witness)
        terminal = Terminal(self._loop, self._wire, step.terminal) if step.terminal else None

        def confine() -> None:
            if terminal:
                terminal.attach()
            trap.install()

        began = time.monotonic()
        self._record.processes.shell_pid = shell.start(argv, cwd, self._environment(step), confine)
        if fault := trap.listen():
            self._kernel.fault = self._audit.fault = fault
        watchdog = Watchdog(step.patience, shell.pid, lambda: max(shell.last_printed, collector.last_written()))
        shell.wait(step.timeout, watchdog.look)
        seconds, exit_code = time.monotonic() - began, shell.exit_code
        caps.sample_now()
        if exit_code is not None and not terminal:
            shell.give_grace()
            self._note_lingerers()
        printed = self._record.masked(shell.stop())
        output = printed[-MAX_OUTPUT:]
        trap.close()
        if terminal:
            terminal.close()
        return {
            "exit_code": exit_code,
            "timed_out": exit_code is None,
            "seconds": seconds,
            "output": output,
            "earlier_output": printed[:-MAX_OUTPUT],
            "dropped_bytes": shell.dropped_bytes,
            "exhausted": caps.exhausted(output),
            "hung": watchdog.stopped,
        }

    def _environment(self, step: Step) -> dict[str, str]:
        # An interactive bash would otherwise open the history decoy.
        box = {**os.environ, "HISTFILE": os.devnull}
        if step.proxy_variables:
            box |= self._proxy.variables()
        if step.decoy_variables or step.sinkhole:
            box |= self._bait.variables
            box |= {name: self._bait.grown(name, box[name]) for name in step.grown if name in self._bait.variables}
            box["PATH"] += f":{token_tools.FOLDER}"
        added = {name: _VARIABLE.sub(lambda match: box.get(match[1], ""), value) for name, value in step.env.items()}
        return preload.with_hooks(box | added)

    def _tick(self, caps: Caps) -> float:
        caps.sample()
        self._proxy.attempt(self._proxy.tick)
        if self._decoys.unleased:
            self._decoys.attempt(self._decoys.renew_leases)
        return _LEASE_RETRY_SECONDS if self._decoys.unleased else SAMPLE_SECONDS

    def _answer(self, call: Call) -> int | None:
        if self._decoys.unleased:
            self._decoys.attempt(self._decoys.renew_leases)
        return (self._audit if call.name in ("pread64", "pwrite64") else self._kernel).answer(call)

    def _note_lingerers(self) -> None:
        for pid in procfs.pids():
            if procfs.status(pid, b"VmSize") and (process := self._record.processes.of(pid)):  # a zombie has no memory
                self._record.events.add("linger", process.program, Actor(process), "kernel")
