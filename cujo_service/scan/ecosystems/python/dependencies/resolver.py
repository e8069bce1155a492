"""Has uv resolve groups of requirements in a box, so that one bad line never hides the others."""

import posixpath
import re
from dataclasses import dataclass, replace

from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.manifests.declared import Group
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.model.result import Phase

MAX_ATTEMPTS = 1_000  # resolutions for one folder, searches for a bad line included
RESOLVE_SECONDS = 120  # for one; a setup.py that never ends must not use up the step
_COMPILE = (
    f"timeout {RESOLVE_SECONDS} uv pip compile --quiet --no-header --annotation-style line --emit-index-annotation"
    " --generate-hashes"
)
_PARALLEL = 4


@dataclass(frozen=True)
class Attempt:
    group: Group
    pins: str = ""  # uv's output
    error: str = ""


class Resolver:
    def __init__(self, runner: Runner, manifests: Manifests, home: str) -> None:
        self._runner, self._manifests, self._home = runner, manifests, home
        self._attempts = 0
        self._locked = uv.locked_versions(manifests)

    def resolve(self, groups: list[Group]) -> list[Attempt]:
        """Every requirement ends up in one attempt: that of its whole group if possible, else of as much as can be."""
        done = []
        for attempt in self._try(groups):
            done += self._salvage(attempt) if attempt.error else [attempt]
        return done

    def _salvage(self, whole: Attempt) -> list[Attempt]:
        """Halve until the bad lines stand alone. Then rejoin the rest, whose pins bind each other."""
        good: list[Attempt] = []
        bad: list[Attempt] = []
        attempts = [whole]
        while attempts:
            halves = []
            for attempt in attempts:
                lines = attempt.group.requirements
                if not attempt.error:
                    good.append(attempt)
                elif len(lines) == 1 or self._is_hopeless(attempt):
                    bad.append(attempt)
                else:
                    middle = len(lines) // 2
                    halves += [replace(whole.group, requirements=part) for part in (lines[:middle], lines[middle:])]
            attempts = self._try(halves)
        if bad and len(good) > 1:
            rest = [each for attempt in good for each in attempt.group.requirements]
            [joined] = self._try([replace(whole.group, requirements=rest)])
            good = good if joined.error else [joined]
        return good + bad

    def _is_hopeless(self, attempt: Attempt) -> bool:
        """An index that cannot be reached fails every line alike."""
        indexes = re.findall(
            r"^--(?:extra-index-url|find-links) \w+://([^/\n]+)", "\n".join(attempt.group.options), re.MULTILINE
        )
        unreachable = "Failed to" in attempt.error and any(host.rpartition("@")[2] in attempt.error for host in indexes)
        return unreachable or self._attempts >= MAX_ATTEMPTS

    def _try(self, groups: list[Group]) -> list[Attempt]:
        room = max(0, MAX_ATTEMPTS - self._attempts)
        groups, beyond = groups[:room], groups[room:]
        refused = [
            Attempt(each, error=f"it takes more than {MAX_ATTEMPTS:,} resolutions, which is Cujo's limit")
            for each in beyond
        ]
        if not groups:
            return refused
        stems = [f"{self._home}/resolved/{self._attempts + number}" for number in range(len(groups))]
        self._attempts += len(groups)
        files: dict[str, str] = {}
        for stem, group in zip(stems, groups, strict=True):
            inputs, arguments = uv.inputs(self._manifests, group, stem)
            files |= inputs | {f"{stem}.txt": self._locked, f"{stem}.sh": self._script(group, stem, arguments)}
        report = self._runner.run(
            Phase.INSTALL,
            "resolve dependencies",
            f"printf '%s.sh\\n' {' '.join(stems)} | xargs -n 1 -P {_PARALLEL} bash",
            cwd=self._manifests.folder,
            env=uv.UV_ENV | {"VIRTUAL_ENV": f"{self._home}/venv"},
            files=files,
            collect=(f"{self._home}/resolved/*.pins", f"{self._home}/resolved/*.log"),
        )
        if report.exit_code is None:
            self._attempts = MAX_ATTEMPTS  # halving would only wait as long again
        return [_attempt(group, stem, report.collected) for stem, group in zip(stems, groups, strict=True)] + refused

    def _script(self, group: Group, stem: str, arguments: str) -> str:
        command = f"{_COMPILE} {stem}.in -o {stem}.txt{arguments}"
        first = group.requirements[0]
        if first.local == self._manifests.folder:
            # Only its manifest can be asked for all extras, and they may contradict each other.
            manifest = posixpath.basename(first.path)
            command = f"{{ {command} --all-extras {manifest} || {command}; }}"
        return f"{command} > {stem}.log 2>&1 && mv {stem}.txt {stem}.pins\nexit 0\n"


def _attempt(group: Group, stem: str, collected: dict[str, str]) -> Attempt:
    if (pins := collected.get(f"{stem}.pins")) is not None:
        return Attempt(group, pins)
    return Attempt(group, error=uv.explain(collected.get(f"{stem}.log", "")) or "resolving it did not finish")
