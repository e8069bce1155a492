"""Workflows, their actions, and pre-commit's hooks."""

from cujo_service.scan.ecosystems.actions import inspection
from cujo_service.scan.ecosystems.actions.revisions import NAME_PATTERN, package_at
from cujo_service.scan.ecosystems.automation import Automation
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject
from cujo_service.scan.model.traits import Traits

_WORKFLOW = ".github/workflows/try.yml"


def _using(name: str, version: str | None) -> Files:
    """Return a workflow that uses one action or reusable workflow. With no version, that is its default branch."""
    uses = f"uses: {name}@{version or 'HEAD'}"
    job = uses if "/.github/workflows/" in name else f"runs-on: ubuntu-latest\n    steps:\n      - {uses}"
    return {_WORKFLOW: f"on: push\njobs:\n  try:\n    {job}\n"}


ACTIONS = Ecosystem(
    name="actions",
    title="GitHub Actions",
    traits=Traits(package_at=package_at),
    automation=Automation(inspection.reads, inspection.is_touched, inspection.inspect),
    one_package=OnePackageProject(
        example="actions/checkout@v4",
        name_pattern=NAME_PATTERN,
        empty={_WORKFLOW: "on: push\njobs: {}\n"},
        requiring=_using,
    ),
)
