"""Where a project's surroundings come from when no GitHub job tests it."""

import json

import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.planning.workflows.choice import Workflows
from tests.scan.shapes import as_on_windows, few, fields, quickly

GITLAB = """\
default: {image: "python:$PY"}
variables: {PY: "3.11", POSTGRES_USER: shop, URL: "postgresql://$POSTGRES_USER@db/shop", TOKEN: $CI_JOB_TOKEN}
.python:
  variables: {REGION: us, DEBUG: "1"}
  before_script: [pip install -r requirements.txt]
.database: {script: [./migrate]}
lint: {script: ruff check}
unit:
  extends: .python
  services: [{name: "postgres:16", alias: db}, redis]
  variables: {REGION: {value: eu}}
  script:
    - !reference [.database, script]
    - pytest
"""
TRAVIS = """\
language: node_js
node_js: ["20", "22"]
services: [mongodb, docker]
env:
  global:
    - PORT=3000 NAME="a b"
    - secure: abc
  jobs: [DB=first, DB=second]
"""
EXAMPLE = "# Ours.\nexport SECRET='a b'\nEMPTY=\nNODE_ENV=development\nPATH=/bin\n"


def servers(recipe):
    return [(service.tool, service.version, service.host_name, service.user) for service in recipe.services]


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_a_gitlab_job_gives_its_image_servers_variables_and_script(tree_with, save):
    recipe = Workflows(tree_with({".gitlab-ci.yml": save(GITLAB)})).recipe(PYTHON, "")
    assert [(need.tool, need.versions) for need in recipe.needs] == [("python", "3.11")]
    assert servers(recipe) == [("postgresql", "16", "db", "shop"), ("redis", "", "redis", "")]
    wanted = ["postgresql://shop@db/shop", "eu", "1", None]
    assert [recipe.variables.get(name) for name in ("URL", "REGION", "DEBUG", "TOKEN")] == wanted
    assert recipe.job.rows[0].steps[0].step.script == "pip install -r requirements.txt\n./migrate\npytest"


@pytest.mark.parametrize("save", [str, as_on_windows])
@pytest.mark.parametrize("script", ["", "script: [npx eslint, npx jest]\n"])
def test_a_travis_build_gives_the_same_with_a_script_or_without(tree_with, save, script):
    recipe = Workflows(tree_with({".travis.yml": save(TRAVIS + script)})).recipe(NODE, "")
    assert ([need.versions for need in recipe.needs], servers(recipe)) == (["22"], [("mongodb", "", "mongodb", "")])
    assert [recipe.variables[name] for name in ("PORT", "NAME", "DB")] == ["3000", "a b", "first"]
    assert bool(recipe.job) == bool(script)


def test_a_github_job_comes_first(tree_with):
    workflow = json.dumps({"on": "push", "jobs": {"e2e": {"steps": [{"run": "pytest -k a"}]}}})
    files = {".github/workflows/ci.yml": workflow, ".gitlab-ci.yml": GITLAB, ".env.example": EXAMPLE}
    recipe = Workflows(tree_with(files)).recipe(PYTHON, "")
    assert (recipe.read_from, recipe.job.is_partial) == ((".github/workflows/ci.yml",), False)


@pytest.mark.parametrize("save", [str, as_on_windows])
@pytest.mark.parametrize(("others", "variables"), [({}, {"SECRET": "a b"}), ({"api/.env": ""}, {})])
def test_an_example_gives_its_variables_unless_the_real_file_is_there(tree_with, save, others, variables):
    tree = tree_with({".env.example": save(EXAMPLE), **others})
    assert Workflows(tree).recipe(PYTHON, "api").test_variables == variables


def test_jobs_that_name_each_other_cost_little(tree_with):
    loop = ".a: {extends: [.a, .a], script: [[.a, script], [.a, script]], variables: {A: $A$A$A$A}}\nb: {extends: .a}\n"
    with quickly():
        assert Workflows(tree_with({".gitlab-ci.yml": loop})).recipe(PYTHON, "").job is None


@few
@given(fields("script", "extends", "services", "variables", "env", "jobs", "include", "addons", "apt", "image", "'"))
def test_a_file_of_any_shape_can_be_read(tree_with, part):
    content = json.dumps(part | {"test": part}, ensure_ascii=False)
    assert not Workflows(tree_with({".gitlab-ci.yml": content, ".travis.yml": content})).recipe(PYTHON, "").job
