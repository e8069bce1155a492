"""The dependency turn, in real boxes. Each sample only prints, so a step's output shows what ran in it."""

import hashlib

import pytest

from cujo_service.scan.ecosystems import batches
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.model.result import Phase
from tests.repos import PY_GUARD
from tests.scan.ecosystems.node.support import box_with
from tests.scan.ecosystems.python.support import OLDEST_PYTHON, sdist, wheel


def examine(sandbox, path, files, only=None):
    """What was examined by name, and the steps."""
    with box_with(sandbox, path, files) as (runner, tree):
        resolution = PYTHON.dependencies.resolve(runner, tree, "")
        packages = [each for each in resolution.packages if only is None or each.name in only]
        return {each.package.name: each for each in resolution.examine(packages)}, runner.steps


def imports(steps):
    return {step.packages[0]: step.report.output for step in steps if step.phase is Phase.IMPORT}


def says(word):
    return f"print({word!r}, flush=True)\n"


@pytest.fixture(scope="module")
def detonated(bubblewrap, tmp_path_factory):
    names = [
        "parent",
        "hooked",
        "quitter",
        "spaced",
        "plugin",
        "careless",
        "custom",
        "built",
        "./vendor/by_path-1.0.tar.gz",
        "orphan",
    ]
    files = {
        "requirements.txt": "\n".join(
            [
                "--no-index --find-links vendor",
                *names,
                "nowhere @ git+https://git.invalid/x",
                "no good",
                "windows; os_name == 'nt'",
            ]
        ),
        **OLDEST_PYTHON,
        **wheel("parent", {"real_name/__init__.py": says("parent"), "tests/__init__.py": says("tests")}, ["child"]),
        **wheel("child", {"child.py": says("child"), "setup.py": says("setup")}),
        **wheel("hooked", {"start.pth": f"import os; {says('hook')}"}),
        **wheel("quitter", {"quitter.py": "import os; os._exit(1)"}),
        **wheel("spaced", {"company/product/__init__.py": says("spaced")}),
        **wheel("plugin", {"real_name/plugin.py": says("plugin")}, ["parent"]),
        **wheel("careless", {"careless.py": "import child\n" + says("careless")}),
        **wheel("custom", {"sitecustomize.py": says("custom")}),
        **wheel("orphan", {"orphan.py": says("orphan")}, ["child==9"]),
        **sdist("built"),
        **sdist("by-path", while_building="raise SystemExit('gave up')"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "FEW", len(files))
        return examine(bubblewrap, tmp_path_factory.mktemp("detonated"), files)


def test_each_package_is_started_and_imported_in_its_own_step(detonated):
    _, steps = detonated
    assert imports(steps) == {
        "child": "child\n",
        "parent": "parent\n",
        "hooked": "hook\n",
        "quitter": "",
        "spaced": "spaced\n",
        "plugin": "parent\nplugin\n",
        "careless": "child\ncareless\n",
        "custom": "custom\n",
        "built": "built\n",
        "orphan": "orphan\n",
    }
    order = list(imports(steps))
    assert order.index("child") < order.index("parent") < order.index("plugin")
    assert sorted(step.packages for step in steps if step.name.startswith("build")) == [("built",), ("by-path",)]


def test_a_package_has_its_parents_line_and_names(detonated):
    examined, _ = detonated
    child = examined["child"].package
    assert (child.version, child.via, child.path, child.line) == ("1.0", ("parent",), "requirements.txt", 2)
    assert "real_name" in examined["parent"].modules
    assert examined["hooked"].modules == ("start.pth",)


def test_bad_lines_are_listed_with_their_reasons(detonated):
    examined, _ = detonated
    reasons = {name: each.reason for name, each in examined.items() if each.reason}
    assert reasons.keys() == {"nowhere", "no good", "windows", "by-path", "orphan"}
    assert "git.invalid" in reasons["nowhere"]
    assert "requirements.txt:13" in reasons["no good"]
    assert "gave up" in reasons["by-path"]
    assert "child==9" in reasons["orphan"]
    assert [name for name, each in examined.items() if each.other_platform] == ["windows"]


def test_every_manifest_counts_and_they_may_disagree(bubblewrap, tmp_path):
    files = {
        "pyproject.toml": (
            "[build-system]\nrequires = ['builder']\n"
            "[project]\nname = 'app'\ndependencies = ['shared']\n"
            "[project.optional-dependencies]\nold = ['shared==1.0']\n"
            "[dependency-groups]\nlint = ['linter', 'local']\n"
            "[tool.uv]\nno-index = true\nfind-links = ['vendor']\nsources.local.path = 'libs/local'\n"
        ),
        "libs/local/pyproject.toml": "[project]\nname = 'local'\nversion = '1'\n",
        "docs/requirements.txt": "writer\n",
        "tox.ini": "[testenv:style]\ndeps = styler\n",
        **wheel("shared", version="2.0"),
    }
    for name in ("builder", "shared", "linter", "writer", "styler"):
        files |= wheel(name)
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        packages = PYTHON.dependencies.resolve(runner, tree, "").packages
    assert {(each.name, each.version, f"{each.path}:{each.line}") for each in packages} == {
        ("builder", "1.0", "pyproject.toml:2"),
        ("shared", "2.0", "pyproject.toml:5"),
        ("shared", "1.0", "pyproject.toml:7"),
        ("linter", "1.0", "pyproject.toml:9"),
        ("local", None, "pyproject.toml:9"),
        ("writer", "1.0", "docs/requirements.txt:1"),
        ("styler", "1.0", "tox.ini:2"),
    }


def test_an_override_cannot_hide_a_requirement(bubblewrap, tmp_path):
    pyproject = (
        "[project]\nname = 'app'\ndependencies = ['hidden']\n"
        "[tool.uv]\nno-index = true\noverride-dependencies = ['hidden; os_name == \"never\"']\n"
    )
    examined, _ = examine(bubblewrap, tmp_path, {"pyproject.toml": pyproject})
    assert "override" in examined["hidden"].reason


def test_what_setup_py_computes_is_resolved_by_building_it(bubblewrap, tmp_path):
    files = {
        "setup.py": (
            "import os, setuptools\n"
            "def needs(name): return [f'{name} @ file://{os.getcwd()}/vendor/{name}-1.0-py3-none-any.whl']\n"
            "setuptools.setup(name='app', version='1', py_modules=[],\n"
            "    install_requires=needs('first'), extras_require=dict(more=needs('second')))\n"
        ),
        **wheel("first"),
        **wheel("second"),
    }
    examined, _ = examine(bubblewrap, tmp_path, files)
    assert {name: (each.package.path, each.reason) for name, each in examined.items()} == {
        "first": ("setup.py", ""),
        "second": ("setup.py", ""),
    }


def test_only_a_changed_archive_or_hash_changes_a_package(bubblewrap, tmp_path):
    def packages(files):
        with box_with(bubblewrap, tmp_path, files) as (runner, tree):
            return {
                (each.name, each.version, each.source)
                for each in PYTHON.dependencies.resolve(runner, tree, "").packages
            }

    listing = "--no-index -f vendor\nsteady\nswapped\nhashed==1.0 --hash=sha256:{}\nmissing==1 ; os_name == 'nt'\n"
    before = packages(
        {"requirements.txt": listing.format("aa"), **wheel("steady"), **wheel("swapped"), **wheel("hashed")}
    )
    after = packages({"requirements.txt": "# moved\n" + listing.format("bb"), **wheel("swapped", {"swapped.py": "1"})})
    assert sorted(name for name, _, _ in after - before) == ["hashed", "swapped"]


def test_a_lock_file_is_examined_as_written(bubblewrap, tmp_path):
    def entry(name, digest="", needs=""):
        hashes = f"wheels = [{{ hash = 'sha256:{digest}' }}]\n" if digest else ""
        source = "source = { registry = 'vendor' }"
        return f"[[package]]\nname = '{name}'\nversion = '1.0'\n{source}\ndependencies = [{needs}]\n{hashes}"

    top = wheel("top", {"top.py": "import below\n" + says("top")})
    needs = "{ name = 'below' }, { name = 'windows', marker = \"sys_platform == 'win32'\" }"
    files = {
        "pyproject.toml": "[project]\nname = 'app'\n[tool.uv]\nno-index = true\n",
        "uv.lock": (
            "[[package]]\nname = 'app'\nsource = { virtual = '.' }\ndependencies = [{ name = 'top' }]\n"
            + entry("top", hashlib.sha256(*top.values()).hexdigest(), needs)
            + entry("below")
            + entry("windows")
            + entry("forged", "0" * 64)
        ),
        **top,
        **wheel("below"),
        **wheel("forged"),
    }
    examined, steps = examine(bubblewrap, tmp_path, files)
    assert imports(steps) == {"below": "", "top": "top\n"}
    assert (examined["below"].package.via, examined["below"].package.line) == (("top",), 12)
    assert examined["windows"].other_platform
    assert "Hash mismatch" in examined["forged"].reason
    assert "app" not in examined


def test_a_package_that_removes_another_does_not_make_it_pass(bubblewrap, tmp_path):
    removes = f"import shutil\n{PY_GUARD}\nshutil.rmtree(__file__.split('/remover/')[0] + '/victim')\n"
    files = {
        "requirements.txt": "--no-index -f vendor\nvictim\n",
        **wheel("victim", requires=["remover"]),
        **wheel("remover", {"remover.py": removes}),
    }
    examined, _ = examine(bubblewrap, tmp_path, files)
    assert examined["remover"].reason == ""
    assert "gone" in examined["victim"].reason
