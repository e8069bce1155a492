"""A Maven project that depends on one artifact."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

from cujo_service.scan.ecosystems.java.builds import POM
from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject


def pom_with(versions: Mapping[str, str]) -> str:
    """Return a POM that depends on these artifacts, each on a line of its own."""
    lines = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId>".format(*name.split(":"))
        + f"<version>{escape(version)}</version></dependency>\n"
        for name, version in versions.items()
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion>\n"
        "<groupId>invalid.cujo</groupId><artifactId>try</artifactId><version>0</version><packaging>pom</packaging>\n"
        f"<dependencies>\n{lines}</dependencies></project>\n"
    )


def _requiring(name: str, version: str | None) -> Files:
    return {POM: pom_with({name: version or "RELEASE"})}


ONE_PACKAGE = OnePackageProject(
    example="com.google.code.gson:gson@2.13.2",
    name_pattern=r"\w[\w.-]*:\w[\w.-]*",
    empty={POM: pom_with({})},
    requiring=_requiring,
    as_of=lambda _moment: {},  # a POM names exact versions, so what a release needs does not move
)
