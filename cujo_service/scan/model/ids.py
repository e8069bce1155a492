"""Names for a project and for a package. Each holds its ecosystem, since two ecosystems may use one folder or name."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import PlainSerializer, PlainValidator


@dataclass(frozen=True, order=True)
class ProjectId:
    """Something to install and test: one ecosystem's project in one folder."""

    ecosystem: str
    folder: str = ""  # relative to the repository; empty for its root

    def __str__(self) -> str:
        return f"{self.ecosystem}:{self.folder}"

    @property
    def prefix(self) -> str:
        """What comes before a path inside the project, to make it a path in the repository."""
        return f"{self.folder}/" if self.folder else ""

    @property
    def where(self) -> str:
        """The words " in FOLDER" for a sentence, or nothing for the root."""
        return f" in {self.folder}" if self.folder else ""


# The commands that `.cujo.yml` declares, which run as one project.
DECLARED = ProjectId("declared")


def _read_project_id(stored: object) -> ProjectId:
    if isinstance(stored, ProjectId):
        return stored
    if not isinstance(stored, str) or ":" not in stored:
        raise ValueError("expected ECOSYSTEM:FOLDER")
    return ProjectId(*stored.split(":", 1))


# It is a key in JSON, and so is stored as text.
StoredProjectId = Annotated[ProjectId, PlainValidator(_read_project_id), PlainSerializer(str, return_type=str)]


class PackageId(NamedTuple):
    ecosystem: str
    name: str
