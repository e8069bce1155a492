"""From asking for a box until its sensors are armed, with an empty commit."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.timing import KINDS
from cujo_sandbox.diagnosis import empty_code
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Code

ROUNDS = 21


def until_armed(sandbox: Sandbox, code: Code) -> float:
    began = time.perf_counter()
    with sandbox.turn(code, run_id="bench") as turn:
        assert all(health.armed for health in turn.hello.health), turn.hello
        return time.perf_counter() - began


def docker_run_true() -> float:
    began = time.perf_counter()
    subprocess.run(["docker", "run", "--rm", "--network", "none", Options.image, "true"], check=True)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        code = empty_code(Path(folder))
        for kind in KINDS:
            with Sandbox.open(kind, Options()) as sandbox:
                until_armed(sandbox, code)  # waits out the sandbox's own start
                runs = [
                    (until_armed(sandbox, code), docker_run_true() if kind == "docker" else 0) for _ in range(ROUNDS)
                ]
            armed, bare = map(statistics.median, zip(*runs, strict=True))
            against = f", {armed / bare:.2f}x `docker run true` ({bare * 1000:.0f} ms)" if bare else ""
            print(f"{kind:<11}{armed * 1000:5.0f} ms{against}")


if __name__ == "__main__":
    main()
