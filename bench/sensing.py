"""A test step under the sensors and coverage, against the same step bare, and under a filtered strace."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from bench.projects import RELEASES, Release, bare
from bench.timing import KINDS, medians
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Code, Step
from cujo_sensors.layout import SCRATCH
from cujo_service.scan.analysis.watch_lists import SENSITIVE_PATHS
from cujo_service.scan.ecosystems.python.waking import PythonLanguage
from cujo_service.scan.repository.commits import Repository

ROUNDS = 5
STRACE = "strace -f --seccomp-bpf -o /dev/null -e trace=execve,execveat,connect,sendto,sendmsg,openat,kill"


def measure(release: Release, repository: Repository, code: Code, sandbox: Sandbox) -> dict[str, float]:
    test = f". .venv/bin/activate && {release.test}"
    # As if the change touched the project's five largest files.
    entries = repository.tree(code.commit).entries
    sources = sorted((path for path in entries if path.endswith(".py")), key=lambda path: -entries[path].size)
    tracer = PythonLanguage().tracer(f"{SCRATCH}/lines", sources[:5])
    with sandbox.turn(code, run_id="bench", sensitive=SENSITIVE_PATHS) as turn:
        assert turn.run(Step("install", release.install(), 300)).ok
        # Builds of Python differ by more than the sensors cost, so the bare run takes the box's version.
        version = turn.run(Step("version", "python3 --version", 10)).output.split()[-1]
        assert bare(release.install(version), repository.path) == 0, f"this machine needs Python {version}"
        contenders = {
            "bare": partial(bare, test, repository.path),
            "strace": partial(bare, test.replace("python", f"{STRACE} python"), repository.path),
            "sensed": lambda: turn.run(Step("test", test, 300, env=tracer.env, files=tracer.files)).exit_code,
        }
        # This round also writes the bytecode.
        exits = {name: contender() for name, contender in contenders.items()}
        assert set(exits.values()) <= {0, 1}, exits
        return medians(contenders, ROUNDS)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        repositories = {release: Repository(release.repository(folder)) for release in RELEASES}
        for kind in KINDS:
            ratios: dict[str, list[float]] = {"sensed": [], "strace": []}
            with Sandbox.open(kind, Options()) as sandbox:
                for release, repository in repositories.items():
                    code = repository.pack(repository.commit("main"), folder / "pack")
                    seconds = measure(release, repository, code, sandbox)
                    for name, each in ratios.items():
                        each.append(seconds[name] / seconds["bare"])
                    row = ", ".join(f"{name} {each[-1]:.2f}x" for name, each in ratios.items())
                    print(f"{kind}, {release.name}: bare {seconds['bare']:.2f} s, {row}", flush=True)
            row = ", ".join(f"{name} {statistics.median(each):.2f}x" for name, each in ratios.items())
            print(f"{kind}, median: {row}", flush=True)


if __name__ == "__main__":
    main()
