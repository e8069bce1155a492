"""Cargo workspaces and their crates."""

from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects
from cujo_service.scan.ecosystems.rust import discovery
from cujo_service.scan.model.traits import Traits

RUST = Ecosystem(
    name="crates",
    title="Rust",
    sources=(".rs",),
    manifests=r"(^|/)(Cargo\.(toml|lock)|\.cargo/config(\.toml)?|rust-toolchain(\.toml)?)$",
    loader_variables=("RUSTC", "RUSTFLAGS", "RUSTDOC", "CARGO_"),
    traits=Traits(package_at=discovery.package_at, installers=("cargo",), noted_hosts=("static.rust-lang.org",)),
    projects=Projects(discovery.find_project, discovery.needed_tools, discovery.role, discovery.dependents),
    dependencies=Dependencies(discovery.dependency_folders, discovery.resolve),
)
