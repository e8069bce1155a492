"""Who is given private submodules and registry logins."""

import pytest

from cujo_service.errors import CujoError
from cujo_service.scan.request import ScanRequest
from cujo_service.service.context import Service
from cujo_service.service.jobs.checkout import fetch
from cujo_service.service.jobs.private_code import with_private_code
from cujo_service.store.runs import Run, RunKind
from tests.repos import commit, git, pin_submodule
from tests.service.harness import installed_app


@pytest.fixture
def app(tmp_path):
    with installed_app(tmp_path, CUJO_GITHUB_LOGIN_REPOSITORIES="Octo/parcel-1 shop/*") as app:
        yield app


def test_only_a_trusted_run_gets_them_and_only_those_that_were_merged(app, tmp_path):
    repository, merged, sneaked = app.repository(), app.repository(), app.repository()
    pin_submodule(repository.path, "merged", "../parcel-2", merged.tip("main"))
    git(repository.path, "switch", "-C", "pr")
    head = pin_submodule(repository.path, "sneaked", sneaked.url, sneaked.tip("main"))
    git(repository.path, "switch", "main")
    place = {"repository": repository.name, "installation_id": app.github.installation_id, "branch": "pr"}

    with Service.open(app.settings()) as service, service.mirrors.open(repository.name) as mirror:

        def given(trusted):
            run = Run(kind=RunKind.BRANCH, head_sha=head, trusted=trusted, **place)
            base, policy = fetch(service, run, mirror)
            request = with_private_code(service, run, ScanRequest(mirror, "run", base, head, policy))
            assert (request.account.split()[0], request.by_stranger) == (repository.name.split("/")[0], not trusted)
            code, skipped = request.code(head, tmp_path / "pack")
            return request.registry_logins, list(code.submodules), [each.what for each in skipped]

        assert given(trusted=True) == (True, ["merged"], ["sneaked"])
        assert given(trusted=False) == (False, [], ["merged", "sneaked"])
        merged.installed = False
        service.github.forget(app.github.installation_id)
        assert given(trusted=True)[1] == []


def test_a_private_action_is_fetched_only_for_a_trusted_run_and_once_it_is_merged(app):
    repository, merged, sneaked = app.repository(), app.repository(), app.repository()
    head = commit(repository.path, {".github/workflows/a.yml": f"jobs: {{a: {{steps: [uses: {merged.name}@main]}}}}"})
    place = {"repository": repository.name, "installation_id": app.github.installation_id, "branch": "main"}

    with Service.open(app.settings()) as service, service.mirrors.open(repository.name) as mirror:

        def tip_of(action, trusted):
            run = Run(kind=RunKind.BRANCH, head_sha=head, trusted=trusted, **place)
            base, policy = fetch(service, run, mirror)
            request = with_private_code(service, run, ScanRequest(mirror, "run", base, head, policy))
            with request.code_host.open(action.name) as hosted:
                return hosted.refs["HEAD"]

        assert tip_of(merged, trusted=True) == merged.tip("main")
        with pytest.raises(CujoError, match="stranger's fork"):
            tip_of(merged, trusted=False)
        with pytest.raises(CujoError, match="no action or hook of the default branch"):
            tip_of(sneaked, trusted=True)


def test_logins_are_for_the_listed_repositories(app):
    may = app.settings().github.may_use_logins
    assert [may(name) for name in ("octo/Parcel-1", "shop/any", "octo/parcel-11", "shops/any")] == [1, 1, 0, 0]
