"""The variables that a box starts with. None is copied from the host."""

from cujo_sandbox.kit import CA_BUNDLE, trust_variables
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.discovery import Registries
from cujo_sensors.layout import HOME, USER

_RUNNER = {"HOME": HOME, "USER": USER, "LOGNAME": USER, "SHELL": "/bin/bash", "LANG": "C.UTF-8", "CI": "true"}


def box_environment(registries: Registries) -> dict[str, str]:
    variables = _RUNNER | {"GIT_TERMINAL_PROMPT": "0"} | dict.fromkeys(trust_variables(), CA_BUNDLE)
    for kind in KINDS:
        variables |= kind.variables
    return variables | registries.variables
