"""The box's first process: it checks out the code, runs each step, and alone writes reports."""

import os
import re
import signal
import socket
import time

from cujo_sensors import libc, proxy_protocol, workspace
from cujo_sensors.collect import Collector
from cujo_sensors.dialer import Dialer
from cujo_sensors.layout import CHECKOUT
from cujo_sensors.loop import Loop
from cujo_sensors.sensor import Sensor
from cujo_sensors.shell import Shell, bash
from cujo_sensors.wire import Wire


def serve() -> None:
    libc.prctl(libc.PR_SET_DUMPABLE, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    wire = Wire()
    setup = wire.setup()
    workspace.furnish_home()
    workspace.check_out(setup, wire.pack(setup.pack_bytes))
    loop, proxy = Loop(), Sensor()
    proxy.name = "proxy"
    dialer = Dialer(loop, proxy)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)

    def accept() -> None:
        client = listener.accept()[0]

        def asked(head: bytes, rest: bytes) -> None:
            if request := proxy_protocol.parse_request(head):
                first = (request.forward or b"") + rest
                dialer.dial(client, request.host, request.port, first, lambda *_: None, greet=not request.forward)
            else:
                dialer.refuse(client, "400 Bad Request")

        dialer.read_head(client, asked)

    loop.watch(listener.fileno(), accept)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    base = dict(os.environ, http_proxy=url, https_proxy=url, HTTPS_PROXY=url, no_proxy="localhost,127.0.0.1")
    wire.send({"health": [proxy.health()]})
    for step in wire.steps():
        for path, content in step.files.items():
            workspace.write_file(path, content, 0o755 if content.startswith("#!") else 0o644)
        cwd = os.path.normpath(os.path.join(CHECKOUT, step.cwd))
        collector = Collector(step.collect, cwd)
        env = base | {k: re.sub(r"\$\{(\w+)\}", lambda m: base.get(m[1], ""), v) for k, v in step.env.items()}
        shell, began = Shell(loop, lambda: 1), time.monotonic()
        shell.start(bash(step.command), cwd, env, lambda: None)
        shell.wait(step.timeout)
        seconds = time.monotonic() - began
        if shell.exit_code is not None:
            shell.give_grace()
        output = shell.stop()
        dialer.hang_up()
        wire.send(
            {
                "exit_code": shell.exit_code,
                "timed_out": shell.exit_code is None,
                "seconds": seconds,
                "output": output,
                "collected": collector.collect(),
                "health": [proxy.health()],
            }
        )
