"""Forms of workflow that public repositories have."""

from cujo_service.scan.model.ids import ProjectId
from tests.repos import make_repo
from tests.scan.ecosystems.node.support import manifest
from tests.scan.planning.test_plan import plan

PYTHON = {"pyproject.toml": "[project]\nname = 'shop'\n", "test_a.py": ""}


def workflow(*steps):
    listed = "".join(f"      - {step}\n" for step in steps)
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n    steps:\n{listed}"}


def setup_python(version):
    return f"{{uses: actions/setup-python@v6, with: {{python-version: '{version}'}}}}"


def test_a_python_that_is_set_up_after_the_tests_is_not_theirs(tmp_path):
    files = PYTHON | workflow(setup_python("3.13"), "run: pytest", setup_python("3.9"))
    assert [need.versions for need in plan(tmp_path, files, {}).recipes[ProjectId("pypi")].needs] == ["3.13"]


def test_a_step_that_swaps_the_source_for_another_jobs_build_is_left_out(tmp_path):
    steps = ("uses: actions/download-artifact@v8", "run: tar xf dist/a.tar.gz && rm -rf src", "run: touch .env")
    recipe = plan(tmp_path, PYTHON | workflow(*steps, "run: pytest"), {}).recipes[ProjectId("pypi")]
    assert [step.script for step in recipe.setup] == ["touch .env"]
    assert [each.reason for each in recipe.skipped] == ["it needs what another job built"]


def test_another_repositorys_workflow_is_named_and_gives_the_server_in_its_name(tmp_path):
    borrowed = "on: push\njobs:\n  test:\n    uses: acme/shared/.github/workflows/ci-redis.yml@v1\n"
    files = {"package.json": manifest(scripts={"test": "node --test"}), ".github/workflows/ci.yml": borrowed}
    found = plan(tmp_path, files, {})
    assert [each.tool for each in found.recipes[ProjectId("npm")].services] == ["redis"]
    assert [each.what for each in found.skipped] == ["the workflow acme/shared/.github/workflows/ci-redis.yml"]


def test_toxs_environment_for_types_is_not_taken_for_the_tests(tmp_path):
    tox = "[tox]\nenvlist = py3-{crypto,nocrypto}, py3-mypy\n[testenv]\ndeps = pytest\nextras =\n  crypto: crypto\n"
    files = {"pyproject.toml": "[project]\nname = 'a'\noptional-dependencies.crypto = ['rsa']\n", "tox.ini": tox}
    found = plan(tmp_path, PYTHON | files, {})
    assert "rsa" in found.targets[0].project(found.head).describe()[0]


def test_a_step_ends_at_its_first_failure(scan_repo, tmp_path):
    test = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    files = {"test_a.py": test} | workflow('run: "cp gone .env\\nrm test_a.py"', "run: python -m unittest")
    assert scan_repo(make_repo(tmp_path, files)).tests.head.passed == 1


def test_a_default_of_toxs_gives_way_to_the_workflows_variable(scan_repo, tmp_path):
    tox = "[testenv]\ncommands = python -m unittest\nsetenv =\n  A = {env:A:own}\n  B = {env:B:own}\n  C = own\n"
    test = "import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n"
    test += "        self.assertEqual([os.environ[name] for name in 'ABC'], ['given', 'own', 'own'])\n"
    files = {"tox.ini": tox, "test_a.py": test} | workflow("{run: tox, env: {A: given, C: given}}")
    assert scan_repo(make_repo(tmp_path, files)).tests.head.passed == 1


def test_hatchs_environment_gets_what_the_workflow_installs_into_it(tmp_path):
    files = {
        "pyproject.toml": "[project]\nname = 'a'\n[tool.hatch.envs.unit]\ndependencies = ['pytest', 'psutil']\n",
        "tox.ini": "[testenv]\ndeps =\n  pytest\n  codecov\n",
    }
    steps = ("run: hatch run unit:python -m pip install redis==8", "run: hatch run unit:test")
    found = plan(tmp_path, PYTHON | files | workflow(*steps), {})
    install, _ = found.targets[0].project(found.head, found.recipes[ProjectId("pypi")].stated).describe()
    assert set(install.split()[3:]) == {"pytest", "psutil", "redis==8"}
