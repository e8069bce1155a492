"""Installing and testing, in real boxes."""

from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.model.result import Phase
from tests.repos import UNITTEST_PROJECT
from tests.scan.ecosystems.node.support import box_with
from tests.scan.ecosystems.python.support import OLDEST_PYTHON, backend_for, wheel

PYTEST_CASES = """\
import subprocess, sys, pytest

def test_first_fails():
    number = 1
    assert number == 2, "no match"

@pytest.mark.parametrize("value", [1, "a b"])
def test_each(value): pass

@pytest.mark.xfail
def test_known(): assert False

@pytest.fixture
def leaky():
    yield
    raise OSError("left open")

def test_teardown(leaky): pass

def test_parts(subtests):
    with subtests.test(): pytest.skip()
    with subtests.test(): assert False

def test_runs_pytest_itself(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
"""

UNITTEST_CASES = """\
import unittest

class Plain(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(1, 2)
    def test_parts(self):
        for number in (0, 1):
            with self.subTest(number): self.assertFalse(number)
    def test_one_part_skipped(self):
        with self.subTest(): self.skipTest("")
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.skip("later")
    def test_later(self): pass

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_query(self): pass
"""


def statuses(run):
    return {case.id: case.status for case in run.cases}


def installed(runner, tree, folder=""):
    project = PYTHON.projects.find(tree, folder)
    outcome = project.install(runner)
    assert outcome.ok, outcome.output
    return project


def declared(runner, project, command):
    shell = project.shell()
    report = runner.run(Phase.TEST, "declared", command, env=shell.env, files=shell.files, collect=shell.collect)
    return report, shell.results(report)


