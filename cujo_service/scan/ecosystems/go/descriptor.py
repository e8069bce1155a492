"""Go modules."""

from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects
from cujo_service.scan.ecosystems.go import credentials, discovery
from cujo_service.scan.ecosystems.go.install import MODULES
from cujo_service.scan.ecosystems.go.job_support import JOB_SUPPORT
from cujo_service.scan.ecosystems.go.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.go.waking import LANGUAGE
from cujo_service.scan.model.traits import Traits

GO = Ecosystem(
    name="go",
    title="Go",
    sources=(".go",),
    manifests=r"(^|/)(go\.(mod|sum|work|work\.sum)|vendor/modules\.txt)$",
    registry_variables=r"GO(PROXY|SUMDB)",
    install_commands=("go install", "go get"),
    run_commands=("go run",),
    loader_variables=("GOFLAGS", "GOENV", "GOWORK", "GOCACHEPROG", "GOAUTH", "CGO_"),
    traits=Traits(
        package_at=discovery.package_at,
        package_folder=f"{MODULES}/(?!cache/)[^@]+@[^/]+",
        credential_readers=credentials.READERS,
        links_libraries=True,
        installers=("go",),
    ),
    jobs=JOB_SUPPORT,
    projects=Projects(discovery.find_project, discovery.needed_tools, discovery.role, discovery.dependents),
    dependencies=Dependencies(discovery.dependency_folders, discovery.resolve, discovery.reads),
    coverage=LANGUAGE,
    waking=LANGUAGE,
    one_package=ONE_PACKAGE,
)
