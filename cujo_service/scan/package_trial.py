"""Makes the repository that `cujo try` scans: a project, and a commit that adds or updates one package in it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.repository.made_up_commit import commit_files, empty_repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from cujo_service.text import one_line

MAX_SPEC = 300  # characters
_NAME_AND_VERSION = re.compile(r"(.+?)(?:(?:@|==)(.*))?", re.DOTALL)
_VERSION = re.compile(r"[A-Za-z0-9][\w.+!-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class PackageSpec:
    """What a person asked to try."""

    ecosystem: str
    project: OnePackageProject
    name: str
    version: str | None  # None for the newest
    previous: str | None = None  # the version that an update starts from

    @classmethod
    def parse(cls, text: str, previous: str | None = None) -> "PackageSpec":
        known = {ecosystem.name: ecosystem.one_package for ecosystem in ECOSYSTEMS if ecosystem.one_package}
        prefix, _, package = text.strip().partition(":")
        if not (project := known.get(prefix.lower())):
            examples = ", ".join(f"{name}:{project.example}" for name, project in known.items())
            raise CujoError(f"{one_line(text, 80)!r} starts with no ecosystem that Cujo can try. It knows: {examples}")
        parts = _NAME_AND_VERSION.fullmatch(package) if len(text) <= MAX_SPEC else None
        if not parts or not re.fullmatch(project.name_pattern, parts[1], re.ASCII):
            example = f"{prefix}:{project.example}"
            raise CujoError(f"{one_line(package, 80)!r} is not a name with at most one version, as in {example}.")
        for version in (parts[2], previous):
            if version is not None and not _VERSION.fullmatch(version):
                raise CujoError(f"{one_line(version, 80)!r} is not one version. Name one exactly, and not a range.")
        if previous and previous == parts[2]:
            raise CujoError(f"An update from {previous} to {previous} changes nothing. Name two versions.")
        return cls(prefix.lower(), project, parts[1], parts[2], previous)

    def __str__(self) -> str:
        version = f"@{self.version}" if self.version else ""
        return f"{self.ecosystem}:{self.name}{version}" + (f" from {self.previous}" if self.previous else "")


def trial_request(settings: Settings, spec: PackageSpec, folder: Path, run_id: str) -> ScanRequest:
    """Fills `folder` with the repository, and gives the request to scan it."""
    repository = empty_repository(folder)
    empty = commit_files(folder, spec.project.empty)
    request = ScanRequest(repository, run_id, empty, empty, empty)

    def files_for(version: str | None) -> Files:
        files = {**spec.project.empty, **spec.project.requiring(spec.name, version)}
        if not spec.project.locking:
            return files
        draft = replace(request, head=commit_files(folder, files))
        with (
            Scanner.open(settings) as scanner,
            scanner.boxes(draft, lambda _progress: None) as boxes,
            boxes.open("resolving", "head") as runner,
        ):
            if obstacle := runner.enter(ProjectId(spec.ecosystem, "")).obstacle:
                raise CujoError(str(obstacle))
            return {**files, **spec.project.locking(runner, spec.name, version)}

    base = commit_files(folder, files_for(spec.previous)) if spec.previous else empty
    return replace(request, base=base, head=commit_files(folder, files_for(spec.version), base), tried=str(spec))
