"""Forms of workflow that public repositories have."""

from cujo_service.scan.model.ids import ProjectId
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
    assert [need.versions for need in plan(tmp_path, files, {}).recipes["head"][ProjectId("pypi")].needs] == ["3.13"]


def test_another_repositorys_workflow_is_named_and_gives_the_server_in_its_name(tmp_path):
    borrowed = "on: push\njobs:\n  test:\n    uses: acme/shared/.github/workflows/ci-redis.yml@v1\n"
    files = {"package.json": manifest(scripts={"test": "node --test"}), ".github/workflows/ci.yml": borrowed}
    found = plan(tmp_path, files, {})
    assert [each.tool for each in found.recipes["head"][ProjectId("npm")].services] == ["redis"]
    assert [each.what for each in found.skipped] == ["the workflow acme/shared/.github/workflows/ci-redis.yml"]


def test_toxs_environment_for_types_is_not_taken_for_the_tests(tmp_path):
    tox = "[tox]\nenvlist = py3-{crypto,nocrypto}, py3-mypy\n[testenv]\ndeps = pytest\nextras =\n  crypto: crypto\n"
    files = {"pyproject.toml": "[project]\nname = 'a'\noptional-dependencies.crypto = ['rsa']\n", "tox.ini": tox}
    found = plan(tmp_path, PYTHON | files, {})
    assert "rsa" in found.to_test[0].found_in(found.head).describe()[0]
