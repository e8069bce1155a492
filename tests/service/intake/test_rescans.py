from datetime import timedelta

import pytest

from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.service.context import Service
from cujo_service.service.intake import rescans
from cujo_service.settings import Settings
from cujo_service.store.database import now
from cujo_service.store.runs import Run, RunKind, RunState

OPERATOR = Principal.operator()


@pytest.fixture
def service(tmp_path):
    with Service.open(Settings(home=tmp_path, github={"accounts": "octo"})) as opened:
        yield opened


def test_a_rescan_that_races_with_a_push_does_not_displace_it(service):
    def start(run_id, head, age):
        as_of = now() - timedelta(seconds=age)
        run = Run(kind=RunKind.PULL_REQUEST, repository="octo/a", pull_number=1, head_sha=head, pull_updated_at=as_of)
        return rescans.start(service, run, run_id, OPERATOR, "test")

    start("push", "b" * 40, age=10)
    assert start("late", "a" * 40, age=20).id == "push"
    assert service.run("push").state is RunState.QUEUED
    assert start("again", "b" * 40, age=0).id == "again"
    assert service.run("push").state is RunState.SUPERSEDED


@pytest.mark.parametrize(("name", "complaint"), [("octo", "OWNER/REPO"), ("other/a", "CUJO_GITHUB_ACCOUNTS")])
def test_a_repository_that_is_not_served_is_refused(service, name, complaint):
    with pytest.raises(CujoError, match=complaint):
        rescans.rescan(service, name, OPERATOR, "test", pull=1)