def test_pytest_results_survive_the_projects_options(bubblewrap, tmp_path):
    files = {
        "api/requirements.txt": "pytest>=9\npytest-xdist\n",
        "api/pytest.ini": "[pytest]\naddopts = -x -s -p no:cacheprovider\nfilterwarnings = error\n",
        "api/tests/test_cases.py": PYTEST_CASES,
        "api/tests/test_broken.py": "import missing_module\n",
        "api/tests/test_optional.py": "import pytest\npytest.importorskip('missing_module')\n",
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        project = installed(runner, tree, "api")
        run = project.test(runner)
        _, spread = declared(runner, project, "cd api && PYTHONPATH=. pytest -n 1")

    cases = "tests/test_cases.py::test_"
    assert statuses(run) == {
        f"{cases}first_fails": "failed",
        f"{cases}each[1]": "passed",
        f"{cases}each[a b]": "passed",
        f"{cases}known": "skipped",
        f"{cases}teardown": "failed",
        f"{cases}parts": "failed",
        f"{cases}runs_pytest_itself": "passed",
        "tests/test_optional.py": "skipped",
    }
    assert (run.complete, run.exit_ok) == (True, False)
    first = next(case for case in run.cases if case.id.endswith("first_fails"))
    assert (first.path, first.line) == ("api/tests/test_cases.py", 5)
    assert "no match" in first.message
    [error] = run.collection_errors
    assert error.id == "tests/test_broken.py"
    assert "missing_module" in error.message
    assert statuses(spread) == statuses(run)


def test_a_run_that_stops_early_is_incomplete(bubblewrap, tmp_path):
    files = {
        **OLDEST_PYTHON,
        "conftest.py": "import os\nif os.path.exists('exit'): os._exit(0)\n",
        "test_stop.py": (
            "import os, pytest\n"
            "def test_before(): pass\n"
            "def test_stops(): pytest.exit('', returncode=0) if os.path.exists('polite') else os._exit(0)\n"
        ),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        project = installed(runner, tree)
        died = project.test(runner)
        declared(runner, project, "touch polite")
        exited = project.test(runner)
        declared(runner, project, "touch exit")
        never_began = project.test(runner)
        declared(runner, project, "rm exit && : > test_stop.py")
        empty = project.test(runner)

    assert statuses(died) == {"test_stop.py::test_before": "passed", "test_stop.py::test_stops": "failed"}
    assert [(run.exit_ok, run.complete) for run in (died, exited, never_began)] == [(True, False)] * 3
    assert empty is None


def test_unittest_needs_no_download(bubblewrap, tmp_path):
    files = {
        **UNITTEST_PROJECT,
        **OLDEST_PYTHON,
        "tests/test_cases.py": UNITTEST_CASES,
        "tests/test_broken.py": "import missing\n",
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        project = installed(runner, tree)
        run = project.test(runner)
        _, by_hand = declared(runner, project, "python -m unittest -f tests.test_parcel")
        _, unknown = declared(runner, project, "python -c 'import unittest.mock'")

    plain = "tests/test_cases.py::Plain::test_"
    parcel = {f"tests/test_parcel.py::Grams::test_{name}": "passed" for name in ("whole", "rounds")}
    assert statuses(run) == {
        f"{plain}fails": "failed",
        f"{plain}parts": "failed",
        f"{plain}one_part_skipped": "passed",
        f"{plain}known": "skipped",
        f"{plain}later": "skipped",
        "tests/test_cases.py::Broken::test_query": "failed",
        **parcel,
    }
    assert next(case.line for case in run.cases if case.id == f"{plain}fails") == 5
    assert [error.id for error in run.collection_errors] == ["tests/test_broken.py"]
    assert run.complete
    assert (statuses(by_hand), unknown) == (parcel, None)
    assert not any(step.report.gateway for step in runner.steps)


def test_a_c_extension_is_built_with_the_test_extra(bubblewrap, tmp_path):
    files = {
        "setup.py": (
            "import os\nfrom setuptools import setup, Extension\n"
            "setup(name='fast', version='1', py_modules=[], ext_modules=[Extension('fast', ['fast.c'])],\n"
            "      extras_require=dict(test=[f'helper @ file://{os.getcwd()}/vendor/helper-1.0-py3-none-any.whl']))\n"
        ),
        "fast.c": (
            "#include <Python.h>\n"
            'static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};\n'
            "PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }\n"
        ),
        "tests/test_fast.py": "import unittest, fast, helper\nclass T(unittest.TestCase):\n    def test(self): pass\n",
        **wheel("helper"),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        assert statuses(installed(runner, tree).test(runner)) == {"tests/test_fast.py::T::test": "passed"}


def test_a_lock_file_pins_what_is_installed_and_src_is_importable(bubblewrap, tmp_path):
    files = {
        "pyproject.toml": (
            "[project]\nname = 'app'\nversion = '1'\ndependencies = ['pinned', 'unlocked']\n"
            "[tool.uv]\nno-index = true\nfind-links = ['vendor']\n"
        ),
        "uv.lock": "[[package]]\nname = 'pinned'\nversion = '1.0'\nsource = { registry = 'vendor' }\n",
        "src/app.py": "",
        **wheel("pinned", {"pinned.py": "print('old')"}),
        **wheel("pinned", {"pinned.py": "print('new')"}, version="2.0"),
        **wheel("unlocked"),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        project = installed(runner, tree)
        report, _ = declared(runner, project, "python -c 'import app, pinned, unlocked'")
        assert project.test(runner) is None
    assert report.output == "old\n"


def test_what_a_test_imports_is_taken_from_any_group_and_what_the_library_imports_is_not(bubblewrap, tmp_path):
    files = {
        "docs/requirements.txt": "--no-index -f vendor\npy-reader\nwriter\n",
        "library.py": "import writer\n",
        "tests/test_library.py": "import unittest, library\n",
        "tests/test_read.py": "import unittest, reader\nclass T(unittest.TestCase):\n    def test(self): pass\n",
        **wheel("py-reader", {"reader.py": ""}),
        **wheel("writer"),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        run = installed(runner, tree).test(runner)
    assert statuses(run) == {"tests/test_read.py::T::test": "passed"}
    assert [error.id for error in run.collection_errors] == ["tests/test_library.py"]


def test_a_source_release_without_tags_keeps_its_version(bubblewrap, tmp_path):
    files = {
        "pyproject.toml": (
            "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\n"
            "[project]\nname = 'my-app'\ndynamic = ['version']\n[tool.setuptools_scm]\n"
        ),
        "PKG-INFO": "Metadata-Version: 2.1\nName: my-app\nVersion: 2.5\n",
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        command = "python -c \"from importlib.metadata import version; print(version('my-app'))\""
        report, _ = declared(runner, installed(runner, tree), command)
    assert report.output == "2.5\n"


def test_install_failures_say_whose_they_are(bubblewrap, tmp_path):
    files = {
        "future/pyproject.toml": "[project]\nname = 'future'\nrequires-python = '>=3.99'\n",
        "typo/pyproject.toml": "[project]\nname = 'typo'\ndependencies = [\n  'six=1',\n]\n",
        "absent/pyproject.toml": "[project]\nname = 'absent'\ndependencies = ['six==99']\n",
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        future, typo, absent = (
            PYTHON.projects.find(tree, name).install(runner) for name in ("future", "typo", "absent")
        )
    assert not any(outcome.ok for outcome in (future, typo, absent))
    assert "needs Python >=3.99" in future.obstacle.text
    assert "typo/pyproject.toml:4 cannot be read" in typo.output
    assert "six==99" in absent.output
    assert (typo.obstacle, absent.obstacle) == (None, None)


def test_pip_installs_what_uv_cannot(bubblewrap, tmp_path):
    """A backend from before editable installs."""
    files = backend_for("old")
    files["pyproject.toml"] += "[project]\nname = 'old'\nversion = '1.0'\n"
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        report, _ = declared(runner, installed(runner, tree), "python -c 'import old'")
    assert report.ok
    assert [step.name for step in runner.steps[:2]] == ["uv pip install", "pip install"]


def test_a_prepared_environment_takes_a_declared_install(bubblewrap, tmp_path):
    files = {"test_it.py": "import helper\ndef test_it(): pass\n", **wheel("helper")}
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        project = PYTHON.projects.blank(tree)
        assert project.prepare(runner).ok
        report, _ = declared(runner, project, "pip install --no-index vendor/*.whl")
        assert report.ok, report.output
        assert statuses(project.test(runner)) == {"test_it.py::test_it": "passed"}
