import pytest

from cujo_service.scan.ecosystems.interface import WorkflowCommands
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.planning.recipe import Recipe, SetupStep, usable
from cujo_service.scan.planning.services import Service

FOLLOWED = Recipe(
    stated=WorkflowCommands("ci.yml"),
    services=(Service("postgresql", "ci.yml", "15", ports=(5433,), user="shop"), Service("redis", "", ports=(6379,))),
    variables={"A": "1"},
    test_variables={"B": "2", "C": "3"},
    setup=(SetupStep("Fill", "./fill", path="ci.yml"),),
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


@pytest.mark.parametrize(("policy", "scripts"), [(Policy(setup="make db"), ["make db"]), (Policy(test="make"), [])])
def test_the_policys_commands_replace_the_workflows_steps(policy, scripts):
    assert [each.script for each in FOLLOWED.under(policy).setup] == scripts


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


@pytest.mark.parametrize(("after", "is_altered"), [("run: ./fill # more", False), ("run: ./load", True), (None, True)])
def test_a_step_is_altered_if_heads_workflow_lacks_it(change_of, after, is_altered):
    base, head, _ = change_of({"ci.yml": "run: ./fill"}, {"ci.yml": after})
    assert FOLLOWED.setup[0].is_altered(base, head) == is_altered
