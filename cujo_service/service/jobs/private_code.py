"""What a run may be given besides its own repository: private code, logins, and its account's reports."""

from dataclasses import replace
from functools import cache

from cujo_service.github.api import GitHubError
from cujo_service.github.app import Installed
from cujo_service.github.code_host import GitHubCodeHost, repositories_used
from cujo_service.github.submodules import GitHubSubmodules, name_of
from cujo_service.scan.repository.submodules import Submodule, SubmoduleError, declared
from cujo_service.scan.request import ScanRequest
from cujo_service.service.context import Service
from cujo_service.store.runs import Run


def with_private_code(service: Service, run: Run, request: ScanRequest) -> ScanRequest:
    """Code in a box can print whatever the box holds, so a stranger's fork gets nothing private."""
    settings, owner = service.settings, run.repository.partition("/")[0]
    opened: set[Submodule] = set()

    @cache
    def on_default_branch() -> set[str | None]:
        tree = request.repository.tree(request.policy_commit)
        return {name_of(settings, submodule, run.repository) for submodule in declared(tree)}

    def token_for(name: str, is_merged: bool, use: str) -> str:
        if not run.trusted:
            raise SubmoduleError(f"{name} is not public, and the pull request comes from a stranger's fork", "")
        # Else whoever may push a branch to one repository could read every other that the App is installed on.
        if not is_merged:
            reason = f"{name} is not public, and is no {use} of the default branch"
            raise SubmoduleError(reason, "It is fetched once it has been merged.")
        unreadable = SubmoduleError(f"the App cannot read {name}", f"Install the App on it, under {owner}.")
        if not name.startswith(f"{owner}/") or run.installation_id is None:
            raise unreadable
        try:
            with service.github.token(Installed(name, None, run.installation_id), "contents:read") as token:
                return token
        except GitHubError as error:
            raise unreadable from error

    def submodule_token(submodule: Submodule, name: str) -> str:
        token = token_for(name, name in on_default_branch() or submodule.inside in opened, "submodule")
        opened.add(submodule)
        return token

    @cache
    def used_on_default_branch() -> set[str | None]:
        return repositories_used(request.repository.tree(request.policy_commit), settings)

    def action_token(name: str) -> str:
        return token_for(name, name in used_on_default_branch() or name == run.repository, "action or hook")

    return replace(
        request,
        submodules=GitHubSubmodules(settings, run.repository, submodule_token),
        code_host=GitHubCodeHost(settings, action_token),
        registry_logins=run.trusted and settings.github.may_use_logins(run.repository),
        # With the installation, since a name that its owner gives up can be taken by somebody else.
        account=f"{owner} {run.installation_id}",
        by_stranger=not run.trusted,
    )
