"""The smallest project of each ecosystem, for the contract that all of them keep."""

from typing import NamedTuple

from cujo_sandbox.tools.catalogue import GEM_HOME
from cujo_sensors.layout import CHECKOUT, SCRATCH
from cujo_service.scan.ecosystems.go.install import MODULES
from cujo_service.scan.ecosystems.java.install import REPOSITORY
from cujo_service.scan.ecosystems.java.one_package import pom_with
from cujo_service.scan.ecosystems.rust.install import CARGO_HOME


class Sample(NamedTuple):
    files: dict  # a project with a test, which depends on version 1 of `package`
    manifest: str  # the file that says so; in it, VERSION stands for that 1
    package: str
    source: str  # one of the project's source files
    installed: str  # a file of the package, in a box

    def at(self, folder, version="1"):
        prefix = f"{folder}/" if folder else ""
        return {prefix + path: text.replace("VERSION", version) for path, text in self.files.items()}


SAMPLES = {
    "pypi": Sample(
        {
            "pyproject.toml": "[project]\nname = 'a'\ndependencies = ['pad==VERSION']\n",
            "test_a.py": "import unittest\n",
        },
        "pyproject.toml",
        "pad",
        "test_a.py",
        f"{SCRATCH}/venv/lib/python3.12/site-packages/pad/__init__.py",
    ),
    "npm": Sample(
        {"package.json": '{"scripts": {"test": "node a.js"}, "dependencies": {"pad": "VERSION.0.0"}}', "a.js": ""},
        "package.json",
        "pad",
        "a.js",
        f"{CHECKOUT}/node_modules/pad/index.js",
    ),
    "go": Sample(
        {
            "go.mod": "module a.invalid/a\ngo 1.22\nrequire b.invalid/pad v0.VERSION.0\n",
            "a_test.go": "package a\nfunc TestA(t *testing.T) {}\n",
        },
        "go.mod",
        "b.invalid/pad",
        "a_test.go",
        f"{MODULES}/b.invalid/pad@v0.1.0/pad.go",
    ),
    "crates": Sample(
        {
            "Cargo.toml": "[package]\nname = 'a'\n[dependencies]\npad = 'VERSION'\n",
            "src/lib.rs": "#[test]\nfn a() {}\n",
        },
        "Cargo.toml",
        "pad",
        "src/lib.rs",
        f"{CARGO_HOME}/registry/src/index/pad-1.0.0/src/lib.rs",
    ),
    "maven": Sample(
        {"pom.xml": pom_with({"invalid.b:pad": "VERSION"}), "src/test/java/ATest.java": "class ATest {}\n"},
        "pom.xml",
        "invalid.b:pad",
        "src/test/java/ATest.java",
        f"{REPOSITORY}/invalid/b/pad/1/pad-1.jar",
    ),
    "gem": Sample(
        {"Gemfile": "gem 'pad', 'VERSION'\n", "test/a_test.rb": ""},
        "Gemfile",
        "pad",
        "test/a_test.rb",
        f"{GEM_HOME}/gems/pad-1.0.0-x86_64-linux/lib/pad.rb",
    ),
    "toy": Sample(
        {"toy.list": "pad VERSION\n", "a.test.toy": ""}, "toy.list", "pad", "a.test.toy", f"{SCRATCH}/toy/pad/main.toy"
    ),
}
