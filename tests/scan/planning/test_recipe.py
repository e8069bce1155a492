import pytest

from cujo_service.scan.model.policy import Policy
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.services import WantedServer
from cujo_service.scan.planning.workflows.variables import usable

FOLLOWED = Recipe(
    services=(
        WantedServer("postgresql", "ci.yml", "15", ports=(5433,), user="shop"),
        WantedServer("redis", "", ports=(6379,)),
    ),
    variables={"A": "1"},
    test_variables={"B": "2", "C": "3"},
)


def test_an_empty_policy_changes_nothing():
    assert FOLLOWED.under(Policy()) == FOLLOWED


def test_the_policys_services_replace_the_workflows_and_keep_their_logins():
    recipe = FOLLOWED.under(Policy(services=("postgresql:17", "mysql"), env={"MYSQL_USER": "me"}))
    assert [(each.tool, each.version, each.user, each.ports) for each in recipe.services] == [
        ("postgresql", "17", "shop", (5433,)),
        ("mysql", "", "me", (3306,)),
    ]


def test_the_policys_variables_win():
    recipe = FOLLOWED.under(Policy(env={"B": "ours"}))
    assert {**recipe.variables, **recipe.test_variables} == {"A": "1", "B": "ours", "C": "3"}


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("PGHOST", "/var/run/postgresql", "/tmp"),
        ("RUSTFLAGS", "--cfg loom -D warnings", "--cfg loom"),
        ("PYTHONPATH", "src", "src"),
        ("UV_INDEX", "a", None),
        ("no_proxy", "a", None),
        ("A=B", "a", None),
    ],
)
def test_a_workflows_variable_is_made_to_fit_a_box(name, value, kept):
    assert usable({name: value}).get(name) == kept


def test_head_keeps_a_kind_of_server_that_only_bases_job_has():
    head = Recipe(services=(WantedServer("postgresql", "ci.yml", "17", ports=(5432,)),))
    services = head.on_head(FOLLOWED).services
    assert [(service.tool, service.version) for service in services] == [("postgresql", "17"), ("redis", "")]


def test_only_the_tests_get_the_variables_of_heads_job():
    head = Recipe(variables={"A": "9", "SKIP_SCRIPT": "1"}).on_head(FOLLOWED)
    assert (head.variables, head.test_variables) == ({"A": "1"}, {"A": "9", "SKIP_SCRIPT": "1"})


def test_an_installers_setting_holds_only_in_the_jobs_own_steps():
    written = {"npm_config_ignore_scripts": "true", "UV_NO_BUILD": "1"}
    assert (usable(written), usable(written, in_job=True)) == ({}, written)
