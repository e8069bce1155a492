import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.rust.descriptor import RUST
from cujo_service.scan.ecosystems.rust.install import CARGO_HOME, TARGET
from cujo_service.scan.ecosystems.rust.locks import Lock
from cujo_service.scan.ecosystems.rust.manifests import Workspace, root_of
from tests.scan.shapes import as_on_windows, as_toml, few, fields

ROOT = """\
[workspace]
members = ["crates/*"]
exclude = ["crates/apart"]
package.rust-version = "1.70"

[patch.crates-io]
num = { path = "forks/num" }
"""
CART = """\
[package]
name = "cart"
edition = "2024"
[features]
fast = []
[dependencies]
# pad = "0"
padding = { package = "pad", version = "1" }
kit.path = "../../kit"
[target.'cfg(unix)'.dev-dependencies.num]
version = "2"
"""
FILES = {
    "Cargo.toml": ROOT,
    "crates/cart/Cargo.toml": CART,
    "crates/apart/Cargo.toml": '[dependencies]\nkit = { path = "../../kit" }\n',
    "kit/Cargo.toml": 'package.name = "kit"\n',
    "forks/num/Cargo.toml": 'package.name = "num"\n',
}
LOCK = [
    {"name": "cart", "version": "0.1.0", "dependencies": ["kit", "num", "pad 1.0.0 (registry+index)"]},
    {"name": "kit", "version": "0.1.0"},
    {"name": "num", "version": "2.0.0"},
    {"name": "pad", "version": "0.9.0", "source": "registry+index", "dependencies": ["pad 1.0.0"]},
    {"name": "pad", "version": "1.0.0", "source": "registry+index", "checksum": "a", "dependencies": ["pad 0.9.0"]},
]


def packages(tree):
    return Lock(Workspace(tree, ""), as_toml({"package": LOCK})).packages()


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_each_crate_has_the_line_that_brings_it_in(tree_with, save):
    found = packages(tree_with({path: save(text) for path, text in FILES.items()}))
    assert [(each.name, each.version, each.via, each.path, each.line) for each in found] == [
        ("num", "2.0.0", (), "Cargo.toml", 7),
        ("pad", "1.0.0", (), "crates/cart/Cargo.toml", 8),
        ("pad", "0.9.0", ("pad",), "crates/cart/Cargo.toml", 8),
    ]


@pytest.mark.parametrize(
    ("path", "changed"), [("forks/num/a.rs", ["num"]), ("ours/pad-0.9.0/build.rs", ["pad"]), ("kit/a.rs", [])]
)
def test_a_copied_crate_changes_with_its_files(change_of, path, changed):
    base, head, _ = change_of(FILES | {".cargo/config.toml": 'source.ours.directory = "ours"\n'}, {path: ""})
    assert [each.name for each in set(packages(head)) - set(packages(base))] == changed
    assert ("" in RUST.dependencies.folders(base, head, [path])) == bool(changed)


def test_cargo_runs_in_the_workspace_that_includes_a_crate(tree_with):
    tree = tree_with(FILES)
    assert [root_of(tree, folder) for folder in ("crates/cart", "kit", "crates/apart")] == ["", "", "crates/apart"]
    assert RUST.projects.dependents(tree, ["kit/a.rs"]) == ["", "crates/apart"]


@pytest.mark.parametrize(
    ("manifest", "is_project"),
    [
        ('lib.crate-type = ["cdylib"]\n', True),
        ('lib.crate-type = ["cdylib"]\ndependencies.pyo3 = "1"\n', False),
        ("package.metadata.cargo-fuzz = true\n", False),
        ("[package", True),
    ],
)
def test_extensions_and_fuzzers_are_no_projects(tree_with, manifest, is_project):
    assert bool(RUST.projects.find(tree_with({"Cargo.toml": manifest}), "")) == is_project


@pytest.mark.parametrize(
    ("files", "pinned"),
    [
        ({}, []),
        ({"rust-toolchain": as_on_windows("1.86.0\n")}, ["1.86.0"]),
        ({"rust-toolchain.toml": as_on_windows('# Ours.\n[toolchain]\nchannel = "nightly"\n')}, ["nightly"]),
        ({"rust-toolchain.toml": '[toolchain]\ncomponents = ["clippy"]\n'}, []),
    ],
    ids=range(4),
)
def test_the_toolchain_has_floors_and_may_be_pinned(tree_with, files, pinned):
    tree = tree_with(FILES | files)
    assert [each.versions for each in RUST.projects.needs(tree, "")] == ["", ">=1.70", ">=1.85", *pinned]
    assert ("RUSTC_BOOTSTRAP" in RUST.projects.find(tree, "").shell().env) == (pinned == ["nightly"])


@pytest.mark.parametrize(
    ("script", "role"),
    [
        ("cargo +stable --locked test", Role.TEST),
        ("cargo test --no-run", Role.CHECK),
        ("cargo test --target=wasm32-wasip1", Role.CHECK),
        ("cargo test --target x86_64-unknown-linux-gnu", Role.TEST),
        ("cargo +nightly test --all-features", Role.CHECK),
        ("RUSTFLAGS='--cfg unstable' cargo test", Role.TEST),
        ("RUSTFLAGS=-Zsanitizer=thread cargo test", Role.CHECK),
        ("cargo clippy --tests", Role.CHECK),
        ("rustup update", Role.INSTALL),
        ("cargo run --bin test", None),
    ],
)
def test_what_a_command_is_for(script, role):
    assert RUST.projects.role(None, commands(script)[0]) == role


@pytest.mark.parametrize(
    ("path", "crate"),
    [
        (f"{CARGO_HOME}/registry/src/index-0123/md-5-0.10.6-rc.1/build.rs", "md-5"),
        (f"{TARGET}/debug/build/md-5-0123456789abcdef/build-script-build", "md-5"),
        (f"{TARGET}/debug/deps/cart-0123456789abcdef", None),
    ],
)
def test_a_file_belongs_to_its_crate(path, crate):
    assert RUST.traits.package_at(path) == crate


@few
@given(
    fields("package", "workspace", "members", "dependencies", "target", "patch", "path", "name", "source", "..", "/")
)
def test_files_of_any_shape_can_be_read(tree_with, table):
    tree = tree_with(dict.fromkeys(("Cargo.toml", ".cargo/config", "rust-toolchain"), as_toml(table)))
    assert RUST.projects.needs(tree, "")
    assert RUST.dependencies.folders(tree, tree, ["Cargo.toml"]) == [""]
    Lock(Workspace(tree, ""), as_toml({"package": [table]})).packages()
