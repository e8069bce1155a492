"""A sensed test step against the same step bare, and under strace filtered to the calls that Cujo watches."""

import statistics
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.projects import RELEASES, Release, bare
from bench.timing import KINDS, medians
from cujo_sandbox.sandbox import Options, Sandbox
from cujo_sandbox.steps import Step
from cujo_service.scan.known import SENSITIVE_PATHS
from cujo_service.scan.source import Repository

ROUNDS = 3
STRACE = "strace -f --seccomp-bpf -o /dev/null -e trace=execve,execveat,connect,sendto,sendmsg,openat,kill"


def measure(release: Release, folder: Path, sandboxes: list[Sandbox]) -> dict[str, float]:
    repository = Repository(release.repository(folder))
    code = repository.pack(repository.commit("main"), folder / "pack")
    test = f". .venv/bin/activate && {release.test}"
    assert bare(release.install, repository.path) == 0
    contenders = {
        "bare": partial(bare, test, repository.path),
        "strace": partial(bare, test.replace("python", f"{STRACE} python"), repository.path),
    }
    with ExitStack() as stack:
        for sandbox in sandboxes:
            turn = stack.enter_context(sandbox.turn(code, run_id="bench", sensitive=SENSITIVE_PATHS))
            assert turn.run(Step("install", release.install, 300)).ok
            contenders[sandbox.kind] = lambda turn=turn: turn.run(Step("test", test, 300)).exit_code
        # This round also writes the bytecode.
        exits = {name: contender() for name, contender in contenders.items()}
        assert set(exits.values()) <= {0, 1}, exits
        return medians(contenders, ROUNDS)


def main() -> None:
    ratios: dict[str, list[float]] = {name: [] for name in ("strace", *KINDS)}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sandboxes = [stack.enter_context(Sandbox.open(kind, Options())) for kind in KINDS]
        for release in RELEASES:
            seconds = measure(release, folder, sandboxes)
            for name, each in ratios.items():
                each.append(seconds[name] / seconds["bare"])
            row = ", ".join(f"{name} {each[-1]:.2f}x" for name, each in ratios.items())
            print(f"{release.name}: bare {seconds['bare']:.2f} s, {row}", flush=True)
    print("median:", ", ".join(f"{name} {statistics.median(each):.2f}x" for name, each in ratios.items()))


if __name__ == "__main__":
    main()
