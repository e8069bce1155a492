"""A Ruby project that depends on one gem."""

import json
from datetime import UTC, datetime

from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject
from cujo_service.scan.ecosystems.ruby.bundle import GEM_NAME
from cujo_service.scan.ecosystems.ruby.project import DEFAULT_SOURCE


def _requiring(name: str, version: str | None) -> Files:
    arguments = ", ".join(json.dumps(text).replace("#", r"\#") for text in (name, version) if text)
    return {"Gemfile": f"{DEFAULT_SOURCE}gem {arguments}\n"}


def _as_of(moment: datetime) -> dict[str, str]:
    """boxed/resolve.rb refuses to go on if Bundler is too old to know the setting."""
    return {"BUNDLE_COOLDOWN": str((datetime.now(UTC) - moment).days), "CI_NEEDS_COOLDOWN": "1"}


ONE_PACKAGE = OnePackageProject(
    example="rake@13.2.1",
    name_pattern=GEM_NAME,
    empty={"Gemfile": DEFAULT_SOURCE},
    requiring=_requiring,
    as_of=_as_of,
)
