import pytest

from cujo_service.scan.model.accounting import MAX_PROJECTS
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.planning.suggested_policy import starter_policy
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings
from tests.repos import make_repo

PYTHON, NODE = '[project]\nname = "a"\nversion = "1"\n', '{"scripts": {"test": "node --test"}}'
MONOREPO = {
    "api/pyproject.toml": PYTHON,
    "api/tests/test_a.py": "def test_a(): pass\n",
    "api/tests/fixtures/broken/package.json": NODE,
    "apps/web/package.json": NODE,
}


def plan(tmp_path, base, head, **settings):
    repository = Repository(make_repo(tmp_path, base, head))
    main, pr = repository.commit("main"), repository.commit("pr")
    return Plan.of(ScanRequest(repository, "run", main, pr, main), ScanSettings(**settings))


@pytest.mark.parametrize(
    ("changed", "labels"),
    [
        ("apps/web/src/deep/a.js", ["npm:apps/web"]),
        ("api/tests/fixtures/broken/a.js", ["pypi:api"]),
        ("shared/schema.json", ["pypi:api", "npm:apps/web"]),
    ],
)
def test_projects_are_found_from_the_changed_files(tmp_path, changed, labels):
    assert list(map(str, plan(tmp_path, MONOREPO, {changed: ""}).projects("head"))) == labels


@pytest.mark.parametrize(
    ("changed", "labels"),
    [
        ("libs/core/core.py", ["pypi:", "pypi:libs/core", "pypi:libs/api", "pypi:job"]),
        ("uv.lock", ["pypi:", "pypi:libs/api", "pypi:libs/core", "pypi:job"]),
        ("job/run.py", ["pypi:", "pypi:job"]),
        # The root, which also holds this file, has no tests but its members'.
        ("kit/index.js", ["pypi:", "npm:kit", "pypi:libs/api", "pypi:libs/core", "pypi:job", "npm:web"]),
    ],
)
def test_projects_that_install_what_changed_are_run_too(tmp_path, changed, labels):
    files = {
        "pyproject.toml": "[tool.uv]\nworkspace.members = ['libs/*']\nsources.core.workspace = true\n",
        "libs/core/pyproject.toml": "[project]\nname = 'core'\n",
        "libs/api/pyproject.toml": "[project]\nname = 'api'\ndependencies = ['core']\n",
        "job/requirements.txt": "-e ../libs/api\n",
        **{f"{folder}/test_a.py": "" for folder in ("libs/core", "libs/api", "job")},
        "kit/package.json": NODE,
        "web/package.json": '{"dependencies": {"kit": "file:../kit"}}',
    }
    assert list(map(str, plan(tmp_path, files, {changed: ""}).projects("head"))) == labels


def test_projects_past_the_limit_are_named(tmp_path):
    head = {f"p{number:02}/package.json": NODE for number in range(MAX_PROJECTS + 1)}
    assert plan(tmp_path, {"README.md": ""}, head).skipped_folders == (f"p{MAX_PROJECTS}",)


def test_dependents_past_the_limit_are_named_apart(tmp_path):
    users = {f"p{number:02}/package.json": '{"dependencies": {"kit": "file:../kit"}}' for number in range(MAX_PROJECTS)}
    found = plan(tmp_path, users | {"kit/package.json": NODE}, {"kit/index.js": ""})
    assert (found.skipped_folders, found.skipped_dependents) == ((), (f"p{MAX_PROJECTS - 1}",))


def test_a_code_host_is_opened_only_for_a_git_dependency_on_it(tmp_path):
    head = {"requirements.txt": "a @ git+https://code.invalid/a\nb @ git+https://unlisted.invalid/b\n"}
    found = plan(tmp_path, {"README.md": "git+https://other.invalid/"}, head, code_hosts="code.invalid other.invalid")
    assert found.code_hosts == ("code.invalid",)


@pytest.mark.parametrize(
    ("spec", "is_used"),
    [
        ("https://code.invalid/acme/pad/tarball/v1", True),
        ("https://code.invalid/acme/pad/archive/main.zip", True),
        ("code:acme/pad#v1", True),
        ("https://code.invalid/acme/pad/issues", False),
    ],
)
def test_a_code_host_opens_for_an_archive_too_with_its_listed_subdomains(tmp_path, spec, is_used):
    head = {"package.json": f'{{"dependencies": {{"pad": "{spec}"}}}}'}
    found = plan(tmp_path, {"README.md": ""}, head, code_hosts="code.invalid load.code.invalid other.invalid")
    assert found.code_hosts == (("code.invalid", "load.code.invalid") if is_used else ())


def test_the_starter_policy_is_a_valid_one(tmp_path):
    text = starter_policy(plan(tmp_path, MONOREPO, {}).head, ScanSettings())
    tests = parse_policy(text.encode(), ScanSettings()).test.splitlines()
    assert [line.partition(" && ")[0] for line in tests] == ["(cd api", "(cd apps/web"]


@pytest.mark.parametrize(
    ("minutes", "policy", "settings", "seconds"),
    [
        (30, "", {}, 1800),
        (5, "", {}, 600),
        (360, "", {}, 3600),
        ("'${{ inputs.minutes }}'", "", {}, 600),
        (30, "timeout: 100", {}, 100),
        (30, "", {"timeout": 600}, 600),
    ],
)
def test_a_step_has_as_long_as_bases_job_allows_unless_somebody_chose(tmp_path, minutes, policy, settings, seconds):
    def workflow(limit):
        job = f"{{runs-on: ubuntu-latest, timeout-minutes: {limit}, steps: [run: npm test]}}"
        return {".github/workflows/ci.yml": f"on: push\njobs:\n  test: {job}\n"}

    project = {"package.json": '{"scripts": {"test": "node --test"}}', ".cujo.yml": policy}
    assert plan(tmp_path, project | workflow(minutes), workflow(45), **settings).timeout == seconds
