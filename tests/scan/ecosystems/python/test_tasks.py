import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.python.tasks import own_runner, role
from tests.scan.shapes import soup

ROLES = {
    Role.TEST: [
        "python3.12 -W error -m pytest",
        "uv run --group test --frozen coverage run --source shop -m pytest",
        "uvx --with tox-uv tox -e py312",
        "nox -s tests",
        "hatch run cov",
        "pdm run test",
        "./manage.py test",
    ],
    Role.INSTALL: ["python -m pip install pytest", "uv sync", "poetry install", ". .venv/bin/activate"],
    Role.CHECK: ["uv run ruff check", "TOXENV=docs tox", "tox --notest", "coverage report"],
    Role.BUILD: ["python -m build", "poetry build"],
    None: ["python manage.py migrate", "pytest --version", "python -c pytest", "uv run ./fill.sh", "echo pytest"],
}


@pytest.mark.parametrize(("script", "expected"), [(each, key) for key, scripts in ROLES.items() for each in scripts])
def test_what_a_command_is_for(script, expected):
    assert role(commands(script)[0]) == expected


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("coverage run -m unittest -v", "python -m unittest -v"),
        ("django-admin test a", "python -m django test a"),
        ("poetry run python tests/runtests.py", "python tests/runtests.py"),
        ("django-admin check", ""),
    ],
)
def test_a_projects_own_runner_is_started_by_its_python(script, words):
    assert " ".join(own_runner(commands(script)[0])) == words


@given(soup("uv ", "run ", "python ", "-m ", "--with ", "tox ", "-e ", ". ", "A=b "))
def test_any_command_has_a_role_or_none(script):
    assert all(role(each) in ROLES for each in commands(script))
