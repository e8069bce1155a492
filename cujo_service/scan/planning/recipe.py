"""What a project's tests are given besides their install: tools, servers, variables and set-up steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cujo_service.scan.ecosystems.interface import Need, WorkflowCommands
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.planning.services import Service, from_image, with_own_ports
from cujo_service.scan.repository.policy import POLICY_FILES
from cujo_service.scan.repository.tree import Tree

# A workflow's own settings for its runner, its installers and its logs. In a box they would undo Cujo's.
_RUNNERS_OWN = re.compile(
    r"PATH|HOME|CI|VIRTUAL_ENV|(\w+_)?PROXY|LD_PRELOAD|(UV|PIP|POETRY|PDM|TOX|HATCH|YARN|NPM_CONFIG|GITHUB|RUSTUP)_\w+"
    r"|FORCE_COLOR|PY_COLORS|CLICOLOR(_FORCE)?|CARGO_(TERM_COLOR|HOME|TARGET_DIR)|RUSTC_WRAPPER"
    r"|GO(PROXY|PATH|ROOT|BIN|TOOLCHAIN|SUMDB|(MOD)?CACHE)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SetupStep:
    name: str
    script: str
    folder: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    path: str = ""  # the workflow that it comes from; empty for the policy's

    def is_altered(self, base: Tree, head: Tree) -> bool:
        workflow = head.text(self.path) or ""
        return workflow != (base.text(self.path) or "") and self.script not in workflow


@dataclass(frozen=True)
class Recipe:
    stated: WorkflowCommands | None = None
    needs: tuple[Need, ...] = ()
    services: tuple[Service, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)  # for every step
    test_variables: Mapping[str, str] = field(default_factory=dict)
    setup: tuple[SetupStep, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    read_from: tuple[str, ...] = ()

    def under(self, policy: Policy) -> "Recipe":
        """With what `.cujo.yml` declares in place of what the workflow says."""
        path = POLICY_FILES[0]
        declared = filter(
            None, (from_image(each, path, each.partition(":")[0], policy.env) for each in policy.services)
        )
        services = [kept for each in declared for kept in self._like(each)] or self.services
        setup = () if policy.declares_commands else self.setup
        is_used = policy.tools or policy.services or policy.env or policy.setup
        return replace(
            self,
            stated=None if policy.declares_commands else self.stated,
            needs=(
                *(Need(tool, version, path, is_preference=True) for tool, version in policy.tools.items()),
                *self.needs,
            ),
            services=with_own_ports(services),
            variables={**self.variables, **policy.env},
            test_variables={name: value for name, value in self.test_variables.items() if name not in policy.env},
            setup=(SetupStep(policy.setup, policy.setup),) if policy.setup else setup,
            read_from=(path, *self.read_from) if is_used else self.read_from,
        )

    def _like(self, declared: Service) -> list[Service]:
        """The policy names a server. The workflow, if it has one of that kind, knows its user and ports."""
        known = [each for each in self.services if each.tool == declared.tool]
        return [replace(each, version=declared.version or each.version) for each in known] or [declared]


def usable(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name: _adapted(name, value)
        for name, value in variables.items()
        if name.isidentifier() and "\0" not in value and not _RUNNERS_OWN.fullmatch(name)
    }


def _adapted(name: str, value: str) -> str:
    # A box's compiler may not be the runner's, and each release brings new warnings.
    if name in ("RUSTFLAGS", "RUSTDOCFLAGS"):
        return re.sub(r"(-D ?|--deny[ =])warnings\b", "", value).strip()
    # A server's socket is in /tmp, since a box cannot write where the runner keeps it.
    return re.sub(r"(/var)?/run/(postgresql|mysqld)\b", "/tmp", value)
