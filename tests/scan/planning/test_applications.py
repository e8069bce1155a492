"""Projects that are run and never published, in real boxes."""

import json

import pytest

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.python.scripts import home_of
from cujo_service.scan.model.testing import TestCase as Case
from cujo_service.scan.model.testing import TestRun as Run
from cujo_service.scan.planning.beyond_box import marked_if_beyond_box
from tests.repos import make_repo
from tests.scan.ecosystems.node.support import manifest
from tests.scan.planning.workflows.test_job_run import suite, workflow
from tests.scan.scripted import ScriptedRunner

APPLICATION = """\
[project]
name = "never-built"
version = "1"
dependencies = ["requests"]

[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
OWN_AUTHORITY = """\
import os, unittest, requests
class A(unittest.TestCase):
    def test_own_authority(self):
        session = requests.Session()
        session.verify = "own.pem"
        assert session.merge_environment_settings("https://localhost", {}, None, None, None)["verify"] == "own.pem"
    def test_default_authority(self):
        assert requests.adapters.DEFAULT_CA_BUNDLE_PATH == os.environ["SSL_CERT_FILE"]
    def test_example(self):
        assert os.environ["REGION"] == "eu"
"""


def test_an_application_that_cannot_be_built_is_tested_from_its_checkout(scan_repo, tmp_path):
    files = {"pyproject.toml": APPLICATION, "test_a.py": OWN_AUTHORITY, ".env.example": "REGION=eu\n"}
    result = scan_repo(make_repo(tmp_path, files))
    assert (result.verdict, result.tests.head.passed, result.tests.head.failed) == ("warn", 3, 0)


def test_tests_that_all_need_docker_give_a_warning_that_says_so(scan_repo, tmp_path):
    files = {"requirements.txt": "", "test_a.py": suite(a="subprocess.check_output('docker build .', shell=True)")}
    result = scan_repo(make_repo(tmp_path, files | workflow("docker compose run tests && python -m unittest")))
    assert result.verdict == "warn"
    assert any("They need Docker" in finding.title for finding in result.findings)


@pytest.mark.parametrize(("passed", "is_beyond_box"), [((), True), ((Case("b", "passed"),), False)])
def test_a_suite_is_beyond_a_box_only_if_none_of_it_passes(passed, is_beyond_box):
    failed = Case("a", "failed", "BrowserType.launch: Executable doesn't exist at /chrome")
    assert marked_if_beyond_box(Run(False, True, (failed, *passed))).is_beyond_box == is_beyond_box


def test_a_requirement_that_is_built_from_source_brings_its_library(tree_with):
    tree = tree_with({"requirements.txt": "PycURL\npsycopg2-binary\n", "requirements-dev.txt": "mysqlclient==2.2\n"})
    assert [need.tool for need in PYTHON.projects.needs(tree, "")] == ["python", "libmysql", "libcurl", "openssl"]


def test_pnpm_takes_the_runtime_that_the_box_has(scan_repo, tmp_path):
    runtime = {"runtime": {"name": "node", "version": ">=18", "onFail": "download"}}
    package = manifest(packageManager="pnpm@10", devEngines=runtime, scripts={"test": "node --test"})
    files = {"package.json": package, "a.test.js": 'require("node:test")("adds", () => {});'}
    result = scan_repo(make_repo(tmp_path, files))
    assert (result.verdict, result.tests.head.passed) == ("pass", 1)


def test_djangos_static_files_are_collected_once_if_the_tests_miss_them(tree_with):
    files = {"requirements.txt": "django\n", "manage.py": "", "shop/tests.py": "import unittest\n"}
    row = json.dumps(["failed", "shop/tests.py", "A::test_a", None, "ValueError: Missing staticfiles manifest entry"])
    failed = StepReport(exit_code=1, collected={f"{home_of('')}/results/1.jsonl": row})
    project, runner = PYTHON.projects.find(tree_with(files), ""), ScriptedRunner({"manage.py test": failed})
    project.test(runner)
    project.test(runner)
    assert runner.names == ["manage.py test", "collectstatic", "manage.py test", "manage.py test"]
