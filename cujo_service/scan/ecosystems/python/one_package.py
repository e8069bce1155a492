"""A Python project that requires one package."""

from cujo_service.scan.ecosystems.one_package import Files, OnePackageProject


def _requiring(name: str, version: str | None) -> Files:
    return {"requirements.txt": f"{name}=={version}\n" if version else f"{name}\n"}


ONE_PACKAGE = OnePackageProject(
    example="requests==2.32.3",
    name_pattern=r"[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?",
    empty={"requirements.txt": ""},
    requiring=_requiring,
    as_of=lambda moment: {"UV_EXCLUDE_NEWER": f"{moment:%FT%TZ}"},
)
