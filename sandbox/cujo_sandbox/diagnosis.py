"""Finds out whether a form of sandbox works on this host, by using it."""

import os
import platform
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cujo_sandbox.box import Kind, SandboxError
from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.interface import RegistryKind
from cujo_sandbox.reports import Health
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.scratch import scratch_folder
from cujo_sandbox.steps import Code, Step
from cujo_sandbox.tools.catalogue import BOX_PROGRAMS
from cujo_sandbox.tools.tool import ToolError
from cujo_sandbox.turn import Turn

STEP_SECONDS = 60
REGISTRY_SECONDS = 10


@dataclass(frozen=True)
class Check:
    # `limited`: some projects cannot be scanned. `broken`: none can.
    state: Literal["ok", "limited", "broken"]
    subject: str
    detail: str  # what was found and, unless all is well, the fix


def diagnose(kind: Kind, options: Options) -> Iterator[Check]:
    try:
        with (
            scratch_folder() as folder,
            Sandbox.open(kind, options) as sandbox,
            sandbox.turn(empty_code(folder), run_id="doctor", logins=True) as turn,
        ):
            if turn.hello.faults:
                yield Check("broken", "box", "; ".join(turn.hello.faults))
                yield from check_kernel(f"{platform.release()} {options.runtime if kind == 'docker' else ''}")
                return
            yield Check("ok", "box", "starts")
            yield _check_caps(sandbox.has_cgroups, options)
            yield from map(_check_sensor, turn.hello.health)
            yield from check_kernel(turn.run(Step("kernel", "uname -r; dmesg 2>&1 | head -n 1", STEP_SECONDS)).output)
            yield from (_check_tool(turn, tool, kind) for tool in BOX_PROGRAMS)
            addresses = sandbox.main_addresses()
            for registry in KINDS:
                if registry.usual_page:
                    yield _check_registry(turn, registry, addresses.get(registry.name))
            yield _check_tool_store(sandbox)
    except SandboxError as error:
        yield Check("broken", "box", str(error))
        yield from check_kernel(platform.release())


def empty_code(folder: Path) -> Code:
    """A commit with no files."""

    def git(*args: str, stdin: bytes = b"") -> bytes:
        identity = ("-c", "user.name=Cujo", "-c", "user.email=cujo@example.invalid")
        return subprocess.check_output(
            ["git", *identity, *args], cwd=folder, input=stdin, env={"PATH": os.environ["PATH"]}
        )

    try:
        git("init", "--quiet", "--bare")
    except FileNotFoundError as error:
        raise SandboxError("git is not installed; install it") from error
    commit = git("commit-tree", "-m", "Empty", git("mktree").decode().strip())
    pack = folder / "empty.pack"
    pack.write_bytes(git("pack-objects", "--revs", "--stdout", "--quiet", stdin=commit))
    return Code(pack, commit.decode().strip())


def check_kernel(description: str) -> Iterator[Check]:
    """Name a kernel that is known to lack what sensors need. `description` starts with its release."""
    if re.search(r"gVisor|runsc|^4\.4\.0\s*$", description, re.MULTILINE):
        yield Check(
            "broken",
            "kernel",
            "gVisor has no seccomp listeners, so the kernel and audit sensors cannot work; "
            "use the `runc` runtime, or a virtual machine",
        )
    elif "-Microsoft" in description:
        yield Check("broken", "kernel", "WSL 1 has no Linux kernel; run `wsl --set-version DISTRIBUTION 2`")
    elif "microsoft-standard" in description:
        yield Check(
            "ok",
            "kernel",
            "WSL2. With `networkingMode=mirrored` in `.wslconfig`, it takes the one seccomp listener that a process "
            "may have, and the kernel and audit sensors cannot arm; use `networkingMode=nat`",
        )


def _check_caps(has_cgroups: bool, options: Options) -> Check:
    caps = f"{options.memory_mb:,} MB, {options.processes:,} processes, {options.cpus:g} cores"
    if has_cgroups:
        return Check("ok", "caps", f"{caps}, by a cgroup")
    return Check(
        "ok",
        "caps",
        f"{caps}, by an rlimit, a watch on memory and a choice of cores; CUJO_BOX_CGROUP makes them exact",
    )


def _check_tool_store(sandbox: Sandbox) -> Check:
    try:
        versions = sandbox.tools.obtainable("python")
    except ToolError as error:
        return Check("limited", "tool store", str(error))
    if not versions:
        return Check("limited", "tool store", "the channel has no Python; check CUJO_BOX_CONDA_CHANNEL")
    return Check("ok", "tool store", f"can download other toolchains and servers, such as Python {versions[0]}")


def _check_sensor(health: Health) -> Check:
    if health.armed:
        return Check("ok", f"{health.sensor} sensor", "armed")
    return Check(
        "broken", f"{health.sensor} sensor", f"not armed ({health.reason}); try the other sandbox, or a newer kernel"
    )


def _check_tool(turn: Turn, tool: str, kind: Kind) -> Check:
    report = turn.run(Step(tool, f"{tool} --version", STEP_SECONDS))
    if report.ok and (version := re.search(r"\d+(\.\d+)+", report.output)):
        return Check("ok", tool, version[0])
    fix = "run `cujo image build`" if kind == "docker" else "install it on this host"
    if BOX_PROGRAMS[tool]:
        return Check("ok", tool, "missing, so it will be downloaded for a project that needs it")
    return Check("limited", tool, f"missing, so a project that needs it cannot be scanned; {fix}")


def _check_registry(turn: Turn, registry: RegistryKind, address: str | None) -> Check:
    cause = "none is known"
    if address:
        script = f"import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout={REGISTRY_SECONDS})"
        command = shlex.join(["python3", "-c", script, address + registry.usual_page])
        report = turn.run(Step(registry.title, command, STEP_SECONDS))
        if report.ok:
            return Check("ok", registry.title, address.rstrip("/"))
        reasons = [f"{row.host}: {row.reason}" for row in report.gateway if row.reason]
        cause = [*report.faults, *reasons, report.output.strip().rpartition("\n")[2]][0]
    fix = f"check the network, or set CUJO_BOX_{registry.setting.name.upper()} to one that works, with its login"
    return Check("limited", registry.title, f"unusable ({cause}); {fix}")
