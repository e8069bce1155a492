"""What a project's tests are given besides their install: tools, servers, variables and the job that runs them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.planning.services import WantedServer, from_image, with_own_ports
from cujo_service.scan.planning.workflows.chosen_job import ChosenJob
from cujo_service.scan.repository.policy import POLICY_FILES


@dataclass(frozen=True)
class Recipe:
    job: ChosenJob | None = None
    needs: tuple[Need, ...] = ()
    services: tuple[WantedServer, ...] = ()
    # For the steps that are Cujo's own. A job's steps set theirs as they run.
    variables: Mapping[str, str] = field(default_factory=dict)
    test_variables: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)  # those of `variables` that set-up actions give
    skipped: tuple[Skipped, ...] = ()
    read_from: tuple[str, ...] = ()

    def under(self, policy: Policy) -> "Recipe":
        """Return it with what `.cujo.yml` declares in place of what the workflow says."""
        path = POLICY_FILES[0]
        declared = (from_image(name, path, name.partition(":")[0], policy.env) for name in policy.services)
        services = [kept for service in declared if service for kept in self._like(service)] or self.services
        is_used = policy.tools or policy.services or policy.env or policy.setup
        return replace(
            self,
            job=None if policy.declares_commands else self.job,
            needs=(
                *(Need(tool, version, path, is_preference=True) for tool, version in policy.tools.items()),
                *self.needs,
            ),
            services=with_own_ports(services),
            variables={**self.variables, **policy.env},
            test_variables={name: value for name, value in self.test_variables.items() if name not in policy.env},
            read_from=(path, *self.read_from) if is_used else self.read_from,
        )

    def on_head(self, base: "Recipe") -> "Recipe":
        """Return head's recipe, given base's.

        Only the tests get head's variables, so that a change cannot set one that keeps a package quiet while it is
        installed or examined. Each kind of server that only base's job has stays, since that job may run on head too.
        """
        kinds = {service.tool for service in self.services}
        dropped = (service for service in base.services if service.tool not in kinds)
        return replace(
            self,
            services=with_own_ports((*self.services, *dropped)),
            variables={**base.variables, **self.versions},
            test_variables={**self.variables, **self.test_variables},
        )

    def _like(self, declared: WantedServer) -> list[WantedServer]:
        """The policy names a server. The workflow, if it has one of that kind, knows its user and ports."""
        known = [service for service in self.services if service.tool == declared.tool]
        return [replace(service, version=declared.version or service.version) for service in known] or [declared]
