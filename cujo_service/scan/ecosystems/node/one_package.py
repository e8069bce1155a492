"""A Node project that depends on one package."""

import json

from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject


def _manifest(dependencies: dict[str, str]) -> Files:
    fields = {"name": "cujo-try", "version": "0.0.0", "private": True, "dependencies": dependencies}
    return {"package.json": json.dumps(fields, indent=2) + "\n"}


ONE_PACKAGE = OnePackageProject(
    example="left-pad@1.3.0",
    name_pattern=r"(@\w[\w.-]*/)?\w[\w.-]*",
    empty=_manifest({}),
    requiring=lambda name, version: _manifest({name: version or "latest"}),
    as_of=lambda moment: {"npm_config_before": f"{moment:%FT%TZ}"},
)
