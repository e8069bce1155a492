"""Cargo workspaces and their crates."""

from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects, RegistrySetting
from cujo_service.scan.ecosystems.rust import credentials, discovery
from cujo_service.scan.ecosystems.rust.install import CARGO_HOME
from cujo_service.scan.ecosystems.rust.job_support import JOB_SUPPORT
from cujo_service.scan.ecosystems.rust.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.rust.waking import LANGUAGE
from cujo_service.scan.model.traits import Traits

RUST = Ecosystem(
    name="crates",
    title="Rust",
    sources=(".rs",),
    manifests=r"(^|/)(Cargo\.(toml|lock)|\.cargo/config(\.toml)?|rust-toolchain(\.toml)?)$",
    registry_settings=(
        RegistrySetting(r"(^|/)\.cargo/config(\.toml)?$", r"registr|\[source\."),
        RegistrySetting(r"(^|/)Cargo\.lock$", r'"(registry|sparse)\+', is_lock=True),
    ),
    registry_variables=r"CARGO_REGISTRIES_\w+_INDEX",
    install_commands=("cargo install", "cargo binstall"),
    loader_variables=("RUSTC", "RUSTFLAGS", "RUSTDOC", "CARGO_"),
    traits=Traits(
        package_at=discovery.package_at,
        package_folder=f"{CARGO_HOME}/registry/src/[^/]+/[^/]+",
        credentials=(credentials.TOKEN,),
        credential_readers=credentials.READERS,
        links_libraries=True,
        installers=("cargo",),
        noted_hosts=("static.rust-lang.org",),
    ),
    jobs=JOB_SUPPORT,
    projects=Projects(discovery.find_project, discovery.needed_tools, discovery.role, discovery.dependents),
    dependencies=Dependencies(discovery.dependency_folders, discovery.resolve, discovery.reads),
    coverage=LANGUAGE,
    waking=LANGUAGE,
    one_package=ONE_PACKAGE,
)
