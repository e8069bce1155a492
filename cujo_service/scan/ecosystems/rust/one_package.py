"""A crate that depends on one other."""

from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject
from cujo_service.scan.ecosystems.rust.manifests import MANIFEST

_HEADER = '[package]\nname = "cujo-try"\nversion = "0.0.0"\nedition = "2021"\n\n[dependencies]\n'


def _requiring(name: str, version: str | None) -> Files:
    # Without the `=`, Cargo would take any later version that is compatible.
    requirement = f"={version}" if version else "*"
    return {MANIFEST: f'{_HEADER}{name} = "{requirement}"\n'}


ONE_PACKAGE = OnePackageProject(
    example="itoa@1.0.11",
    name_pattern=r"[A-Za-z][\w-]*",
    empty={MANIFEST: _HEADER, "src/lib.rs": ""},
    requiring=_requiring,
    as_of=lambda moment: {"CI_PUBLISHED_BEFORE": f"{moment:%FT%TZ}"},  # examine.py hands it to Cargo
)
